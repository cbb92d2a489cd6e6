"""Running a program with its input fed and its output gathered, in bounded memory."""

import atexit
import os
import select
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import IO

from hermes_synapse.dispatch.process_tree import ProcessTree

_STDERR_KEPT = 128 * 1024
"""Bytes from each end. That is far more than an error shows, so a secret cut in two here is never shown."""
_GRACE = 1.0
_LOOK_MILLISECONDS = 100

_live: set["Process"] = set()


class Process:
    """One run. If it has not ended when we exit, it is killed."""

    def __init__(self, words: Sequence[str], env: Mapping[str, str], stdin: bytes, stdout_limit: int) -> None:
        self.stdout, self.stderr = bytearray(), bytearray()
        self.overflowed = False
        self._limit = stdout_limit
        pipe = subprocess.PIPE
        self._tree = ProcessTree(words, bufsize=0, stdin=pipe, stdout=pipe, stderr=pipe, env=env)
        self._stdin = stdin
        _live.add(self)

    def wait(self) -> int:
        """Feed it and read it until it has ended, and return its status."""
        self._tend()
        status = self._tree.root.wait()
        _live.discard(self)
        self._tree.release()
        return status

    if sys.platform == "win32":  # Pipes cannot be polled there.

        def _tend(self) -> None:
            child = self._tree.root
            _in_thread(_feed, child.stdin, self._stdin)
            readers = [
                _in_thread(_read, child.stdout, self._keep_stdout),
                _in_thread(_read, child.stderr, self._keep_stderr),
            ]
            child.wait()
            for reader in readers:
                reader.join(_GRACE)
                if reader.is_alive():  # Something that the program left behind still holds the pipe.
                    self.kill()
                    reader.join(_GRACE)

    else:

        def _tend(self) -> None:
            """On this thread: starting three others would cost as much as starting the program."""
            child = self._tree.root
            assert child.stdin and child.stdout and child.stderr
            with child.stdin, child.stdout, child.stderr:
                keepers = {child.stdout.fileno(): self._keep_stdout, child.stderr.fileno(): self._keep_stderr}
                pipes, rest, ended_at = select.poll(), memoryview(self._stdin), 0.0
                for pipe in keepers:
                    pipes.register(pipe, select.POLLIN)
                os.set_blocking(child.stdin.fileno(), False)
                pipes.register(child.stdin, select.POLLOUT)
                while keepers or not (child.stdin.closed or ended_at):
                    for pipe, _ in pipes.poll(_LOOK_MILLISECONDS):
                        if pipe not in keepers:
                            if not (rest := _offer(child.stdin, rest)):
                                pipes.unregister(pipe)
                                child.stdin.close()
                        elif data := os.read(pipe, 65536):
                            keepers[pipe](data)
                        else:
                            pipes.unregister(pipe)
                            del keepers[pipe]
                    if not ended_at:
                        ended_at = 0.0 if child.poll() is None else time.monotonic()
                    elif keepers and (late := time.monotonic() - ended_at) > _GRACE:
                        self.kill()  # Something that the program left behind still holds a pipe.
                        if late > 2 * _GRACE:
                            return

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


def _offer(pipe: IO[bytes], data: memoryview) -> memoryview:
    """What is left of `data` after a write that does not wait."""
    try:
        return data[pipe.write(data) or 0 :]
    except OSError:  # A program is free not to read its input.
        return data[:0]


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
