import json
import os
import signal
import subprocess
import sys

import pytest

from hermes_synapse import Dispatcher
from tests.support.hermes import StateDb, direct_chat, real_hermes
from tests.support.programs import CLI, run_cli
from tests.support.tasks import PATIENCE, eventually, fake_token, is_running

WORKER = """
import json, os, sys, time
task = json.load(sys.stdin)
open(os.path.join(os.path.dirname(__file__), f"{os.getpid()}.pid"), "w").close()
if task["payload"] == "fail":
    sys.exit("it broke")
if task["payload"] == "hang":
    while not os.path.exists(os.path.join(os.path.dirname(__file__), "go")):
        time.sleep(0.02)
print(task["context"] if task["payload"] == "context" else task["payload"])
"""

posix_only = pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")


@pytest.fixture
def job(tmp_path):
    """Writes tasks with the given payloads, and returns the arguments that dispatch them."""

    def job(*payloads, goal=""):
        (tmp_path / "worker.py").write_text(WORKER)
        lines = [json.dumps({"type": "t", "goal": goal, "payload": payload}) for payload in payloads]
        (tmp_path / "tasks.jsonl").write_text("\n".join(lines))
        return ["dispatch", tmp_path / "tasks.jsonl", "--agent", f't="{sys.executable}" "{tmp_path / "worker.py"}"']

    return job


def lines(stdout):
    return [json.loads(line) for line in stdout.splitlines()]


def started(folder):
    return [int(file.stem) for file in folder.glob("*.pid")]


def test_each_task_gets_a_redacted_brief_from_a_database_that_hermes_wrote(job, tmp_path):
    with real_hermes(tmp_path / "home") as host:
        host.create_session("s", "cli")
        host.append_message("s", "user", f"The billing service deploys to Frankfurt with {fake_token()}")
        host.append_message("s", "assistant", "Noted: billing goes to Frankfurt.")
    done = run_cli(*job("context", goal="Deploy the billing service"), "--from", tmp_path / "home")
    [line] = lines(done.stdout)
    assert done.returncode == 0
    assert list(line) == ["id", "type", "status", "result", "error", "attempts"]
    assert "deploys to Frankfurt with [REDACTED:" in line["result"]


def test_the_brief_is_the_owners_unless_told_otherwise(job, hermes_home):
    StateDb(hermes_home).chat("a", "I like Porto", "ok").chat("b", "I like Köln", "ok", **direct_chat("7"))
    owner, guest, nobody = (run_cli(*job("context"), *more) for more in ([], ["--peer", "telegram:7"], ["--no-brief"]))
    assert ("Porto" in owner.stdout, "Köln" in owner.stdout, "telegram:7" in owner.stderr) == (True, False, True)
    assert ("Porto" in guest.stdout, "Köln" in guest.stdout) == (False, True)
    assert lines(nobody.stdout)[0]["result"] == ""


def test_a_failed_task_is_reported_beside_the_others(job):
    done = run_cli(*job("olá", "fail", "olá"), "--retries", "1", "--rate", "t=6000/m")
    assert done.returncode == 1
    assert sorted((line["status"], line["result"], line["error"], line["attempts"]) for line in lines(done.stdout)) == [
        ("done", "olá", None, 1),
        ("done", "olá", None, 1),
        ("failed", None, "exit status 1: it broke", 2),
    ]
    assert "no Hermes home" in done.stderr
    assert "2 done, 1 failed" in done.stderr


def test_a_timeout_fails_the_task(job):
    done = run_cli(*job("hang"), "--timeout", "0.3", "--retries", "0")
    assert (done.returncode, lines(done.stdout)[0]["error"]) == (1, "timed out after 0.3 s")


@pytest.mark.parametrize(
    ("last_line", "more", "cause"),
    [
        ("{oops", [], "line 2: not JSON"),
        ('{"type": "other"}', [], "line 2: no agent for the type 'other'"),
        ("", ["--agent", "python worker.py"], "TYPE=COMMAND"),
        ("", ["--rate", "typo=1"], "rate for the type 'typo'"),
        ("", ["--timeout", "0"], "timeout must be"),
        ("", ["--queue", "redis://user:hunter2@127.0.0.1"], "URL must look like"),
    ],
)
def test_bad_input_is_refused_before_anything_runs(job, tmp_path, last_line, more, cause):
    arguments = job(1)
    with (tmp_path / "tasks.jsonl").open("a") as file:
        file.write(f"\n{last_line}")
    done = run_cli(*arguments, *more)
    assert (done.returncode, done.stdout, started(tmp_path)) == (2, "", [])
    assert cause in done.stderr
    assert "hunter2" not in done.stderr


