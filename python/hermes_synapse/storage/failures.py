"""Turns SQLite's failures into errors that name the file, the cause and the way out."""

import sqlite3

from hermes_synapse.errors import StorageError

_DAMAGED = "is damaged, or is not a database. Restore a backup, or move it away to start afresh"

# By message, because Python 3.10 does not expose SQLite's result codes.
_CAUSES = {
    "database or disk is full": "cannot grow: the disk is full. Nothing was changed",
    "disk I/O error": "cannot be read or written: the disk is full, over its quota or failing",
    "malformed": _DAMAGED,
    "not a database": _DAMAGED,
    "corrupt": _DAMAGED,
    "unsupported file format": _DAMAGED,
    "vtable constructor failed": _DAMAGED,
    "invalid fts5 file format": _DAMAGED,
    "Could not decode to UTF-8": _DAMAGED,
    "readonly database": "cannot be written: check the permissions of the file and its folder",
    "unable to open database file": "cannot be opened: check that it is a file, and its permissions",
    "locking protocol": "is on a file system whose locks do not work; keep it on a local disk",
    "no such module: fts5": "needs FTS5, which this Python's SQLite was built without",
}


def is_busy(error: sqlite3.Error) -> bool:
    """Whether the statement only has to wait for another connection."""
    return "database is locked" in str(error)


def explain(error: BaseException, name: str) -> StorageError | None:
    """The `StorageError` for a failure of the file `name`, or None if `error` is a fault of the calling code."""
    if not isinstance(error, sqlite3.DatabaseError) or isinstance(error, sqlite3.IntegrityError):
        return None
    message = str(error)
    return next((StorageError(f"{name} {cause}") for sign, cause in _CAUSES.items() if sign in message), None)
