import pytest

from hermes_synapse import extract_facts


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("Ich liebe den 1. FC Köln", ["den 1. FC Köln"]),
        ("Ich mag die 2. Bundesliga. Ich wohne in Ulm.", ["die 2. Bundesliga", "Ulm"]),
        ("Die Frist läuft bis zum 15. Ich wohne in Ulm.", ["Ulm"]),
        ("I am 34. Cats are my passion.", ["34", "Cats"]),
    ],
)
def test_a_german_ordinal_ends_no_sentence(text, values):
    assert [fact.value for fact in extract_facts(text)] == values
