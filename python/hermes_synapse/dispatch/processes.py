"""Running a program with its input fed and its output gathered, in bounded memory."""

import atexit
import os
import subprocess
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import IO

from hermes_synapse.dispatch.process_tree import ProcessTree

_STDERR_KEPT = 128 * 1024
"""Bytes from each end. That is far more than an error shows, so a secret cut in two here is never shown."""
_GRACE = 1.0

_live: set["Process"] = set()


class Process:
    """One run. If it has not ended when we exit, it is killed."""

    def __init__(self, words: Sequence[str], env: Mapping[str, str], stdin: bytes, stdout_limit: int) -> None:
        self.stdout, self.stderr = bytearray(), bytearray()
        self.overflowed = False
        self._limit = stdout_limit
        pipe = subprocess.PIPE
        self._tree = ProcessTree(words, bufsize=0, stdin=pipe, stdout=pipe, stderr=pipe, env=env)
        child = self._tree.root
        _live.add(self)
        _in_thread(_feed, child.stdin, stdin)
        self._readers = [
            _in_thread(_read, child.stdout, self._keep_stdout),
            _in_thread(_read, child.stderr, self._keep_stderr),
        ]

    def wait(self) -> int:
        status = self._tree.root.wait()
        for reader in self._readers:
            reader.join(_GRACE)
            if reader.is_alive():  # Something that the program left behind still holds the pipe.
                self.kill()
                reader.join(_GRACE)
        _live.discard(self)
        self._tree.release()
        return status

    def kill(self) -> None:
        """End the whole tree."""
        if self in _live:
            self._tree.kill()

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


@atexit.register
def _kill_all() -> None:
    for process in list(_live):
        process.kill()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_live.clear)
