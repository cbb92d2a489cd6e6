"""A lock between processes, which the system releases when its holder dies."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from hermes_synapse.errors import StorageError


class LockBusyError(StorageError):
    """Another holder kept the lock for the whole of the timeout."""


@contextmanager
def file_lock(path: Path, timeout: float = 60.0) -> Iterator[None]:
    """Hold `path`, an empty file that is made if need be. Threads of one process exclude each other too."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    except OSError as error:
        raise StorageError(f"cannot write {path}: {error.strerror}") from error
    try:
        deadline = time.monotonic() + timeout
        while not _take(descriptor, path):
            if time.monotonic() >= deadline:
                raise LockBusyError(f"another process holds {path}")
            time.sleep(0.005)
        try:
            yield
        finally:
            _release(descriptor)
    finally:
        os.close(descriptor)


if sys.platform == "win32":
    import msvcrt

    def _take(descriptor: int, _path: Path) -> bool:
        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        except OSError:  # C runtimes differ in the errno of a busy lock.
            return False
        return True

    def _release(descriptor: int) -> None:
        # Closing the file would do it too, but Windows does not promise when.
        with suppress(OSError):
            msvcrt.locking(descriptor, msvcrt.LK_UNLCK, 1)

else:
    import fcntl

    def _take(descriptor: int, path: Path) -> bool:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            return False
        except OSError as error:  # Some network file systems have no locks.
            raise StorageError(f"cannot lock {path}: {error.strerror}") from error
        return True

    def _release(_descriptor: int) -> None:
        """Closing the file does it. Unlocking in a forked child would take the lock from the parent."""
