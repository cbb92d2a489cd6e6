"""`worker`, `submit`, `tasks`, `status` and `dispatch --queue`."""

import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack

import pytest
from click.testing import CliRunner

from hermes_synapse import Dispatcher, Memory
from hermes_synapse.cli.main import cli
from hermes_synapse.cli.task_options import job_config
from hermes_synapse.dispatch.node import Settings
from hermes_synapse.dispatch.queues.sqlite.queue import SqliteQueue
from tests.support.hermes import StateDb
from tests.support.programs import CLI, run_cli
from tests.support.tasks import PATIENCE, broken, echo, eventually, fake_token, is_running

AGENT = """
import json, os, sys, time
task, here = json.load(sys.stdin), os.path.dirname(__file__)
with open(os.path.join(here, "runs"), "a") as runs:
    runs.write(f"{task['id']} {os.getpid()}\\n")
if task["goal"] == "fail":
    sys.exit(f"refused {task['payload']}")
while task["goal"] == "hang" and not os.path.exists(os.path.join(here, "go")):
    time.sleep(0.02)
print(task["payload"])
"""

posix_only = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")


@pytest.fixture
def url(tmp_path, monkeypatch):
    url = f"sqlite:///{tmp_path / 'q.db'}"
    monkeypatch.setenv("HERMES_SYNAPSE_QUEUE", url)
    return url


@pytest.fixture
def d(url):
    with Dispatcher(url) as dispatcher:
        yield dispatcher


@pytest.fixture
def agent(tmp_path):
    (tmp_path / "agent.py").write_text(AGENT)
    (tmp_path / "runs").touch()
    return f't="{sys.executable}" "{tmp_path / "agent.py"}"'


@pytest.fixture
def start(tmp_path):
    def start(*arguments):
        # A test runner started in the background ignores SIGINT, and its children would too.
        restore = None if os.name == "nt" else lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        process = stack.enter_context(subprocess.Popen([*CLI, *arguments], preexec_fn=restore, **pipes))
        stack.callback(process.kill)
        return process

    with ExitStack() as stack:
        yield start
        (tmp_path / "go").touch()


