"""Helpers for tests of tasks."""

import subprocess
import sys
import threading
import time
from pathlib import Path

from tests.support.platforms import SLOWDOWN

PATIENCE = 60 * SLOWDOWN
"""Seconds to wait for what should happen at once. Only a failing test waits so long."""


def eventually(condition):
    """Wait until `condition()` is true, and return its value."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)
    return value


def results(handles):
    return [handle.result(PATIENCE) for handle in handles]


def echo(task):
    return task.payload


def broken(task):
    raise RuntimeError(f"attempt {task.attempt} broke")


class Held:
    """A worker that returns its payload once it is let go, or its task is cancelled."""

    def __init__(self):
        self.tasks = []
        self.let_go = threading.Event()

    def __call__(self, task):
        self.tasks.append(task)
        while not (self.let_go.wait(0.005) or task.cancelled):
            pass
        return task.payload

    def started(self, count=1):
        eventually(lambda: len(self.tasks) >= count)
        return self.tasks[count - 1]


class Overlap:
    """A worker that notes the most tasks that it ever ran at once."""

    def __init__(self, seconds=0.02):
        self.most = self._now = 0
        self._seconds, self._lock = seconds, threading.Lock()

    def __call__(self, task):
        with self._lock:
            self._now += 1
            self.most = max(self.most, self._now)
        time.sleep(self._seconds)
        with self._lock:
            self._now -= 1


def is_running(pid):
    """Whether a process lives. A zombie that no one has reaped yet does not count."""

    if sys.platform == "linux":
        try:
            return Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()[0] != b"Z"
        except OSError:
            return False
    if sys.platform == "win32":
        import _winapi

        try:
            process = _winapi.OpenProcess(_winapi.SYNCHRONIZE, False, pid)
        except OSError:
            return False
        ended = _winapi.WaitForSingleObject(process, 0) == _winapi.WAIT_OBJECT_0
        _winapi.CloseHandle(process)
        return not ended
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True).stdout.strip()
    return bool(state) and not state.startswith(b"Z")


def fake_token():
    """Looks like a GitHub token."""
    return "ghp" + "_" + "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6"
