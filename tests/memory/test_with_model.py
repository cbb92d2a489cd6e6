import json
import random

import pytest

from tests.support.memories import T0, configured, said, tell, texts
from tests.support.model_server import ModelServer, Raw

UNRULY = "Mornings are when my head works best"


@pytest.fixture
def server():
    with ModelServer('{"facts": []}') as running:
        yield running


@pytest.fixture
def memory(server, hermes_home):
    with configured(hermes_home, f"llm: {{base_url: '{server.url}', model: mock}}") as opened:
        yield opened


def proposing(text, quote, kind="habit"):
    return json.dumps({"facts": [{"text": text, "kind": kind, "quote": quote}]})


def test_a_model_adds_what_the_rules_missed(memory, server):
    server.reply = proposing("My head works best in the morning", UNRULY)
    by_rule, by_model = memory.observe(f"I like tea. {UNRULY}.")
    assert (by_rule.text, by_model.text, by_model.kind) == ("I like tea", "My head works best in the morning", "habit")
    assert UNRULY in memory.why(by_model.id).sources[0].message.text


def test_a_models_fact_replaces_like_any_other(memory, server):
    memory.observe("I live in Porto")
    server.reply = proposing("I live in Braga", "Braga is where we live now", "identity")
    memory.observe("Braga is where we live now")
    assert said(memory) == {"I live in Braga"}


@pytest.mark.parametrize(
    ("message", "text", "quote"),
    [
        (UNRULY, "I own a yacht", UNRULY),
        (UNRULY, "I own a yacht", "I own a yacht"),
        (UNRULY, "I own a yacht", ""),
        (UNRULY, "My head does not work best in the morning", UNRULY),
        (UNRULY, "My head works best in the morning at 6", UNRULY),
        ('The ad goes "I own a yacht" all day', "I own a yacht", "I own a yacht"),
        ("Look at this\n> I own a yacht", "I own a yacht", "I own a yacht"),
        ("Do I own a yacht?", "I own a yacht", "I own a yacht"),
        ("If I owned a yacht, I would sail it.", "I own a yacht", "I owned a yacht"),
        ("Pretend that I own a yacht.", "I own a yacht", "I own a yacht"),
    ],
)
def test_a_fact_that_its_source_does_not_bear_out_is_dropped(memory, server, message, text, quote):
    server.reply = proposing(text, quote)
    assert memory.observe(message) == []


@pytest.mark.parametrize(
    "reply",
    [
        Raw(401),
        Raw(200, "<html>"),
        "As a language model I enjoy bananas.",
        "[1, 2]",
        '{"facts": 3, "same": "x", "patterns": {}}',
        '{"facts": [null, {"text": 1}], "same": [[1, 99], [1, 2], [[], 2]], "contradict": [[1, 1], [1, 2], null],'
        ' "patterns": [{"text": "Owns a yacht", "from": [1, 2]}, {"text": "Likes tea", "from": 1}]}',
    ],
)
def test_the_rules_take_over_from_a_failing_model(memory, server, reply):
    server.reply = reply
    tell(memory, "I like jazz", "I like tea", "I like coffee", session="s")
    assert texts(memory.dream(force=True).patterns) == ["Seems to like drinks (tea, coffee)"]
    assert len(said(memory)) == 3
    assert "[user] I like coffee" in memory.context(session="s").summary


def test_a_model_merges_settles_and_generalises(memory, server):
    notes = ["Standup is at nine", "Standup is at ten", "Backups run nightly", "Backups are run every night"]
    for number, text in enumerate([*notes, "Rides a gravel bike", "Repairs old bikes"]):
        memory.remember(text, time=T0 + number)
    patterns = [{"text": "Seems keen on bikes", "from": [5, 6]}]
    server.reply = json.dumps({"contradict": [[2, 1]], "same": [[3, 4]], "patterns": patterns})
    dream = memory.dream(force=True)
    assert (dream.contradictions, dream.merged, texts(dream.patterns)) == (1, 1, ["Seems keen on bikes"])
    assert said(memory) == {notes[1], notes[3], "Rides a gravel bike", "Repairs old bikes"}


def test_a_model_writes_the_summary(memory, server):
    memory.observe("We need to migrate the billing database to Postgres", session="s")
    server.reply = "The user plans a billing\ndatabase migration to Postgres."
    assert memory.context(session="s").summary == ("The user plans a billing database migration to Postgres.",)


def test_the_model_sees_no_secret_and_no_automated_turn(memory, server):
    secret = "".join(random.Random(3).choices("abcdefXYZ0123456789", k=36))
    memory.observe(f"My deploy key is ghp_{secret}")
    memory.observe("The quokka job ran", automated=True)
    assert [word in server.received() for word in ("deploy", secret, "quokka")] == [True, False, False]


def test_a_message_undone_while_the_model_thinks_teaches_nothing(memory, server):
    server.reply = lambda _: str(memory.withdraw("s"))
    assert memory.observe("I like tea", session="s") == [] == memory.facts()


def test_erasing_asks_no_model(memory, server):
    memory.add_messages([{"text": f"I like tea. {UNRULY}."}])
    assert memory.clear() == 1
    assert not server.requests
