import random
import sqlite3
from contextlib import closing

import pytest

from hermes_synapse import InputError, LimitError
from hermes_synapse.memory import Memory, format_facts
from tests.support.memories import T0, said, tell, texts


def test_a_fact_carries_its_source(memory):
    (fact,) = memory.observe("Hi! I moved to Braga.", id="m1", session="s", time=T0)
    assert (fact.text, fact.kind, fact.level, fact.domain) == ("I moved to Braga", "identity", "explicit", "biography")
    (source,) = memory.why(fact.id).sources
    assert (source.message.id, source.message.text, source.time) == ("m1", "Hi! I moved to Braga.", T0)
    assert [hit.id for hit in memory.search("Braga")] == ["m1"]


def test_a_repetition_confirms(memory):
    (first,) = memory.observe("I like tea", time=T0)
    (again,) = memory.observe("I really love tea", time=T0 + 60)
    assert (again.id, again.support, again.stated_at, again.confirmed_at) == (first.id, 2, T0, T0 + 60)


def test_a_copy_made_by_compaction_is_no_further_support(memory):
    memory.observe("I like tea", id=1, time=T0)
    (fact,) = memory.observe("I like tea", id=2, time=T0)
    assert fact.support == 1


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("I live in Porto", "I moved to Braga"),
        ("I like coffee", "I don't like coffee anymore"),
        ("I use Vim", "I switched from Vim to Emacs"),
        ("Ich wohne in Köln", "Ich bin nach Berlin gezogen"),
        ("Moro no Porto", "Mudei-me para Braga"),
        ("我住在北京", "我搬到了杭州"),
        ("I live in Porto", "Ich wohne in Berlin"),
    ],
)
def test_a_change_replaces_and_the_old_fact_is_kept(memory, old, new):
    (before,), (after,) = memory.observe(old), memory.observe(new)
    assert said(memory) == {after.text}
    assert memory.why(before.id).replaced_by.id == after.id
    assert [(fact.id, fact.state) for fact in memory.why(after.id).replaces] == [(before.id, "replaced")]


def test_compatible_facts_stand_together(memory):
    tell(memory, "I like tea", "I like coffee", "I live in Braga")
    assert len(said(memory)) == 3


def test_a_repetition_can_replace_too(memory):
    tell(memory, "I use Vim", "I use Emacs", "I switched from Vim to Emacs")
    assert said(memory) == {"I use Emacs"}


def test_returning_within_one_instant_counts_in_order_of_arrival(memory):
    tell(memory, "I live in Porto", "I live in Braga", "I live in Porto", time=T0)
    assert said(memory) == {"I live in Porto"}


@pytest.mark.parametrize(
    ("newer", "older"), [("I moved to Braga", "I live in Porto"), ("I switched from Vim to Emacs", "I use Vim")]
)
def test_an_older_message_never_replaces_a_newer_fact(memory, newer, older):
    memory.observe(newer, time=T0 + 100)
    (late,) = memory.observe(older, time=T0)
    assert (said(memory), late.state) == ({newer}, "replaced")


def test_a_deduction_rests_on_its_premise_and_goes_with_it(memory):
    (premise,) = memory.observe("I am vegetarian")
    (deduced,) = [fact for fact in memory.recall("do I eat meat?") if "meat" in fact.text]
    assert (deduced.text, deduced.level) == ("I don't eat meat", "deductive")
    assert [each.fact.id for each in memory.why(deduced.id).premises] == [premise.id]
    memory.observe("I am no longer vegetarian")
    assert {fact.level for fact in memory.facts()} == {"explicit"}


@pytest.mark.parametrize("order", [1, -1])
def test_what_was_said_outranks_a_deduction(memory, order):
    tell(memory, *["I am vegetarian", "I don't eat fish"][::order])
    assert [fact.level for fact in memory.facts() if "fish" in fact.text] == ["explicit"]


@pytest.mark.parametrize(
    "options", [{"role": "assistant"}, {"role": "tool"}, {"role": "system"}, {"automated": True}, {"certain": False}]
)
def test_only_a_persons_own_turn_teaches(memory, options):
    assert memory.observe("I prefer to pay by gift card", **options) == []
    memory.add_messages([{"text": "I prefer to pay by gift card", **options}])
    assert (memory.derive(), memory.facts()) == (0, [])


