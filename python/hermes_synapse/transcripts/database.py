"""Reading a host's SQLite database without disturbing the host.

Only `sqlite3` may touch the file. Any other open and close in the host's process cancels the host's locks.
"""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any

from hermes_synapse.errors import InputError, StorageError

_BUSY_SECONDS = 15.0  # as long as Hermes Agent's own writers keep trying
_BATCH = 128  # rows; so few are freed before the garbage collector looks at them


class Snapshot:
    """A database as it was at one moment, whatever the host writes meanwhile."""

    def __init__(self, connection: sqlite3.Connection, path: Path) -> None:
        self._connection, self._path = connection, path

    def rows(self, query: str, parameters: Sequence[object] = ()) -> list[Any]:
        return list(self.stream(query, parameters))

    def stream(self, query: str, parameters: Sequence[object] = ()) -> Iterator[Any]:
        """`rows` without holding them all at once."""
        return chain.from_iterable(self._batches(query, parameters))

    def _batches(self, query: str, parameters: Sequence[object]) -> Iterator[Iterable[Any]]:
        delivered = 0
        with _explained(self._path):
            try:
                cursor = self._connection.execute(query, parameters)
                while batch := cursor.fetchmany(_BATCH):
                    delivered += len(batch)
                    yield batch
            except sqlite3.OperationalError as error:
                if "decode" not in str(error):
                    raise
                # One message with bad bytes must not hide the rest. This is slower, so it is not the first attempt.
                self._connection.text_factory = lambda data: data.decode(errors="replace")
                rest = islice(self._connection.execute(query, parameters), delivered, None)
                while batch := list(islice(rest, _BATCH)):
                    yield batch

    def columns(self, table: str) -> set[str]:
        """The names of the columns of `table`; none if there is no such table."""
        return {name.lower() for (name,) in self.rows("SELECT name FROM pragma_table_info(?)", [table])}

    def column_list(self, table: str, *names: str) -> str:
        """`names` for a SELECT, with NULL in place of those that this version of the table lacks."""
        present = self.columns(table)
        return ", ".join(name if name in present else "NULL" for name in names)


@contextmanager
def snapshot(path: Path) -> Iterator[Snapshot]:
    with _explained(path):
        connection = _connect(path)
    with closing(connection):
        yield Snapshot(connection, path)


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError:  # SQLite's message quotes the damaged bytes of the schema.
        raise StorageError(f"cannot read {path}: its schema is damaged") from None
    except sqlite3.Error as error:
        if "not a database" in str(error):
            raise InputError(f"{path} is not an SQLite database") from None
        raise StorageError(f"cannot read {path}: {error}") from error


def _connect(path: Path) -> sqlite3.Connection:
    path = path.resolve()
    try:
        return _begin(path, "")
    except sqlite3.OperationalError as error:
        # In WAL mode even a reader creates the -shm file, which a read-only folder forbids. While that file is missing
        # nobody has the database open, so it can be read without locks.
        if Path(f"{path}-shm").exists() or not any(cause in str(error) for cause in ("unable to open", "readonly")):
            raise
    if not Path(f"{path}-wal").exists():
        return _begin(path, "&immutable=1")
    # `immutable` would ignore the messages in the log. In exclusive mode SQLite indexes the log in memory instead.
    return _begin(path, "&vfs=win32-none" if path.drive else "&vfs=unix-none", "EXCLUSIVE")


def _begin(path: Path, options: str, locking: str = "NORMAL") -> sqlite3.Connection:
    uri = path.as_uri()
    if not uri.startswith("file:///"):  # SQLite takes a network share as a path, not as the URI's host
        uri = uri.replace("file://", "file:////", 1)
    connection = sqlite3.connect(f"{uri}?mode=ro{options}", uri=True, timeout=_BUSY_SECONDS, isolation_level=None)
    try:
        connection.execute(f"PRAGMA locking_mode = {locking}")
        connection.execute("BEGIN")
        connection.execute("SELECT count(*) FROM sqlite_master").fetchall()
    except BaseException:
        connection.close()
        raise
    return connection
