import pytest

from hermes_synapse import Memory, extract_facts


@pytest.mark.parametrize(
    "text",
    [
        "My daughter Mia is seven",
        "Mein Sohn Jonas ist neun Jahre alt",
        "Minha filha Ana tem sete anos",
        "我女儿朵朵今年五岁",
    ],
)
def test_a_relatives_name_with_age_counts(text: str) -> None:
    assert [(fact.slot, fact.text) for fact in extract_facts(text)] == [("family", text)]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("My boss is called Tom", "My new boss is called Priya"),
        ("Mein Chef heißt Uwe", "Meine neue Chefin heißt Petra"),
        ("Meu chefe se chama Rui", "Minha nova chefe se chama Carla"),
    ],
)
def test_a_new_boss_replaces_the_old_one(old: str, new: str) -> None:
    with Memory(None) as memory:
        assert memory.observe(old)
        memory.observe(new)
        assert [fact.text for fact in memory.facts()] == [new]