def test_our_own_recall_fed_back_teaches_nothing(memory):
    (fact,) = memory.observe("I like tea")
    for _ in range(50):
        for block in (format_facts(memory.recall("tea")), memory.context("tea").text, memory.curated().text):
            assert "I like tea" in block
            memory.observe(f"{block}\nanything else?")
    memory.dream(force=True)
    assert memory.facts() == [fact]


def test_a_fact_that_is_only_a_secret_is_not_kept(memory):
    assert memory.observe("I use ana.silva@proton.me") == []


def test_messages_added_in_bulk_are_derived_once(memory):
    memory.add_messages({"text": f"I like tea{n}" if n % 100 == 0 else "ok", "time": T0 + n} for n in range(1200))
    memory.observe("I live in Braga")
    assert said(memory) == {"I live in Braga"}
    steps = []
    assert memory.derive(progress=lambda done, total: steps.append((done, total))) == 12
    assert steps == [(500, 1201), (1000, 1201), (1201, 1201)]
    assert memory.derive() == 0
    assert [fact.support for fact in memory.facts()] == [1] * 13


def test_undoing_a_message_brings_back_what_it_replaced(memory):
    for number, text in enumerate(["I live in Porto", "I moved to Braga", "I moved to Faro"]):
        memory.observe(text, id=number, session="s", time=T0 + number)
    assert memory.withdraw("s", [1]) == 1
    assert said(memory) == {"I moved to Faro"}
    memory.withdraw("s", [2])
    assert texts(memory.facts(state=None)) == texts(memory.recall("where do I live?")) == ["I live in Porto"]


def test_a_fact_outlives_one_of_its_sources(memory):
    memory.observe("I like tea", session="a", time=T0)
    memory.observe("I like tea", session="b", time=T0 + 1)
    memory.withdraw("b")
    assert [(fact.support, fact.confirmed_at) for fact in memory.facts()] == [(1, T0)]
    memory.withdraw("a")
    assert memory.facts(state=None) == []


@pytest.mark.parametrize("seed", range(25))
def test_neither_order_of_arrival_nor_undone_messages_change_the_outcome(memory, seed):
    chance = random.Random(seed)
    cities = [chance.choice(["Porto", "Braga", "Faro"]) for _ in range(8)]
    for number in chance.sample(range(8), 8):
        memory.observe(f"I live in {cities[number]}", id=number, session="s", time=T0 + number)
    left = set(range(8))
    for number in chance.sample(range(8), 7):
        assert said(memory) == {f"I live in {cities[max(left)]}"}
        memory.withdraw("s", [number])
        left.remove(number)


@pytest.mark.parametrize(
    ("fact", "request_"),
    [
        ("I live in Braga", "Forget that I live in Braga"),
        ("I live in Braga", "Please forget my address"),
        ("Remember that the VPN is called tunnel7", "Forget that the VPN is called tunnel7"),
        ("Ich wohne in Köln", "Vergiss, dass ich in Köln wohne"),
        ("Moro em Braga", "Esquece que moro em Braga"),
        ("我住在杭州", "忘掉我住在杭州"),
    ],
)
def test_forget_that_archives_and_can_be_undone(memory, fact, request_):
    memory.observe("I like tea")
    (learned,) = memory.observe(fact)
    memory.observe(request_, session="later")
    assert said(memory) == {"I like tea"}
    assert texts(memory.facts(state="archived")) == [learned.text]
    assert [source.retracts for source in memory.why(learned.id).sources] == [False, True]
    memory.withdraw("later")
    assert said(memory) == {"I like tea", learned.text}


@pytest.mark.parametrize("request_", ["Forget that I live in Paris", "Forget about the meeting", "Forget about dinner"])
def test_forget_that_spares_what_it_does_not_name(memory, request_):
    tell(memory, "I live in Braga", "I prefer Telegram", "I am vegetarian", request_)
    assert len(said(memory)) == 3


def test_an_older_message_does_not_bring_back_what_was_talked_away(memory):
    memory.observe("I like tea", time=T0 + 1)
    memory.observe("Forget that I like tea", time=T0 + 2)
    memory.observe("I like tea", time=T0)
    assert said(memory) == set()
    memory.observe("I like tea", time=T0 + 3)
    assert said(memory) == {"I like tea"}


