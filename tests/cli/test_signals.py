"""Signals are raised inside the process here, as Windows does for Ctrl-C and Ctrl-Break, so these run everywhere."""

import json
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

from hermes_synapse.cli.signals import STOP
from tests.support.tasks import PATIENCE, eventually, is_running

DISPATCH = """
import _thread, glob, os, signal, threading, time
from hermes_synapse.cli.main import main
def obey():
    while True:
        for file in glob.glob("*.signal"):
            os.remove(file)
            _thread.interrupt_main(int(file.split(".")[0]))
        time.sleep(0.02)
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Thread(target=obey, daemon=True).start()
main()
"""
AGENT = """
import os, time
open(f"{os.getpid()}.pid", "w").close()
while not os.path.exists("go"):
    time.sleep(0.02)
"""


def agents(folder):
    return [int(file.stem) for file in folder.glob("*.pid")]


@contextmanager
def dispatching(folder):
    """Yields once the first of three tasks is running."""
    (folder / "agent.py").write_text(AGENT, encoding="utf-8")
    (folder / "tasks.jsonl").write_text('{"type": "t"}\n' * 3, encoding="utf-8")
    arguments = ["dispatch", "tasks.jsonl", "--no-brief", "--workers=1", f'--agent=t="{sys.executable}" agent.py']
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", DISPATCH, *arguments], cwd=folder, **pipes) as process:
        try:
            eventually(lambda: agents(folder))
            yield process
        finally:
            (folder / "go").touch()


def send(folder, number):
    (folder / "draft").touch()
    (folder / "draft").rename(folder / f"{number:d}.signal")


def test_ctrl_c_kills_the_commands(tmp_path):
    with dispatching(tmp_path) as process:
        send(tmp_path, signal.SIGINT)
        _, stderr = process.communicate(timeout=PATIENCE)
        eventually(lambda: not any(map(is_running, agents(tmp_path))))
    assert (process.returncode, b"Traceback" in stderr) == (1, False)


def test_a_request_to_stop_lets_the_running_task_finish(tmp_path):
    with dispatching(tmp_path) as process:
        send(tmp_path, STOP)
        assert any(b"finishing" in line for line in process.stderr)
        (tmp_path / "go").touch()
        stdout, _ = process.communicate(timeout=PATIENCE)
    assert [json.loads(line)["status"] for line in stdout.splitlines()] == ["done"]


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows ends a process's children with it")
def test_a_killed_dispatcher_takes_its_commands_along(tmp_path):
    with dispatching(tmp_path) as process:
        process.kill()
        eventually(lambda: not any(map(is_running, agents(tmp_path))))
