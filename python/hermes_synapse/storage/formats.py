"""What kind of file a database is, and bringing it up to date."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from hermes_synapse.errors import StorageError
from hermes_synapse.storage.connections import connect, create_private

if TYPE_CHECKING:
    from hermes_synapse.storage.database import Database


@dataclass(frozen=True)
class Legacy:
    """How to take over an unversioned file of the original skill."""

    recognise: Callable[[sqlite3.Connection], bool]
    take_in: Callable[[sqlite3.Connection, "Database"], None]
    """Copies from the backup (read-only) into the new, empty tables, inside the transaction that made them."""


@dataclass(frozen=True)
class Format:
    """One kind of file. Its version is the number of its migrations."""

    name: str
    """For errors, such as "memory store"."""
    application_id: int
    """A positive 32-bit number of its own."""
    migrations: Sequence[Callable[[sqlite3.Connection], None]]
    """Only ever appended to. They run in one transaction, so they must not use `executescript`, which commits."""
    legacy: Legacy | None = None

    def version_of(self, connection: sqlite3.Connection, file: str) -> int | None:
        """The file's version: 0 if it is empty, None if it is the original skill's. Any other file is refused."""
        (application_id,) = connection.execute("PRAGMA application_id").fetchone()
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        if application_id == self.application_id and version > 0:
            return int(version)
        if application_id == version == 0:
            if connection.execute("SELECT 1 FROM sqlite_master").fetchone() is None:
                return 0
            if self.legacy is not None and self.legacy.recognise(connection):
                return None
        raise StorageError(f"{file} is not a {self.name} of hermes-synapse, and was left as it is")

    def refuse_newer(self, version: int, file: str) -> None:
        if version > len(self.migrations):
            raise StorageError(
                f"{file} has format {version}, which is newer than this hermes-synapse reads "
                f"({len(self.migrations)}): upgrade hermes-synapse. The file was left as it is"
            )

    def migrate(self, connection: sqlite3.Connection, version: int) -> None:
        connection.execute("CREATE TABLE IF NOT EXISTS index_versions (name TEXT PRIMARY KEY, version TEXT NOT NULL)")
        for migration in self.migrations[version:]:
            migration(connection)
        connection.execute(f"PRAGMA application_id = {self.application_id}")
        connection.execute(f"PRAGMA user_version = {len(self.migrations)}")


def make_private(path: Path) -> None:
    """Give mode 0600 to a file that someone else created, and to its WAL."""
    for suffix in ("", "-wal", "-shm"):
        with suppress(OSError):  # It is absent, or its file system has no modes.
            Path(f"{path}{suffix}").chmod(0o600)


@contextmanager
def backed_up(path: Path) -> Iterator[tuple[Path, sqlite3.Connection]]:
    """A new copy of the database beside it, and a read-only connection to that. A failure removes the copy."""
    names = (Path(f"{path}.original{f'-{number}' if number > 1 else ''}") for number in count(1))
    backup = next(name for name in names if create_private(name))
    try:
        with closing(connect(path)) as source, closing(connect(backup)) as target:
            source.backup(target)
        with closing(connect(backup, "immutable=1")) as original:
            yield backup, original
    except BaseException:
        with suppress(OSError):
            backup.unlink()
        raise


def drop_everything(connection: sqlite3.Connection) -> None:
    # Virtual tables have no root page. They go first, and take their own tables with them.
    listing = "SELECT type, name FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"
    for kind, name in connection.execute(f"{listing} ORDER BY rootpage").fetchall():
        quoted = name.replace('"', '""')
        connection.execute(f'DROP {kind} IF EXISTS "{quoted}"')
