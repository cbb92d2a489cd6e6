"""How a brief spends its tokens."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hermes_synapse import brief
from hermes_synapse.context.briefs import Audience, BriefSettings, Composer, Section, TranscriptHistory
from hermes_synapse.context.briefs.excerpts import Passages
from hermes_synapse.errors import InputError
from hermes_synapse.privacy import Redactor
from hermes_synapse.text.budget import count_tokens
from hermes_synapse.text.fence import END_MARKER, MARKER
from hermes_synapse.transcripts import UNDATED, Origin, Turn
from tests.support.hermes import START

OWNER = Audience(frozenset({"local"}), frozenset({"local"}))
PIECES = ["kiln ", "glaze. ", "杭州", "🏺", "\n", "\r\n", "\0", "\ud800", "9", "x" * 50, " ", "<", MARKER, END_MARKER]
words = st.builds(
    lambda pieces, times: "".join(pieces) * times,
    st.lists(st.sampled_from(PIECES), min_size=1, max_size=8),
    st.sampled_from([1, 1, 2, 40]),
)
turns = st.builds(
    Turn,
    id=st.just(""),
    role=st.sampled_from(["user", "assistant"]),
    text=words,
    time=st.sampled_from([UNDATED, START, START + 1, START + 86400, 9e10]),
    origin=st.builds(Origin, st.sampled_from("abc"), speaker=st.sampled_from([None, "Ana", f"a\n{END_MARKER}"])),
)


@settings(max_examples=400)
@given(st.lists(turns, max_size=25), st.lists(words, max_size=4), st.none() | words, st.integers(0, 700))
def test_no_brief_is_over_its_budget_or_out_of_its_fence(history, entries, query, tokens):
    redactor = Redactor()
    composer = Composer(TranscriptHistory(history, OWNER, redactor), OWNER, redactor, BriefSettings(tokens))
    result = composer.compose(query, [Section("Memory", entries)])
    assert result.tokens == count_tokens(result.text) <= tokens
    assert b"\0" not in result.text.encode()
    if result.text:
        assert (result.text.rindex(MARKER), result.text.index(END_MARKER)) == (0, len(result.text) - len(END_MARKER))


@given(words, st.sampled_from([(), ("kiln",), ("glaze", "杭州")]), st.integers(0, 200))
def test_no_excerpt_is_over_its_budget(text, terms, tokens):
    assert count_tokens(Passages(text * 3).excerpt(terms, tokens)) <= tokens


def test_a_tiny_budget_goes_to_the_best_match(db, busy):
    db.chat("s", "The kiln needs 1240 degrees.").curate(["Lives in Braga, in the north of Portugal"])
    busy()
    assert "The kiln needs 1240 degrees." in brief("kiln", tokens=50).text
    assert brief("kiln", tokens=10).text == ""


@pytest.mark.parametrize("tokens", [70, 300, 1500])
@pytest.mark.parametrize(
    ("filler", "needle", "query"),
    [
        ("All quiet on this line. ", "The valve reads 73 bar. ", "valve pressure"),
        ("no stops here ", "valve 73 bar ", "valve"),
        ("今天一切正常没有问题", "阀门压力七十三", "阀门"),
    ],
)
def test_the_matching_part_of_a_very_long_message_is_shown(db, busy, filler, needle, query, tokens):
    db.chat("s", filler * 20_000 + needle + filler * 20_000, "I have read it.")
    busy()
    assert needle.strip() in brief(query, tokens=tokens).text


def test_matches_far_apart_in_one_message_are_both_shown(db):
    filler = "All quiet on this line.\n" * 3000
    db.chat("s", f"{filler}The valve leaks.\n{filler}The pump is new.\n{filler}")
    (quote,) = brief("valve and pump", tokens=300).latest
    assert "The valve leaks." in quote.text
    assert "The pump is new." in quote.text
    assert quote.text.count("…") == 3


def test_a_long_match_is_whole_if_there_is_room(db):
    report = "The kiln report. " + " ".join(f"Firing {n} went well." for n in range(120))
    db.chat("s", report, "Thanks.")
    assert report in brief("kiln").text


def test_full_memory_files_share_the_budget_and_their_matching_entries_win(db, busy):
    entries = [f"Standing note {n} on a matter of general interest." for n in range(45)]
    db.chat("s", "The kiln is cracked.", "I will order a new one.")
    db.curate(entries[:20], [*entries[20:], "The kiln is a Rohde."])
    busy()
    text = brief("kiln", tokens=400).text
    assert all(part in text for part in ("is a Rohde.", "is cracked.", "a new one.", "note 0 ", "number 299"))
    assert all(entry in brief("kiln").text for entry in entries)


def test_a_memory_file_that_is_one_long_entry_is_excerpted(db):
    db.curate(memory=["- a general note\n" * 2000 + "- the kiln is a Rohde\n" + "- a general note\n" * 2000])
    assert "the kiln is a Rohde" in brief("kiln", tokens=200).text


def test_many_matches_fill_the_budget_but_leave_the_latest_turns(db, busy):
    db.chat("s", *(f"The kiln was fired on occasion {n}, and all went well." for n in range(400)))
    busy()
    result = brief("kiln")
    assert result.tokens > 1350
    assert len(result.relevant) > 8 * len(result.latest) > 0


def test_the_settings_choose_the_budget_and_its_shares(db, busy):
    busy().chat("kiln", "About the kiln.", time=START - 9)
    (db.home / "synapse.yaml").write_text("brief: {tokens: 200}")
    assert 150 < brief().tokens <= 200 < brief(tokens=400).tokens
    (db.home / "synapse.yaml").write_text("brief: {latest_share: 0}")
    assert brief("kiln").latest == ()
    (db.home / "synapse.yaml").write_text("brief: {memory_share: 2}")
    with pytest.raises(InputError, match="memory_share"):
        brief()


def test_a_long_latest_turn_is_whole_if_there_is_room_and_leaves_room_if_not(db):
    report = " ".join(f"Firing {n} went well." for n in range(120))
    db.chat("s", "How did it go?", report)
    assert report in brief().text
    assert [quote.text[:14] for quote in brief(tokens=400).latest] == ["How did it go?", report[:14]]
