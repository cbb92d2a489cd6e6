"""Starting a program so that it, and all that it starts, can be ended."""

import errno
import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

_SUSPENDED = 0x4  # CREATE_SUSPENDED
_LONGEST_WINDOWS_LINE = 32_766  # UTF-16 units


class ProcessTree:
    """`options` are those of `Popen`. The tree is a group of its own, which leaves Ctrl-C for us to act on."""

    def __init__(self, words: Sequence[str], *, creationflags: int = 0, **options: Any) -> None:
        self.root: subprocess.Popen[bytes]
        if sys.platform == "win32":
            from hermes_synapse.dispatch.windows_job import Job

            if len(subprocess.list2cmdline(words).encode("utf-16-le", "surrogatepass")) > 2 * _LONGEST_WINDOWS_LINE:
                raise OSError(errno.E2BIG, os.strerror(errno.E2BIG))
            creationflags |= subprocess.CREATE_NEW_PROCESS_GROUP | _SUSPENDED
            self.root = subprocess.Popen(words, creationflags=creationflags, **options)
            try:
                self._job = Job(self.root.pid)
            except BaseException:
                with self.root:
                    self.root.kill()
                raise
        else:
            self.root = subprocess.Popen(words, start_new_session=True, **options)

    def kill(self) -> None:
        if sys.platform == "win32":
            self._job.kill()
        else:
            pid = self.root.pid
            # Stopped first, so that none can fork or be orphaned while those that left the group are looked for.
            _signal(-pid, signal.SIGSTOP)
            strays = _descendants(pid) if self.root.returncode is None else []
            for target in (-pid, *strays, *(-stray for stray in strays)):
                _signal(target, signal.SIGKILL)

    def release(self) -> None:
        """For when the root has ended. What it left behind runs on."""
        if sys.platform == "win32":
            self._job.release()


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
