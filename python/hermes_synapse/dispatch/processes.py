"""Running a program so that it, and all that it started, can be ended."""

import atexit
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

_STDERR_KEPT = 128 * 1024
"""Bytes from each end. That is far more than an error shows, so a secret cut in two here is never shown."""
_GRACE = 1.0

_live: set["Process"] = set()


class Process:
    """A child with its input fed and its output gathered, in bounded memory."""

    def __init__(self, words: Sequence[str], env: Mapping[str, str], stdin: bytes, stdout_limit: int) -> None:
        self.stdout, self.stderr = bytearray(), bytearray()
        self.overflowed = False
        self._limit = stdout_limit
        pipe = subprocess.PIPE
        # A group of its own can be killed as one, and leaves Ctrl-C for us to act on.
        flags = 0
        if sys.platform == "win32":
            flags = subprocess.CREATE_NEW_PROCESS_GROUP
        self._child = child = subprocess.Popen(
            words, bufsize=0, stdin=pipe, stdout=pipe, stderr=pipe, env=env, start_new_session=True, creationflags=flags
        )
        _live.add(self)
        _in_thread(_feed, child.stdin, stdin)
        self._readers = [
            _in_thread(_read, child.stdout, self._keep_stdout),
            _in_thread(_read, child.stderr, self._keep_stderr),
        ]

    def wait(self) -> int:
        status = self._child.wait()
        for reader in self._readers:
            reader.join(_GRACE)
            if reader.is_alive():  # Something that the program left behind still holds the pipe.
                self.kill()
                reader.join(_GRACE)
        _live.discard(self)
        return status

    def kill(self) -> None:
        """End the whole tree."""
        if self not in _live:
            return
        pid = self._child.pid
        if sys.platform == "win32":
            taskkill = Path(os.environ.get("SYSTEMROOT", r"C:\Windows"), "System32", "taskkill.exe")
            with suppress(OSError):
                subprocess.run([taskkill, "/T", "/F", "/PID", str(pid)], capture_output=True, check=False)
            self._child.kill()
            return
        # Stopped first, so that none can fork or be orphaned while those that left the group are looked for.
        _signal(-pid, signal.SIGSTOP)
        strays = _descendants(pid) if self._child.returncode is None else []
        for target in (-pid, *strays, *(-stray for stray in strays)):
            _signal(target, signal.SIGKILL)

    def _keep_stdout(self, data: bytes) -> None:
        if len(self.stdout) + len(data) <= self._limit:
            self.stdout += data
        elif not self.overflowed:
            self.overflowed = True
            self.kill()

    def _keep_stderr(self, data: bytes) -> None:
        self.stderr += data
        if len(self.stderr) > 2 * _STDERR_KEPT:
            del self.stderr[_STDERR_KEPT:-_STDERR_KEPT]


def _in_thread(function: Callable[..., None], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=function, args=arguments, name="synapse-pipe", daemon=True)
    thread.start()
    return thread


def _feed(pipe: IO[bytes], data: bytes) -> None:
    rest = memoryview(data)
    with suppress(OSError), pipe:  # A program is free not to read its input.
        while rest:
            rest = rest[pipe.write(rest) :]


def _read(pipe: IO[bytes], keep: Callable[[bytes], None]) -> None:
    with pipe:
        while data := pipe.read(65536):
            keep(data)


def _signal(target: int, number: int) -> None:
    with suppress(OSError):  # It has ended already.
        os.kill(target, number)


def _descendants(root: int) -> list[int]:
    children: dict[int, list[int]] = {}
    for pid, parent in _parents():
        children.setdefault(parent, []).append(pid)
    found = children.pop(root, [])
    for pid in found:
        found.extend(children.pop(pid, ()))
    return found


def _parents() -> list[tuple[int, int]]:
    """Each process of the system, with its parent."""
    pairs = []
    if sys.platform == "linux":
        for folder in Path("/proc").glob("[0-9]*"):
            with suppress(OSError, IndexError):
                pairs.append((int(folder.name), int((folder / "stat").read_bytes().rpartition(b")")[2].split()[1])))
    else:
        with suppress(OSError):
            listing = subprocess.run(["ps", "-A", "-o", "pid=", "-o", "ppid="], capture_output=True, check=False)
            pairs = [(int(pid), int(parent)) for pid, parent in map(bytes.split, listing.stdout.splitlines())]
    return pairs


@atexit.register
def _kill_all() -> None:
    for process in list(_live):
        process.kill()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_live.clear)
