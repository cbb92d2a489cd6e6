"""A damaged export is taken in whole and works, or is refused by its line and changes nothing."""

import io
import json
import re

import pytest

from hermes_synapse import InputError, Memory
from hermes_synapse.cli.records import fact_json, fact_line, message_json, message_line
from tests.fuzz.mangling import cases, damaged, dumps, mangled
from tests.support.memories import T0


def exported(memory):
    memory.export_jsonl(file := io.BytesIO(), peer=None)
    return file.getvalue()


@pytest.fixture(scope="module")
def export():
    story = ["I live in Porto.", "I moved to Braga.", "I am vegetarian.", "I like hiking.", "I like climbing."]
    with Memory(None) as memory:
        for number, text in enumerate(story):
            memory.observe(text, session="s", id=number, time=T0 + number)
        memory.remember("The port is 8125", category="ops", tags=["net"], metadata={"a": [1]}, time=T0)
        memory.forget(memory.observe("I am allergic to walnuts.", session="s", id="w", time=T0)[0].id)
        memory.dream(force=True)
        return exported(memory)


def use(memory):
    for fact in memory.facts(state=None):
        json.dumps([fact_json(memory.why(fact.id).fact), fact_line(fact)], allow_nan=False)
    for hit in memory.search("Braga hiking"):
        json.dumps([message_json(hit), message_line(hit)], allow_nan=False)
    memory.observe("I moved to Faro.")
    memory.context("where do I live?")
    memory.dream(force=True)
    with Memory(None) as other:
        other.import_jsonl(io.BytesIO(exported(memory)))
    memory.clear()


def is_taken(data):
    with Memory(None) as memory:
        memory.observe("I like jazz.", time=T0)
        before = exported(memory)
        try:
            memory.import_jsonl(io.BytesIO(data))
        except InputError as error:
            refusal = str(error)
        else:
            assert memory.search("jazz")
            use(memory)
            return True
        assert re.match(r"the input(, line \d+: | is empty)", refusal)
        assert exported(memory) == before
        return False


def test_any_field_may_hold_anything(export):
    records, outcomes = list(map(json.loads, export.splitlines())), set()
    for chance in cases(40):
        lines = records.copy()
        place = chance.randrange(len(lines))
        lines[place] = mangled(chance, lines[place])
        outcomes.add(is_taken("\n".join(dumps(chance, line) for line in lines).encode()))
    assert outcomes == {True, False}


def test_any_bytes_may_be_damaged(export):
    assert is_taken(export)
    for chance in cases(20):
        is_taken(damaged(chance, export.decode().encode(chance.choice(["utf-8", "utf-8", "utf-16"]))))
