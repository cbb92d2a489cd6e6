"""Queries that hold no keyword."""

import pytest

from hermes_synapse import Memory
from hermes_synapse.app.memories import sync
from hermes_synapse.app.searching import search
from hermes_synapse.text.query import parse_query
from tests.support.hermes import StateDb


@pytest.mark.parametrize("stored", [False, True])
def test_stop_words_alone_find_the_messages_that_quote_them(hermes_home, tmp_path, stored):
    StateDb(hermes_home).chat("a", "I saw The Who in Leeds.", "Who was the support? The whole bill?")
    if stored:
        with Memory(tmp_path / "insights.db") as memory:
            sync(memory=memory)
    assert [hit.text for hit in search("the who", store=tmp_path).hits] == ["I saw The Who in Leeds."]


@pytest.mark.parametrize(
    ("query", "word", "asked"),
    [
        ("was war am 16. Dezember", "war", False),
        ("worüber haben wir letzte Woche gesprochen", "woruber", False),
        ("what about the war in 2022", "war", True),
        ("war in 2022", "war", True),
    ],
)
def test_a_question_about_a_period_alone_does_not_look_up_its_filler(query, word, asked):
    parsed = parse_query(query)
    assert parsed.periods
    assert (word in parsed.terms) == asked