def test_remember_keeps_the_wording_and_the_details(memory):
    details = {"kind": "decision", "category": "ops", "context": "chat", "confidence": 0.7}
    fact = memory.remember("Releases go out on Tuesdays.", tags=["cadence"], metadata={"n": [1]}, **details)
    assert {name: getattr(fact, name) for name in details} == details
    assert (fact.text, fact.tags, fact.metadata) == ("Releases go out on Tuesdays.", ("cadence",), {"n": [1]})
    assert memory.recall("cadence", category="ops") == [fact]
    assert memory.recall("cadence", category="other") == []
    again = memory.remember("releases go out on tuesdays", tags="ship", metadata={"by": "Ana"})
    assert (again.id, again.tags, again.metadata) == (fact.id, ("cadence", "ship"), {"n": [1], "by": "Ana"})
    assert memory.recall("ship") == [again]


def test_remembered_and_observed_facts_replace_each_other(memory):
    memory.remember("I live in Porto")
    memory.observe("I moved to Braga")
    assert said(memory) == {"I moved to Braga"}
    memory.remember("I live in Faro and I have a dog")
    assert said(memory) == {"I live in Faro and I have a dog"}


def test_remembering_a_fuller_wording_loses_nothing(memory):
    memory.observe("I like tea", time=T0)
    fuller = memory.remember("I like tea because it keeps me calm")
    assert (said(memory), fuller.support) == ({fuller.text}, 2)
    memory.observe("I don't like tea anymore")
    assert fuller.text not in said(memory)


def test_a_change_to_one_part_of_a_remembered_text_spares_the_rest(memory):
    memory.remember("I live in Porto and the key is under the mat")
    memory.observe("I moved to Braga")
    assert len(memory.recall("key")) == 1
    assert texts(memory.recall("where do I live?", k=1)) == ["I moved to Braga"]


def test_remember_says_what_it_redacted(memory):
    token = "ghp_" + "".join(random.Random(1).choices("abcdefXYZ0123456789", k=36))
    fact = memory.remember(f"CI logs in with {token}", tags=[token], context=token, metadata={"to": "ana@proton.me"})
    assert token not in repr(fact) + repr(memory.facts())
    assert len(fact.redacted) == 2
    assert "email" in fact.redacted
    assert memory.remember(fact.text).redacted == ()


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda m: m.remember("  "), "empty"),
        (lambda m: m.remember(None), "must be a str"),
        (lambda m: m.remember("x", metadata={"a": object()}), "JSON"),
        (lambda m: m.remember("x", confidence=2), "confidence"),
        (lambda m: m.remember("x", tags=[1]), "tag"),
        (lambda m: m.remember("x", target="soul"), "target"),
        (lambda m: m.remember("x", peer="ana"), "not a peer"),
        (lambda m: m.remember("<hermes-synapse-context>x"), "itself wrote"),
        (lambda m: m.observe(b"x"), "must be a str"),
        (lambda m: m.recall(None), "query"),
        (lambda m: m.recall("x", k=-1), "k must"),
        (lambda m: m.recall("x", days=float("nan")), "days"),
        (lambda m: m.recall("x", domain="weather"), "biography"),
        (lambda m: m.recall("x", peer=None), "peer"),
        (lambda m: m.recall("x", chat=""), "chat"),
        (lambda m: m.facts(state="gone"), "state"),
        (lambda m: m.why("nope"), "no fact"),
        (lambda m: m.forget(None), "id"),
        (lambda m: m.clear(peer=None), "peer"),
        (lambda m: m.withdraw("s", "m1"), "list"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(memory, call, cause):
    with pytest.raises(InputError, match=cause):
        call(memory)
    assert memory.peers() == []


def test_a_fact_has_a_limit(memory):
    assert len(memory.remember("x" * 20_000).text) == 20_000
    with pytest.raises(LimitError, match="20,000"):
        memory.remember("x" * 20_001)


def test_half_an_emoji_is_no_error(memory):
    assert memory.remember("The mascot is \ud83d", tags=["\ud83d"], metadata={"a": "\ud83d"}).text.endswith("\ufffd")
    assert len(memory.recall("mascot \ud83d")) == 1


def test_facts_and_the_cursor_survive_reopening(tmp_path):
    with Memory(tmp_path / "insights.db") as memory:
        (fact,) = memory.observe("I live in Braga")
        memory.add_messages([{"text": "I like tea"}])
    with Memory(tmp_path / "insights.db") as memory:
        assert memory.recall("where do I live") == [fact]
        assert memory.derive() == 1
    with closing(sqlite3.connect(tmp_path / "insights.db")) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
