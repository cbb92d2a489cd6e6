"""What was said, apart from what the host added."""

import pytest

from hermes_synapse.transcripts import UNDATED, open_source
from tests.support.hermes import START

SUMMARY = "[CONTEXT COMPACTION — REFERENCE ONLY] earlier"
SKILL = '[IMPORTANT: The user has invoked the "x" skill. The full skill content is loaded below.]\n\nBODY'


def texts(db):
    return [turn.text for turn in open_source(db.home).turns()]


@pytest.mark.parametrize(
    "stored",
    [
        '[Replying to: "I am allergic"]\n\nmy words',
        '[Replying to: "x["a"] and\n\nmore"]\n\nmy words',
        '[Replying to your previous message: "hello"] my words',
        "[System note: Your previous turn was interrupted.]\n\n[Tue 2026-04-28 13:40:53 CEST] my words",
        "[Note: model was just switched from a[1m] to b.]\n\nmy words",
        f"{SKILL}\n\nThe user has provided the following instruction alongside the skill invocation: my words",
        f"{SUMMARY}\n\n--- END OF CONTEXT SUMMARY — respond to the message below ---\n\nmy words",
        f"[PRIOR CONTEXT — for reference only]\nmy words\n\n[END OF PRIOR CONTEXT — SUMMARY BELOW]\n\n{SUMMARY}",
        '\0json:[{"type": "text", "text": "[Replying to: \\"x\\"]\\n\\nmy words"}, 7, {"type": "image"}]',
        b"my words",
    ],
)
def test_the_persons_words_come_out_of_their_wrapping(db, stored):
    turns = open_source(db.chat("s", "hi", "hello", stored).home).turns()
    assert (turns[-1].text, turns[-1].origin.automated) == ("my words", False)


@pytest.mark.parametrize(
    "stored",
    [
        "[IMPORTANT: You are running as a scheduled cron job. Say [SILENT] if idle.]\n\nWrite the report.",
        "[ASYNC DELEGATION COMPLETE — d1]\nresult",
        "  [IMPORTANT: Background process 7 finished]",
        "Review the conversation above and update the skill library.",
        SKILL,
    ],
)
def test_a_notice_is_automated_but_the_conversation_around_it_is_not(db, stored):
    turns = open_source(db.chat("s", "hi", "hello", stored, "noted").home).turns()
    assert [turn.origin.automated for turn in turns] == [False, False, True, False]


@pytest.mark.parametrize(
    "stored", [SUMMARY, "[CONTEXT SUMMARY]: earlier", "[System: Continue now.]", "\0json:[broken", " \n", "", None]
)
def test_scaffolding_and_empty_rows_are_not_turns(db, stored):
    assert texts(db.chat("s", "hi", "hello", stored)) == ["hi", "hello"]


@pytest.mark.parametrize("said", ["[x] done", "<b>bold</b>", "You should rest", "[2026-01-01] was a Thursday", "a\0b"])
def test_text_that_only_resembles_scaffolding_is_unchanged(db, said):
    assert texts(db.chat("s", said, said, said)) == [said] * 3


def test_the_models_thinking_is_left_out(db):
    assert texts(db.chat("s", "hi", "<think>hm</think>\nhello")) == ["hi", "hello"]


def test_bad_bytes_spoil_only_themselves(db):
    assert texts(db.chat("s", "hi", b"caf\xe9", "on")) == ["hi", "caf\ufffd", "on"]


@pytest.mark.parametrize(
    ("stored", "expected"),
    [
        (START * 1000, START),
        ("2026-05-28T20:26:40Z", START),
        ("2026-05-28 20:26:40", START),
        ("soon", UNDATED),
        (-1e300, UNDATED),
    ],
)
def test_times_in_other_spellings(db, stored, expected):
    db.chat("s", "hi").message("s", "assistant", "hello", timestamp=stored)
    assert open_source(db.home).turns()[1].time == expected


def test_saying_the_same_thing_again_is_not_a_copy(db):
    db.chat("s", "go on", "ok", "go on", "ok", end_reason="compression")
    db.chat("next", SUMMARY, "ok", "go on", "ok", "go on", "ok", parent_session_id="s")
    assert texts(db) == ["go on", "ok"] * 3


def test_undoing_a_copy_takes_back_its_original(db):
    db.chat("s", "first", "ok", "regretted", "done").execute("UPDATE messages SET active = 0, compacted = 1")
    db.message("s", "user", SUMMARY)
    db.message("s", "user", "regretted", active=0)
    db.message("s", "assistant", "done", active=0)
    db.chat("s", "instead")
    assert texts(db) == ["first", "ok", "instead"]


def test_an_undo_in_a_branch_leaves_the_trunk(db):
    db.chat("trunk", "shared").chat("branch", parent_session_id="trunk", model_config='{"_branched_from": "trunk"}')
    db.message("branch", "user", "shared", active=0)
    assert texts(db) == ["shared"]


def test_a_repeat_that_was_undone_before_a_compaction_takes_nothing_with_it(db):
    db.chat("s", "go on", "ok", "go on", "ok", "go on", "done")
    db.execute("UPDATE messages SET active = 0, compacted = id NOT IN (3, 4)")
    db.chat("s", SUMMARY, "done", "next")
    assert texts(db) == ["go on", "ok", "go on", "done", "next"]
