import random

import pytest

from hermes_synapse.memory import Memory
from tests.support.memories import T0, said, tell, texts
from tests.support.stores import bytes_on_disk


@pytest.fixture
def path(tmp_path):
    return tmp_path / "insights.db"


@pytest.fixture
def memory(path):
    with Memory(path) as opened:
        yield opened


def on_disk(path, word):
    return word.lower().encode() in bytes_on_disk(path).lower()


@pytest.mark.parametrize(
    ("message", "word"),
    [
        ("I am allergic to zwetschgen", "zwetschg"),
        ("Remember that the safe is behind the quokka poster", "quokka"),
        ("我对榴莲过敏", "榴莲"),
        ("Moro em Xabregas", "xabreg"),
    ],
)
def test_a_forgotten_fact_leaves_tables_index_and_wal(memory, path, message, word):
    for number in range(150):
        memory.observe(f"I like tea{number}")
        if number in (20, 90):
            (fact,) = memory.observe(message, chat=f"telegram:{number}")
    memory.add_messages([{"text": message}])
    memory.dream(force=True)
    memory.add_messages([{"text": message}])
    assert on_disk(path, word)
    assert memory.forget(fact.id) >= 2
    assert not on_disk(path, word)
    assert memory.recall(message) == [] == memory.search(word)
    assert len(said(memory)) == 150


def test_details_and_merged_wordings_are_erased_too(memory, path):
    memory.remember("Quokka is the build host", tags=["marsupial"], context="offsite", metadata={"rack": "basement"})
    memory.remember("quokka is build host!")
    assert memory.dream(force=True).merged == 1
    assert memory.forget(memory.facts()[0].id) == 2
    assert not any(on_disk(path, word) for word in ("quokka", "marsupial", "offsite", "basement"))


def test_patterns_go_with_a_forgotten_premise(memory, path):
    (fact,) = tell(memory, "I like tea", "I like coffee", "I like matcha")
    assert "matcha" in memory.dream(force=True).patterns[0].text
    memory.forget(fact.id)
    assert not on_disk(path, "matcha")


def test_forgetting_a_deduction_takes_its_premise(memory, path):
    memory.observe("I am allergic to zwetschgen")
    memory.forget(fact.id for fact in memory.facts() if fact.level == "deductive")
    assert not on_disk(path, "zwetschg")


def test_a_forgotten_pattern_is_not_drawn_again(memory):
    tell(memory, "I like tea", "I like coffee")
    memory.forget(memory.dream(force=True).patterns[0].id)
    memory.observe("I like juice")
    assert (memory.dream(force=True).patterns, len(said(memory))) == ((), 3)


def test_other_facts_of_the_erased_message_stay(memory, path):
    home, tea = memory.observe("I live in Xabregas and I like tea", session="s")
    memory.forget(home.id)
    memory.withdraw("s")
    assert memory.facts() == [tea]
    assert [source.message for source in memory.why(tea.id).sources] == [None]
    assert not on_disk(path, "xabreg")


def test_what_an_erased_fact_replaced_does_not_return(memory):
    (fact,) = tell(memory, "I live in Porto", "I moved to Braga")
    memory.forget(fact.id)
    assert (said(memory), texts(memory.facts(state="replaced"))) == (set(), ["I live in Porto"])


def test_history_cannot_bring_a_fact_back_but_its_owner_can(memory):
    history = [{"id": "m1", "session": "s", "text": "I live in Braga", "time": T0}]
    memory.add_messages(history)
    memory.derive()
    memory.forget(memory.facts()[0].id)
    assert memory.add_messages([*history, {"text": "As I said, I live in Braga", "time": T0 + 5}]) == 1
    assert memory.derive() == 0
    assert texts(memory.observe("I live in Braga")) == ["I live in Braga"]


def test_archiving_destroys_nothing_and_an_archived_fact_can_be_erased(memory, path):
    (fact,) = memory.observe("I live in Xabregas")
    memory.observe("Forget that I live in Xabregas")
    assert memory.why(fact.id).fact.state == "archived"
    memory.forget(fact.id)
    assert not on_disk(path, "xabreg")


def test_clear_erases_one_person(memory, path):
    tell(memory, "I live in Xabregas", "I moved to Gualtar", "what is a quokka?")
    memory.observe("I like tea", peer="telegram:2")
    assert memory.clear() == 2
    assert [on_disk(path, word) for word in ("xabreg", "gualtar", "quokka")] == [False, False, True]
    memory.clear(messages=True)
    assert (on_disk(path, "quokka"), said(memory, peer="telegram:2")) == (False, {"I like tea"})


def test_context_never_serves_an_erased_fact(memory, path):
    (fact,) = memory.observe("I live in Xabregas", session="s")
    assert "Xabregas" in memory.context("where do I live?", session="s").text
    with Memory(path) as another:
        another.forget(fact.id)
    assert memory.context("where do I live?", session="s").text == ""


def test_no_secret_reaches_the_file(memory, path):
    secret = "".join(random.Random(2).choices("abcdefXYZ0123456789", k=36))
    token = f"ghp_{secret}"
    memory.observe(f"Remember that I deploy with {token}")
    memory.remember(f"I use {token}", kind=token, category=token, tags=[token], context=token, metadata={token: token})
    assert on_disk(path, "deploy")
    assert not on_disk(path, secret[:12])


@pytest.mark.parametrize("seed", range(4))
def test_whatever_became_of_a_fact_forgetting_it_leaves_no_byte(memory, path, seed):
    chance = random.Random(seed)
    forms = ["I moved to {}", "I like {} tea", "I am allergic to {}", "Remember that the gate says {}"]
    words = []
    for step in range(6):
        fresh = ["".join(chance.choices("bcdfghjklmnpqrtvwxz", k=12)) for _ in range(chance.choice([2, 3, 40]))]
        messages = [{"text": chance.choice(forms).format(word), "time": T0 + chance.random()} for word in fresh]
        memory.add_messages(messages)
        memory.dream(force=chance.random() < 0.5)
        words += fresh
        if step % 2 == seed % 2:
            word = words.pop(chance.randrange(len(words)))
            said_it = [fact.id for fact in memory.facts(state=None) if word in fact.text and fact.level == "explicit"]
            assert memory.forget(said_it)
            assert not on_disk(path, word[2:])


@pytest.mark.parametrize(
    ("message", "echo", "word"),
    [
        ("I am allergic to zwetschgen", "Noted: no Zwetschgen for you.", "zwetschg"),
        ("Remember that the safe is behind the quokka poster", "The quokka poster, got it.", "quokka"),
        ("我对榴莲过敏", "好的，不会推荐榴莲。", "榴莲"),
    ],
)
def test_a_reply_that_repeats_a_forgotten_fact_goes_with_it(memory, path, message, echo, word):
    (fact,) = memory.observe(message, session="s")
    tell(memory, "One moment, please.", echo, role="assistant", session="s")
    memory.forget(fact.id)
    assert not on_disk(path, word)
    assert texts(memory.search("moment")) == ["One moment, please."]


def test_an_answer_to_another_message_stays(memory):
    (fact,) = memory.observe("I like tea", session="s")
    memory.observe("Where does it grow?", session="s")
    memory.observe("Tea grows in Assam.", role="assistant", session="s")
    memory.forget(fact.id)
    assert memory.search("tea")[0].text == "Tea grows in Assam."
