"""Writes a sample of every stored format as it is today: python -m tests.promises.sample NAME

Add one whenever a format's version rises. A sample is never written again or changed.
"""

import json
import os
import shutil
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from click.testing import CliRunner

from hermes_synapse import Checkpoints, Dispatcher, Memory, PermanentError, Skills, Step, TaskFailed
from hermes_synapse._core.record import Record
from hermes_synapse.cli.main import cli
from hermes_synapse.context.checkpoints import history
from hermes_synapse.context.topics import state
from hermes_synapse.cron.jobs import job
from hermes_synapse.cron.reports import marks
from hermes_synapse.dispatch import roster
from hermes_synapse.dispatch.queues.nats import layout
from hermes_synapse.dispatch.queues.sqlite import schema as tasks
from hermes_synapse.memory import schema as insights
from hermes_synapse.memory.transfer import lines
from hermes_synapse.skills import schema as skills
from tests.support.hermes import START, StateDb, direct_chat
from tests.support.nats import Server

SAMPLES = Path(__file__).with_name("samples")
VERSIONS = {
    "insights.db": len(insights.FORMAT.migrations),
    "skills.db": len(skills.FORMAT.migrations),
    "tasks.db": len(tasks.FORMAT.migrations),
    "NATS streams": layout.FORMAT,
    "task": json.loads(Record().dump_envelope())["v"],
    "roster": roster._VERSION,
    "memory export": lines.HEADER["version"],
    "checkpoint": history.VERSION,
    "topic state": state.VERSION,
    "cron job": job._FORMAT,
    "report marks": marks._FORMAT,
}
# Tasks must outlast the years between writing a sample and reading it.
_SETTINGS = "persistence: true\ndispatch: {retention: 1e10, id_retention: 1e10}\n"
_QUESTIONS = (
    "memory list --all",
    "memory list --peer telegram:2002",
    "memory card",
    "search Gewächshaus -k 1",
    "search 火车票 -k 1",
    "skills list",
    "skills show deploy",
    "checkpoint list",
    "checkpoint restore plan 1",
    "checkpoint restore plan",
    "topic --status",
    "cron list",
)
_QUEUE_QUESTIONS = ("tasks list", "tasks show done", "tasks show dead", "tasks show waiting", "status")


def run(*words):
    done = CliRunner().invoke(cli, list(map(str, words)), catch_exceptions=False)
    assert done.exit_code == 0, done.stderr
    return done.stdout


def ask(question, *more):
    """The JSON values that a command prints."""
    text, values = run(*question.split(), "--json", *more).strip(), []
    while text:
        value, end = json.JSONDecoder().raw_decode(text)
        values.append(value)
        text = text[end:].lstrip()
    return values


def write_history(home):
    """The host's file, which is no part of a sample."""
    history = StateDb(home)
    history.chat("s1", "I live in Porto.", "Noted.", "I moved to Braga.", "Noted.", "I am allergic to walnuts.", "Ok.")
    history.chat("s2", "Wann lüftet das Gewächshaus?", "Um sieben.", "帮我订一张火车票", "好的。", "Eu adoro café.")
    history.chat("s3", "I am vegetarian.", **direct_chat("2002"))


def _write_memory(home, export):
    write_history(home)
    run("sync")
    with Memory(home / "insights.db") as memory:
        memory.remember("The staging database is billing_stage", tags=["work"], metadata={"n": 1}, time=START)
        memory.forget(memory.recall("walnuts")[0].id)
    run("memory", "export", export, "--everyone")


def _write_skills(home):
    with Skills(home / "skills.db") as learned:
        for day in range(2):
            learned.record("deploy", ["build", "ship"], goal="Deploy the billing service", time=START + day)
        for day in range(2, 8):
            steps = ["build", "test", Step("ship", error="token expired"), "login", "ship"]
            learned.record("deploy", steps, inputs={"tag": f"v{day}"}, seconds=2.0, time=START + day)
        learned.record("deploy", ["build"], success=False, error="no space left", time=START + 8)


def _review(task):
    if task.payload is None:
        raise PermanentError("nothing to review")
    return {"verdict": "好"}


def _write_queue(url):
    with Dispatcher(url) as d:
        d.worker("review", _review, agent="a1")
        d.submit("review", {"pr": 7}, goal="Prüfen", id="done", batch="nightly").result(30)
        with suppress(TaskFailed):
            d.submit("review", id="dead", batch="nightly").result(30)
        d.limit("翻译", rate=50, in_flight=2)
        d.pause("翻译")
        d.submit("翻译", ["olá", 1.5], goal="Traduzir", id="waiting", context="A brief", priority="high", retries=5)
        d.submit("翻译", id="cancelled").cancel()


def _write_small_files(home):
    checkpoints = Checkpoints(home / "checkpoints")
    checkpoints.save("plan", {"turns": ["a", "b"], "text": "Größe", "gone": 1})
    checkpoints.save("plan", {"turns": ["a", "b", "c"], "text": "Größe 12"}, label="later")
    for turn in ("Tune the Postgres vacuum settings", "Find a violin teacher nearby"):
        run("topic", "--process", turn)
    morning = job.Job("morning", "morning", "0 8 * * 1-5", "crontab", ["report", "morning", "--name", "morning"], ".")
    morning.save(home)
    run("report", "morning", "--name", "morning")
    shutil.rmtree(morning.script(home).parent)


def write(sample, home):
    os.environ["HERMES_HOME"] = str(home)
    home.mkdir()
    (home / "synapse.yaml").write_text(_SETTINGS, "utf-8")
    _write_memory(home, home / "export.jsonl")
    _write_skills(home)
    _write_queue(f"sqlite:///{home / 'tasks.db'}")
    _write_small_files(home)
    for file in [*home.glob("state.db*"), *home.rglob("*.lock")]:
        file.unlink()
    answers = {"home": {question: ask(question) for question in _QUESTIONS}}
    answers["sqlite"] = {question: ask(question) for question in _QUEUE_QUESTIONS}
    with Server(home / "nats") as server:
        _write_queue(url := f"nats://{server.address}")
        answers["nats"] = {question: ask(question, "--queue", url) for question in _QUEUE_QUESTIONS}
        server.process.terminate()
        server.process.wait()
    for file in (home / "nats").glob("server.*"):
        file.unlink()
    sample.mkdir(parents=True)
    shutil.make_archive(sample / "home", "zip", home)
    for name, value in (("versions", VERSIONS), ("answers", answers)):
        (sample / f"{name}.json").write_text(json.dumps(value, indent=1, ensure_ascii=False) + "\n", "utf-8")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        write(SAMPLES / sys.argv[1], Path(folder, "home"))
