import pytest

from hermes_synapse import extract_facts
from tests.support.capped import run_capped


def values(text):
    return [fact.value for fact in extract_facts(text)]


def padded(start, length, end=""):
    return start + "x" * (length - len(start) - len(end)) + end


def test_a_clause_is_read_up_to_300_characters():
    assert len(values(padded("I like ", 300))) == 1
    assert values(padded("I like ", 301)) == []


def test_a_sentence_is_read_up_to_1000_characters():
    assert values(padded("I like tea; ", 1000)) == ["tea"]
    assert values(padded("I like tea; ", 1001)) == []


def test_past_20000_characters_only_the_edges_of_a_message_are_read():
    start = f"I like tea. {'This line was pasted. ' * 400}I like rum. "
    assert values(padded(start, 20_000, ". I like milk.")) == ["tea", "rum", "milk"]
    assert values(padded(start, 20_001, ". I like milk.")) == ["tea", "milk"]


@pytest.mark.parametrize("unit", ["a", "I ", " ", '"', "' ", "»", "<code ", "[Replying to ]\n", "我不", ", ", "ich "])
def test_a_megabyte_of_one_thing_is_read(unit):
    """A pattern that took quadratic time would run into the time limit of the test."""
    assert values("I like tea.\n" + unit * (1_000_000 // len(unit))) == ["tea"]


@pytest.mark.slow
def test_ten_megabytes_are_read_in_little_memory():
    code = """
from hermes_synapse import extract_facts
print(*extract_facts("I like tea. " + "This line was pasted. " * 450_000))
"""
    assert run_capped(code, megabytes=400).stdout.strip() == "I like tea"