def run(*arguments, status=0, stdin=None):
    done = CliRunner().invoke(cli, list(map(str, arguments)), input=stdin, catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done


def lines(text):
    return [json.loads(line) for line in text.splitlines()]


def runs(folder):
    return [line.split() for line in (folder / "runs").read_text().splitlines()]


def read_until(process, event):
    while json.loads(process.stderr.readline())["event"] != event:
        pass


def test_a_worker_runs_what_is_submitted_and_logs_no_secret(url, agent, start):
    worker = start("worker", agent, "--name", "a1")
    [good] = lines(run("submit", "t", "--payload", '"olá"', "--wait").stdout)
    failing = ("submit", "t", "fail", "--payload", json.dumps(fake_token()), "--retries", "0", "--wait")
    [bad] = lines(run(*failing, status=1).stdout)
    assert (good["result"], bad["status"]) == ("olá", "failed")
    [shown] = json.loads(run("status", "--json").stdout)["types"]["t"]["agents"]
    assert (shown["name"], shown["concurrency"]) == ("a1", 4)
    assert "a1" in run("status").stdout
    while (line := json.loads(worker.stderr.readline()))["event"] != "failed":
        assert "olá" not in str(line)
    assert (line["id"], line["agent"], line["level"]) == (bad["id"], "a1", "info")
    assert line["error"].startswith("exit status 1: refused [REDACTED:")


@posix_only
@pytest.mark.parametrize("twice", [False, True])
def test_sigterm_drains_and_a_second_one_gives_the_task_back(d, agent, start, tmp_path, twice):
    first, second = d.submit_many("t", [1, 2], goal="hang")
    worker = start("worker", agent, "--workers", "1")
    [[_, pid]] = eventually(lambda: runs(tmp_path))
    worker.terminate()
    read_until(worker, "draining")
    if twice:
        worker.terminate()
    else:
        (tmp_path / "go").touch()
    events = [line["event"] for line in lines(worker.stderr.read())]
    assert (worker.wait(PATIENCE), events) == ((1, ["interrupted"]) if twice else (0, ["done"]))
    assert (first.info().status, first.info().attempts) == (("waiting", 0) if twice else ("done", 1))
    assert second.info().status == "waiting"
    eventually(lambda: not is_running(int(pid)))


@posix_only
@pytest.mark.parametrize("how", ["SIGKILL", "SIGINT"])
def test_dispatch_run_again_does_only_what_is_left(url, agent, start, tmp_path, how):
    tasks = [{"id": id, "type": "t", "goal": "hang" * (id == "c"), "payload": id} for id in "abcd"]
    (tmp_path / "tasks.jsonl").write_text("\n".join(map(json.dumps, tasks)))
    arguments = ("dispatch", tmp_path / "tasks.jsonl", "--agent", agent, "--queue", url, "--workers=1", "--lease=2")
    first = start(*arguments)
    eventually(lambda: len(runs(tmp_path)) == 3)
    first.send_signal(getattr(signal, how))
    first.wait(PATIENCE)
    (tmp_path / "go").touch()
    again = run_cli(*arguments)
    assert again.returncode == 0
    assert {line["id"]: line["result"] for line in lines(again.stdout)} == {id: id for id in "abcd"}
    assert sorted(id for id, _ in runs(tmp_path)) == list("abccd")


def test_a_shared_queue_is_briefed_only_when_asked(d, url, hermes_home):
    StateDb(hermes_home).chat("a", "I like Porto", "ok")
    d.worker("t", lambda task: task.context)
    for number, command in enumerate((["submit", "--wait", "--file", "-"], ["dispatch", "-", "--queue", url])):
        for asked in ([], ["--from", hermes_home]):
            task = json.dumps({"type": "t", "payload": [number, len(asked)]})
            assert ("Porto" in run(*command, *asked, stdin=task).stdout) == bool(asked)


def test_a_file_submitted_again_adds_only_new_lines(d):
    text = "".join(json.dumps({"type": "ab"[n % 7 == 0], "payload": n}) + "\n" for n in range(600))
    first = run("submit", "--file", "-", stdin=text).stdout.split()
    again = json.loads(run("submit", "--file", "-", "--json", stdin=text + '{"type": "a"}').stdout)["ids"]
    assert again[:-1] == first
    assert [d.info(id).payload for id in again] == [*range(600), None]
    assert [info.payload for info in d.tasks(type="a")] == [*(n for n in range(600) if n % 7), None]
    assert [info.payload for info in d.tasks(type="b")] == list(range(0, 600, 7))


def test_options_reach_the_task(d):
    run("submit", "t", "审查\x1b[2J", "--id=x", "--batch=7", "--priority=HIGH", "--not-before=2100-01-01T00:00:00Z")
    shown = json.loads(run("tasks", "show", "x", "--json").stdout)
    assert [shown[name] for name in ("batch", "priority", "due_at")] == ["7", "high", 4102444800]
    for text in (run("tasks", "show", "x").stdout, run("tasks", "list").stdout):
        assert "审查" in text
        assert "\x1b" not in text
    assert run("submit", "t").stdout != run("submit", "t").stdout


def test_a_task_that_is_due_after_the_calendar_ends_is_shown(d):
    d.submit("t", id="x", backoff=1e15)
    task = d.claim("t", agent="a")
    d.fail("x", task.token, "no")
    assert f"{d.info('x').due_at:.0f}" in run("tasks", "show", "x").stdout


def test_dead_letters_are_listed_and_retried(d):
    worker = d.worker("t", broken)
    handles = d.submit_many("t", [1, 2], retries=0)
    eventually(lambda: all(handle.done() for handle in handles))
    worker.close()
    other = d.submit("other")
    listed = json.loads(run("tasks", "list", "--status", "failed", "--json").stdout)
    assert [task["id"] for task in listed] == [handle.id for handle in handles]
    assert len(json.loads(run("tasks", "list", "--limit", "1", "--json").stdout)) == 1
    assert "attempt 1 broke" in run("tasks", "list", "--type", "t").stdout
    assert "it is waiting" in run("tasks", "retry", other.id, status=1).stderr
    d.worker("t", echo)
    assert run("tasks", "retry", "--failed").stdout.count("requeued") == 2
    assert [d.result(handle.id, PATIENCE) for handle in handles] == [1, 2]


def test_cancelling_changes_nothing_if_an_id_is_unknown(d):
    handle = d.submit("t")
    assert "no task 'typo'" in run("tasks", "cancel", handle.id, "typo", status=2).stderr
    assert handle.info().status == "waiting"
    run("tasks", "cancel", handle.id)
    assert handle.info().status == "cancelled"


def test_pauses_and_limits_show_in_the_status(d):
    d.submit("t")
    run("tasks", "pause", "t")
    run("tasks", "limit", "t", "--rate", "30/m", "--in-flight", "2")
    assert "paused, rate 30/m, at most 2 at once, no worker" in run("status").stdout
    run("tasks", "resume", "t")
    run("tasks", "limit", "t", "--none")
    shown = json.loads(run("status", "--json").stdout)["types"]["t"]
    assert [shown[name] for name in ("waiting", "paused", "rate", "in_flight")] == [1, False, None, None]
    assert shown["oldest_age"] > 0


def test_a_batchs_results_resume_from_a_cursor(d):
    d.worker("t", echo)
    d.submit_many("t", range(5), batch="b")
    everything = lines(run("tasks", "results", "b").stdout)
    assert sorted(line["result"] for line in everything) == list(range(5))
    for place in (1, 4):
        rest = run("tasks", "results", "b", "--cursor", everything[place]["cursor"])
        assert lines(rest.stdout) == everything[place + 1 :]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["submit"], "either a TYPE"),
        (["submit", "t", "--payload", "{oops"], "--payload"),
        (["submit", "t", "--payload", '{"a": 1, "a": 2}'], "--payload: the key 'a' appears twice"),
        (["submit", "t", "--expires", "soon"], "expires must be"),
        (["submit", "t", "--queue", "memory://"], "no other process"),
        (["submit", "t", "--store", ""], "the path is empty"),
        (["submit", "t", "--from", ""], "the path is empty"),
        (["worker", "no-equals-sign"], "TYPE=COMMAND"),
        (["tasks", "limit", "t"], "--none"),
        (["tasks", "limit", "t", "--rate", "fast"], "not a rate"),
        (["tasks", "retry"], "either IDs"),
        (["tasks", "results", "typo"], "no batch 'typo'"),
        (["tasks", "resume", "typo"], "no type 'typo'"),
    ],
)
def test_bad_input_is_refused(d, arguments, cause):
    assert cause in run(*arguments, status=2).stderr
    assert not d.status()


