"""One SQLite database, in a file or in memory, shared by any number of threads and processes."""

import logging
import os
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Literal

from hermes_synapse._base.files import StrPath, user_path
from hermes_synapse.errors import InputError, StorageError
from hermes_synapse.storage.connections import CACHE_KIB, Pool, create_private
from hermes_synapse.storage.failures import explain
from hermes_synapse.storage.formats import Format, backed_up, drop_everything, make_private

_log = logging.getLogger(__name__)

_READER_WAIT_SECONDS = 5.0
_RETRY_SECONDS = 1.0
_NO_FILE = ("", ":memory:")  # what SQLite takes for a database that is not kept
# A row of `index_versions` while the file awaits its rewrite, so that a crash or a full disk only postpones it.
_UNSCRUBBED = "unscrubbed"


class _Transaction(threading.local):
    """What the calling thread is in the middle of."""

    connection: sqlite3.Connection | None = None
    writing = False
    erased: set[Callable[[sqlite3.Connection], None]] | None = None


class Database:
    """Opens `path` (None: in memory), and creates or migrates it as `layout` says.

    At `synchronous="NORMAL"` a commit survives the death of the process; at "FULL", a power cut too. `timeout` is how
    long to wait for another process's transaction. A transaction belongs to its thread: never keep one open across
    a `yield` or an `await`, and never keep its connection or a cursor afterwards.
    """

    def __init__(
        self,
        path: StrPath | None,
        layout: Format,
        *,
        synchronous: Literal["NORMAL", "FULL"] = "NORMAL",
        timeout: float = 300.0,
        cache_kib: int = CACHE_KIB,
    ) -> None:
        if path is not None and not (isinstance(path, str | os.PathLike) and os.fspath(path) not in _NO_FILE):
            raise InputError(f"the {layout.name} needs the path of a file, or None to keep it in memory, not {path!r}")
        self.path = None if path is None else Path(os.path.realpath(user_path(path)))
        self.backup: Path | None = None
        """Where the original skill's file was copied, if this object migrated it."""
        self._layout = layout
        self._pool = Pool(self.path, synchronous, timeout, cache_kib)
        self._current = _Transaction()
        self._identified = False
        self._scrub_due: float | None = None
        try:
            self._prepare()
        except BaseException:
            self._pool.close()
            raise

    @contextmanager
    def read(self) -> Iterator[sqlite3.Connection]:
        """A consistent snapshot. Inside another transaction of this thread, it is that transaction."""
        current = self._current
        with self._connection(current.connection) as connection:
            # In memory there is one connection, and holding it is isolation enough.
            if current.connection is not None or self.path is None:
                with self._entered(connection, current.writing):
                    yield connection
                return
            try:
                self._begin(connection, "BEGIN")
                with self._entered(connection, False):
                    yield connection
            finally:
                connection.rollback()

    @contextmanager
    def write(self) -> Iterator[sqlite3.Connection]:
        """A transaction that commits unless it raises. A nested one commits with the outer, but can fail alone."""
        current = self._current
        if current.writing:
            with self._connection(current.connection) as connection, self._savepoint(connection):
                yield connection
            return
        with self._pool.write_lock, self._connection(current.connection if self.path is None else None) as connection:
            current.erased = None
            try:
                self._begin(connection, "BEGIN IMMEDIATE")
                with self._entered(connection, True):
                    yield connection
                self._commit(connection)
            except BaseException:
                connection.rollback()
                raise
        if current.erased is not None:
            self._scrub_after_erasing()
        elif self._scrub_due is not None and time.monotonic() > self._scrub_due:
            self._scrub(0.0)

    @property
    def in_transaction(self) -> bool:
        """Whether this thread is inside `read` or `write`."""
        return self._current.connection is not None

    def erase(self, *rewrites: Callable[[sqlite3.Connection], None]) -> None:
        """Make what this thread's write transaction deletes leave the disk, as it commits.

        Each of `rewrites` is called once, to write an FTS5 index afresh. Its `optimize` would not do: with recent
        versions of SQLite, the words of deleted rows can survive that.
        Then the file is rewritten and the WAL is emptied, so the cost grows with the file.
        That may renumber rowids that are not an INTEGER PRIMARY KEY.
        If a reader still sees the old rows, `erasure_pending` is true afterwards and a warning is logged.
        """
        with self.write():
            self._current.erased = {*(self._current.erased or ()), *rewrites}

    @property
    def erasure_pending(self) -> bool:
        """Whether erased bytes may still be on disk. Later writes, `close` and the next opening try again."""
        return self._scrub_due is not None

    def empty_wal(self, wait: float = 0.0) -> bool:
        """Drop old versions of rows from the WAL: the cheap part of `erase`. False if a reader outlasts `wait`."""
        deadline = time.monotonic() + wait
        with self._connection(self._current.connection if self.path is None else None) as connection:
            while connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                if time.monotonic() >= deadline:
                    return False
                time.sleep(0.005)
        return True

    def index_version(self, name: str) -> str | None:
        """What last built the index `name`."""
        with self.read() as connection:
            return _index_version(connection, name)

    def require_index(self, name: str, version: str, rebuild: Callable[[sqlite3.Connection], None]) -> None:
        """Call `rebuild`, in a write transaction, unless the index `name` was last built by `version`."""
        if self.index_version(name) == version:
            return
        with self.write() as connection:
            if self.index_version(name) != version:
                connection.execute("REPLACE INTO index_versions VALUES (?, ?)", (name, version))
                rebuild(connection)

    def close(self) -> None:
        """Wait for this process's writer, and close. Closing again does nothing."""
        with self._pool.write_lock:
            if self.erasure_pending:
                self._scrub(0.0)
            self._pool.close()

    def __enter__(self) -> "Database":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def _connection(self, held: sqlite3.Connection | None) -> Iterator[sqlite3.Connection]:
        """`held`, or else one from the pool, with SQLite's failures explained."""
        try:
            if held is not None:
                yield held
                return
            with self._pool.write_lock if self.path is None else nullcontext():
                connection = self._pool.take()
                try:
                    yield connection
                finally:
                    self._pool.give_back(connection)
        except sqlite3.Error as error:
            if explained := explain(error, self._pool.name):
                raise explained from error
            raise

    @contextmanager
    def _entered(self, connection: sqlite3.Connection, writing: bool) -> Iterator[None]:
        current = self._current
        outer = current.connection, current.writing
        current.connection, current.writing = connection, writing
        try:
            yield
        finally:
            current.connection, current.writing = outer

    @contextmanager
    def _savepoint(self, connection: sqlite3.Connection) -> Iterator[None]:
        self._require_transaction(connection)
        connection.execute("SAVEPOINT nested")
        try:
            yield
        except BaseException:
            if connection.in_transaction:
                connection.execute("ROLLBACK TO nested")
            raise
        finally:
            if connection.in_transaction:
                connection.execute("RELEASE nested")

    def _begin(self, connection: sqlite3.Connection, statement: str) -> None:
        self._pool.patiently(connection, statement)
        # This read fixes the snapshot, and notices a newer release that migrated the file while we had it open.
        (version,) = self._pool.patiently(connection, "PRAGMA user_version").fetchone()
        if self._identified:
            self._layout.refuse_newer(version, self._pool.name)

    def _commit(self, connection: sqlite3.Connection) -> None:
        self._require_transaction(connection)
        if self._current.erased is not None:
            for rewrite in self._current.erased:
                rewrite(connection)
            connection.execute("REPLACE INTO index_versions VALUES (?, hex(randomblob(8)))", (_UNSCRUBBED,))
        self._pool.patiently(connection, "COMMIT")

    def _require_transaction(self, connection: sqlite3.Connection) -> None:
        if not connection.in_transaction:  # SQLite rolls back by itself on a full disk.
            raise StorageError(f"a transaction on {self._pool.name} was rolled back by an earlier failure")

    def _scrub_after_erasing(self) -> None:
        if obstacle := self._scrub(_READER_WAIT_SECONDS):
            _log.warning("Erased text is gone from every result, but its bytes are still on disk: %s", obstacle)

    def _scrub(self, wait: float) -> str | None:
        """Rewrite the file without what was erased. Returns the obstacle, if there was one."""
        self._scrub_due = time.monotonic() + _RETRY_SECONDS
        blocked = f"a reader is using an older state of {self._pool.name}; they go with a write after it ends"
        try:
            if self.path is not None:
                with self._pool.write_lock, self._connection(None) as connection:
                    if not self.empty_wal(wait):
                        return blocked
                    mark = _index_version(connection, _UNSCRUBBED)
                    # secure_delete misses the copies that a row leaves behind when it moves between pages.
                    self._pool.patiently(connection, "VACUUM")
                    if not self.empty_wal(wait):
                        return blocked
                    self._begin(connection, "BEGIN IMMEDIATE")
                    with connection:
                        connection.execute(
                            "DELETE FROM index_versions WHERE (name, version) = (?, ?)", (_UNSCRUBBED, mark)
                        )
        except StorageError as error:
            return str(error)
        self._scrub_due = None
        return None

    def _version(self, connection: sqlite3.Connection) -> int | None:
        version = self._layout.version_of(connection, self._pool.name)
        self._layout.refuse_newer(version or 0, self._pool.name)
        return version

    def _prepare(self) -> None:
        if self.path is not None:
            create_private(self.path)
        with self.read() as connection:
            version = self._version(connection)
            unscrubbed = version and _index_version(connection, _UNSCRUBBED)
        self._identified = True
        if self.path is not None:
            if not version:
                make_private(self.path)
            with self._connection(None) as connection:
                self._pool.patiently(connection, "PRAGMA journal_mode = WAL").fetchall()
        if version != len(self._layout.migrations):
            self._upgrade()
        if unscrubbed:
            self._scrub(0.0)

    def _upgrade(self) -> None:
        with self.write() as connection:
            version = self._version(connection)  # Another process may have been quicker.
            if version is not None:
                self._layout.migrate(connection, version)
            elif self.path is not None and self._layout.legacy is not None:
                with backed_up(self.path) as (self.backup, original):
                    drop_everything(connection)
                    self._layout.migrate(connection, 0)
                    self._layout.legacy.take_in(original, self)
                self.erase()
        if self.backup is not None:
            _log.warning("Migrated %s. The original, which is not redacted, is kept as %s", self.path, self.backup)


def _index_version(connection: sqlite3.Connection, name: str) -> str | None:
    row = connection.execute("SELECT version FROM index_versions WHERE name = ?", (name,)).fetchone()
    return None if row is None else str(row[0])
