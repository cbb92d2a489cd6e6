"""Opening connections, lending them to threads, and waiting for locks."""

import os
import sqlite3
import sys
import threading
import time
import weakref
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from hermes_synapse.errors import StorageError
from hermes_synapse.storage.failures import is_busy

CACHE_KIB = 16 << 10

# SQLite's own wait backs off until a waiter starves, and is deaf to Ctrl-C. So it is kept short, and repeated.
_BUSY_SECONDS = 0.02
_IDLE_CONNECTIONS = 4
_WAL_BYTES_KEPT = 16 << 20

_pools: "weakref.WeakSet[Pool]" = weakref.WeakSet()
_creating = threading.Lock()


def create_private(path: Path) -> bool:
    """Create `path` empty with mode 0600, which SQLite passes on to its WAL. False if it exists: it is not opened."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Closing a descriptor drops the process's locks on the file, so no other thread may connect meanwhile.
        with _creating, suppress(FileExistsError):
            os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
            return True
    except OSError as error:
        raise StorageError(f"cannot create {path}: {error.strerror}") from error
    return False


def connect(path: Path | None, options: str = "mode=rw") -> sqlite3.Connection:
    """A connection without implicit transactions, to a file that exists or to a new database in memory."""
    address = ":memory:" if path is None else f"file:{quote(os.fsencode(path), safe='')}?{options}"
    return sqlite3.connect(
        address, uri=True, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False, cached_statements=256
    )


class Pool:
    """The connections to one database. Each is lent for one transaction, so none belongs to a thread."""

    def __init__(self, path: Path | None, synchronous: str, timeout: float, cache_kib: int = CACHE_KIB) -> None:
        self.name = "the store in memory" if path is None else str(path)
        self.write_lock = threading.RLock()
        """Writers of this process queue here, which is quicker and fairer than polling the file."""
        self._path = path
        self._synchronous = synchronous
        self._timeout = timeout
        self._cache_kib = cache_kib
        self._idle: list[sqlite3.Connection] = []
        self._closed = False
        if path is not None:
            with _creating:
                _pools.add(self)
        weakref.finalize(self, _close_all, self._idle).atexit = False

    def take(self) -> sqlite3.Connection:
        if self._closed:
            raise StorageError(f"{self.name} is closed")
        try:
            return self._idle.pop()
        except IndexError:
            return self._open()

    def give_back(self, connection: sqlite3.Connection) -> None:
        if len(self._idle) >= _IDLE_CONNECTIONS:
            connection.close()
            return
        self._idle.append(connection)
        if self._closed:
            _close_all(self._idle)

    def close(self) -> None:
        """Close the idle connections now, and the others as they come back."""
        self._closed = True
        _close_all(self._idle)

    def patiently(self, connection: sqlite3.Connection, statement: str) -> sqlite3.Cursor:
        """Run a statement that takes a lock, waiting for whoever holds it."""
        deadline = time.monotonic() + self._timeout
        while True:
            try:
                return connection.execute(statement)
            except UnicodeDecodeError:  # SQLite's message quotes the damaged bytes.
                raise sqlite3.DatabaseError("malformed database schema") from None
            except sqlite3.OperationalError as error:
                if not is_busy(error):
                    raise
            if time.monotonic() > deadline:
                raise StorageError(f"another program has held {self.name} for over {self._timeout:g} s")
            time.sleep(0.001)

    def _open(self) -> sqlite3.Connection:
        connection = connect(self._path)
        try:
            for setting in (
                f"synchronous = {self._synchronous}",
                f"journal_size_limit = {_WAL_BYTES_KEPT}",
                f"cache_size = -{self._cache_kib}",
                "secure_delete = ON",
                "foreign_keys = ON",
            ):
                self.patiently(connection, f"PRAGMA {setting}").fetchall()
        except BaseException:
            connection.close()
            raise
        return connection


def _close_all(connections: list[sqlite3.Connection]) -> None:
    with suppress(IndexError):
        while True:
            connections.pop().close()


def _before_fork() -> None:
    # A child that inherits a connection believes that it holds the parent's locks, even on connections of its own.
    _creating.acquire()
    for pool in _pools:
        _close_all(pool._idle)


def _in_child() -> None:
    for pool in _pools:
        pool.write_lock = threading.RLock()
    _creating.release()


if sys.platform != "win32":
    os.register_at_fork(before=_before_fork, after_in_parent=_creating.release, after_in_child=_in_child)