@pytest.mark.parametrize("command", ["status", "tasks list", "tasks show x", "tasks cancel x", "tasks results b"])
def test_a_typo_creates_no_queue(command, tmp_path):
    for where in (["--queue", f"sqlite:///{tmp_path / 'typo.db'}"], ["--store", tmp_path / "typo"]):
        assert "there is no queue at" in run(*command.split(), *where, status=2).stderr
    assert not list(tmp_path.iterdir())


def test_the_queue_comes_from_the_store_or_the_settings(hermes_home, tmp_path):
    assert "HERMES_PERSISTENCE_ENABLED=true" in run("status", status=2).stderr
    hermes_home.mkdir()
    (hermes_home / "synapse.yaml").write_text("persistence: true\n")
    assert json.loads(run("status", "--json").stdout) == {"types": {}}
    assert not (hermes_home / "tasks.db").exists()
    assert str(hermes_home / "tasks.db") in run("submit", "t").stderr
    (hermes_home / "synapse.yaml").write_text(f"dispatch:\n  queue: sqlite:///{tmp_path / 'set.db'}\n")
    assert "set.db" in run("submit", "other").stderr
    assert str(tmp_path / "tasks.db") in run("submit", "t", "--store", tmp_path).stderr
    assert "created" not in run("submit", "t", "--store", tmp_path).stderr
    assert json.loads(run("status", "--json", "--store", hermes_home).stdout)["types"]["t"]["waiting"] == 1