def test_tasks_can_come_from_stdin(job):
    done = run_cli("dispatch", "-", *job()[2:], stdin='{"type": "t", "payload": "你好", "id": "a"}')
    assert [(line["id"], line["result"]) for line in lines(done.stdout)] == [("a", "你好")]


def start(arguments):
    # A test runner started in the background ignores SIGINT, and its children would too.
    return subprocess.Popen(
        [*CLI, *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


@posix_only
def test_ctrl_c_leaves_no_child_behind(job, tmp_path):
    with start([*job(*["hang"] * 5), "--workers", "2"]) as process:
        eventually(lambda: len(started(tmp_path)) == 2)
        process.send_signal(signal.SIGINT)
        _, stderr = process.communicate(timeout=PATIENCE)
    assert process.returncode == 1
    assert "Traceback" not in stderr
    assert len(started(tmp_path)) == 2
    eventually(lambda: not any(map(is_running, started(tmp_path))))


@posix_only
def test_sigterm_finishes_what_runs_and_starts_no_more(job, tmp_path):
    with start([*job(*["hang"] * 5), "--workers", "2"]) as process:
        eventually(lambda: len(started(tmp_path)) == 2)
        process.terminate()
        while "finishing" not in (line := process.stderr.readline()):
            assert line
        (tmp_path / "go").touch()
        stdout, stderr = process.communicate(timeout=PATIENCE)
    assert [line["status"] for line in lines(stdout)] == ["done", "done"]
    assert process.returncode == 1
    assert "3 not finished" in stderr


@posix_only
def test_on_a_durable_queue_a_second_run_does_only_what_is_left(job, tmp_path):
    arguments = [*job(1, 2, "hang", 4), "--workers", "1", "--retries", "0", "--queue", f"sqlite:///{tmp_path}/q.db"]
    with start(arguments) as process:
        eventually(lambda: len(started(tmp_path)) == 3)
        process.send_signal(signal.SIGINT)
        process.communicate(timeout=PATIENCE)
    (tmp_path / "go").touch()
    done = run_cli(*arguments)
    assert done.returncode == 0
    assert sorted((line["result"], line["attempts"]) for line in lines(done.stdout)) == [
        (result, 1) for result in ("1", "2", "4", "hang")
    ]
    assert len(started(tmp_path)) == 5


def test_a_shared_queue_is_briefed_only_when_asked_and_its_agents_may_be_elsewhere(job, tmp_path, hermes_home):
    StateDb(hermes_home).chat("a", "I like Porto", "ok")
    url = f"sqlite:///{tmp_path}/q.db"
    assert "no agent for the type 't'" in run_cli(*job(1)[:2], "--queue", url).stderr
    with Dispatcher(url) as d:
        d.worker("t", lambda task: task.context)
        unasked = run_cli(*job(1)[:2], "--queue", url)
        asked = run_cli(*job(2)[:2], "--queue", url, "--from", hermes_home)
    assert (lines(unasked.stdout)[0]["result"], "--from" in unasked.stderr) == ("", True)
    assert "Porto" in lines(asked.stdout)[0]["result"]


def test_an_id_that_the_queue_knows_as_another_task_is_refused_before_anything_runs(job, tmp_path):
    url = f"sqlite:///{tmp_path}/q.db"
    with Dispatcher(url) as d:
        d.submit("t", 1, id="a")
    done = run_cli("dispatch", "-", *job()[2:], "--queue", url, stdin='{"type": "t"}\n{"type": "t", "id": "a"}')
    assert (done.returncode, started(tmp_path)) == (2, [])
    assert "stdin, line 2: in the queue, the id 'a'" in done.stderr


@posix_only
def test_a_terminal_shows_a_progress_bar(job):
    import pty

    ours, theirs = pty.openpty()
    env = {**os.environ, "TERM": "xterm", "COLUMNS": "100"}
    done = subprocess.run([*CLI, *job(1, 2)], stdout=subprocess.PIPE, stderr=theirs, env=env, timeout=PATIENCE)
    shown = os.read(ours, 1 << 16)
    os.close(ours)
    os.close(theirs)
    assert b"0/2" in shown
    assert len(lines(done.stdout)) == 2
