"""What a release stored opens whole, and its commands' JSON keeps every field."""

import json
import shutil

import pytest

from hermes_synapse import Checkpoints, Dispatcher, Memory, Skills
from tests.promises.sample import SAMPLES, VERSIONS, ask, run, write_history
from tests.support.nats import Server

# Not what was stored, but what is made of it today.
DERIVED = {"score", "oldest_age", "weight", "problem"}


def read(sample, name):
    return json.loads((sample / f"{name}.json").read_text("utf-8"))


@pytest.fixture(params=sorted(SAMPLES.iterdir()), ids=lambda sample: sample.name)
def answers(request, hermes_home):
    shutil.unpack_archive(request.param / "home.zip", hermes_home)
    return read(request.param, "answers")


@pytest.fixture(params=["sqlite", "nats"])
def queue(request, answers, hermes_home):
    if request.param == "sqlite":
        yield f"sqlite:///{hermes_home / 'tasks.db'}", answers["sqlite"]
    else:
        with Server(hermes_home / "nats") as server:
            yield f"nats://{server.address}", answers["nats"]


def as_then(now, then):
    """`now` without the fields that were added since."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: then[key] if key in DERIVED else as_then(now[key], then[key]) for key in now if key in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(as_then, now, then))
    return then if isinstance(then, float) and now == pytest.approx(then) else now


def test_todays_version_of_every_format_has_a_sample():
    sampled = {pair for sample in SAMPLES.iterdir() for pair in read(sample, "versions").items()}
    assert set(VERSIONS.items()) - sampled == set(), "add one with `python -m tests.promises.sample NAME`"


def test_the_commands_answer_as_they_did(answers):
    for question, then in answers["home"].items():
        assert as_then(ask(question), then) == then, question


def test_memory_goes_on_learning_and_what_was_erased_stays_erased(answers, hermes_home):
    write_history(hermes_home)
    run("sync")
    with Memory(hermes_home / "insights.db") as memory:
        assert memory.search("walnuts") == memory.recall("walnuts") == []
        assert [hit.text for hit in memory.search("Braga")].count("I moved to Braga.") == 1
        memory.observe("I moved to Faro.")
        assert [fact.text for fact in memory.recall("Where do I live?")] == ["I moved to Faro"]


def test_an_export_is_taken_in(answers, hermes_home, tmp_path):
    run("memory", "import", hermes_home / "export.jsonl", "--store", tmp_path)
    then = answers["home"]["memory list --all"]
    assert as_then(ask("memory list --all", "--store", tmp_path), then) == then


def test_skills_checkpoints_topics_and_reports_go_on(answers, hermes_home):
    with Skills(hermes_home / "skills.db") as skills:
        skills.record("deploy", ["build", "test", "login", "ship"])
        assert skills.card("deploy").runs == 10
        assert skills.rollback("deploy", 1).steps == ["build", "ship"]
    assert Checkpoints(hermes_home / "checkpoints").save("plan", {"turns": []}).number == 3
    assert ask("topic --process Bake-lasagne")[0]["action"] == "switch_context"
    (file,) = hermes_home.rglob("marks/morning.json")
    before = json.loads(file.read_text("utf-8"))["marks"][-1]["time"]
    run("report", "morning", "--name", "morning")
    assert before in [mark["time"] for mark in json.loads(file.read_text("utf-8"))["marks"]]


def test_a_queue_shows_its_tasks_and_runs_those_that_wait(queue):
    url, answers = queue
    for question, then in answers.items():
        assert as_then(ask(question, "--queue", url), then) == then, question
    with Dispatcher(url) as d:
        assert d.submit("review", {"pr": 7}, goal="Prüfen", id="done", batch="nightly").result(60) == {"verdict": "好"}
        assert [info.id for info in d.results("nightly", timeout=60)] == ["done", "dead"]
        d.worker("翻译", lambda task: [task.goal, task.payload, task.context])
        d.resume("翻译")
        assert d.result("waiting", timeout=60) == ["Traduzir", ["olá", 1.5], "A brief"]