def test_submit_briefs_from_the_store(hermes_home, tmp_path, d, url):
    StateDb(hermes_home).chat("a", "Hello.", "Hi.")
    with Memory(tmp_path / "insights.db") as memory:
        memory.remember("I am allergic to walnuts")
    run("submit", "t", "walnuts", "--from", hermes_home, "--queue", url, "--store", tmp_path)
    assert "allergic" in d.claim("t", agent="a").context


@posix_only
def test_a_worker_traces_its_tasks_in_the_store(tmp_path, d, url, agent, start):
    worker = start("worker", agent, "--queue", url, "--store", tmp_path)
    d.submit("t").result(PATIENCE)
    worker.terminate()
    assert worker.wait(PATIENCE) == 0
    assert (tmp_path / "skills.db").exists()


@pytest.mark.parametrize(
    ("last", "cause"),
    [
        ({"id": "theirs"}, "another --peer"),
        ({"id": "one", "payload": True}, "a different task"),
        ({"payload": "x" * 2000}, "the payload is larger"),
        ({"goal": "x" * 2000}, "the goal is larger"),
    ],
)
def test_a_line_that_the_queue_would_refuse_is_named_before_any_is_submitted(d, monkeypatch, last, cause):
    d.submit("t", id="theirs", peer="telegram:1")
    d.submit("t", 1, id="one")
    monkeypatch.setattr(SqliteQueue, "max_bytes", 1000)
    text = '{"type": "t"}\n' + json.dumps({"type": "t", **last})
    error = run("submit", "--file", "-", stdin=text, status=2).stderr
    assert "line 2: " in error
    assert cause in error
    assert len(list(d.tasks())) == 2


def test_a_job_that_is_run_again_after_the_retention_says_why_it_has_no_results(d, url, caplog, monkeypatch):
    def erased(queue, ids):
        records = get(queue, ids)
        for record in records:
            record.erase()
        return records

    d.worker("t", echo)
    d.submit("t", 1, id="old").result(PATIENCE)
    get = SqliteQueue.get
    monkeypatch.setattr(SqliteQueue, "get", erased)
    run("dispatch", "-", "--queue", url, stdin='{"type": "t", "id": "old", "payload": 1}')
    assert "results are erased: 1" in caplog.text


def test_a_brief_from_another_home_changes_neither_the_queue_nor_its_settings(hermes_home):
    profile = StateDb(hermes_home / "profiles" / "work").home
    (hermes_home / "synapse.yaml").write_text("persistence: true\ndispatch: {retention: 1e7}\n")
    (profile / "synapse.yaml").write_text("persistence: true\ndispatch: {retention: 1}\nowner: telegram:7\n")
    run("submit", "t", "--from", profile)
    assert json.loads(run("status", "--json").stdout)["types"]["t"]["waiting"] == 1
    config = job_config(profile, None)
    assert (config.section("dispatch", Settings).retention, config.owner) == (1e7, ("local", "telegram:7"))


def test_a_queue_in_memory_is_not_taken_for_a_shared_one():
    assert "others can read" not in run("dispatch", "-", "--queue", "memory://", stdin="").stderr


@pytest.mark.parametrize("rate", ["2/s", "30/m", "1/m", "5/h"])
def test_the_status_shows_a_rate_as_it_would_be_typed(url, rate):
    run("tasks", "limit", "t", "--rate", rate)
    assert f"rate {rate}" in run("status").stdout
