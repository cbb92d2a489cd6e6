import time

import pytest

from hermes_synapse.memory import format_facts
from tests.support.memories import T0, said, tell, texts


def note_lockers(memory, numbers):
    for number in numbers:
        memory.remember(f"Locker {number} is taken")


def test_a_dream_is_due_after_fifty_conclusions_and_eight_hours(memory, monkeypatch):
    note_lockers(memory, range(49))
    assert not memory.dream().ran
    note_lockers(memory, [49])
    assert not memory.dream(peer="telegram:2").ran
    assert memory.dream().ran
    note_lockers(memory, range(50, 100))
    now = time.time()
    for hours, due in [(7.9, False), (8.1, True), (30, False)]:
        monkeypatch.setattr(time, "time", lambda hours=hours: now + hours * 3600)
        assert memory.dream().ran is due
    assert memory.dream(force=True).ran


@pytest.mark.parametrize(
    ("messages", "words"),
    [
        (["I love hiking", "I enjoy climbing"], "sport and the outdoors (hiking, climbing)"),
        (["I like Ming vases", "I love Greek vases"], "vases (Ming vases, Greek vases)"),
        (["Gosto de chá", "Adoro café"], "Parece gostar de bebidas"),
        (["Ich mag Jazz", "Ich liebe Klassik"], "Scheint Musik zu mögen"),
        (["我喜欢爬山", "我喜欢游泳"], "似乎喜欢运动"),
        (["I hate cilantro", "I dislike mushrooms"], "dislikes"),
    ],
)
def test_a_pattern_rests_on_two_facts_and_is_shown_as_revisable(memory, messages, words):
    tell(memory, *messages)
    (pattern,) = memory.dream(force=True).patterns
    assert words in pattern.text
    assert (pattern.level, len(memory.why(pattern.id).premises)) == ("inductive", 2)
    assert "open to revision" in format_facts([pattern])
    assert pattern.text not in memory.card()


def test_no_pattern_comes_from_one_fact_or_from_opposite_ones(memory):
    tell(memory, "I like tea", "I love tea", "I hate coffee", "I like jazz", "I like long walks", "I like long books")
    assert memory.dream(force=True).patterns == ()


def test_a_pattern_is_revised_with_its_premises(memory):
    tell(memory, "I like tea", "I like coffee")
    memory.dream(force=True)
    assert memory.dream(force=True).patterns == ()
    memory.observe("I like juice")
    (revised,) = memory.dream(force=True).patterns
    assert [fact for fact in memory.recall("what do I drink?") if fact.level == "inductive"] == [revised]
    memory.observe("I don't like coffee anymore")
    assert {fact.level for fact in memory.facts()} == {"explicit"}


def test_rewordings_merge_and_part_again_when_one_is_undone(memory):
    memory.remember("staging runs on port 8443", time=T0)
    memory.observe("Remember that the staging really runs on port 8443", session="s", time=T0 + 1)
    assert memory.dream(force=True).merged == 1
    (fact,) = memory.facts()
    assert (fact.support, len(memory.why(fact.id).sources)) == (2, 2)
    memory.withdraw("s")
    assert said(memory) == {"staging runs on port 8443"}


@pytest.mark.parametrize(
    "pair",
    [
        ("Deploy before Friday", "Deploy after Friday"),
        ("The core is in C++", "The core is in C#"),
        ("Ana reports to Ben", "Ben reports to Ana"),
        ("Drawer -5 holds the fuses", "Drawer 5 holds the fuses"),
        ("Rex is 5 years old", "Rex is 20 kg"),
        ("We opened issue 5", "We opened issue 6"),
        ("We follow plan A", "We follow plan"),
    ],
)
def test_lookalikes_stay_apart(memory, pair):
    for text in pair:
        memory.remember(text)
    memory.dream(force=True)
    assert said(memory) == set(pair)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("The VPN is needed for staging", "The VPN is not needed for staging"),
        ("The deploy target is eu-west-1", "The deploy target is us-east-2."),
        ("端口是8080", "端口是9090"),
        ("Der Server ist nicht erreichbar", "Der Server ist erreichbar"),
        ("O backup corre no domingo", "O backup não corre no domingo"),
        ("测试环境需要密码", "测试环境不需要密码"),
    ],
)
def test_of_two_contradicting_notes_the_newer_stays(memory, old, new):
    memory.remember(new, time=T0 + 1)
    memory.remember(old, time=T0)
    assert memory.dream(force=True).contradictions == 1
    assert (said(memory), texts(memory.facts(state="replaced"))) == ({new}, [old])
