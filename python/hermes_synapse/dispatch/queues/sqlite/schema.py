"""The tables of `tasks.db`.

One index, on (`stage`, `lane`, `rank`), finds a task at every point of its life, so a commit touches few pages:

    stage      lane            rank
    READY      type + target   priority
    DELAYED    type + target   when it is due
    RUNNING    type            the end of its lease
    ENDED      empty           when it ended
    ERASED     empty           when it ended

Goals, payloads, contexts and results lie apart, in `vault`. When SQLite moves a row between pages it may leave a copy
that `secure_delete` does not know of. Rows of the vault are only appended and later emptied, and neither moves them.
"""

import sqlite3

from hermes_synapse._core.filing import DELAYED, ENDED, ERASED, READY, RUNNING, lane
from hermes_synapse.storage import Format

__all__ = ["DELAYED", "ENDED", "ERASED", "FORMAT", "READY", "RUNNING", "lane"]


def _create(connection: sqlite3.Connection) -> None:
    for statement in (
        """CREATE TABLE tasks (
            n INTEGER PRIMARY KEY,
            id TEXT NOT NULL UNIQUE,
            type TEXT NOT NULL,
            priority INTEGER NOT NULL,
            created REAL NOT NULL,
            batch TEXT,
            envelope BLOB,  -- NULL while it is in the vault, at envelope_at
            envelope_at INTEGER NOT NULL,
            state BLOB,  -- NULL while it is in the vault, at state_at
            state_at INTEGER NOT NULL DEFAULT 0,
            status TEXT NOT NULL,
            stage INTEGER NOT NULL,
            lane TEXT NOT NULL,
            rank REAL NOT NULL,
            expires REAL,  -- only while it waits
            position INTEGER NOT NULL DEFAULT 0  -- in its batch's log, once it is over
        )""",
        "CREATE INDEX stages ON tasks (stage, lane, rank)",
        "CREATE INDEX expiries ON tasks (expires) WHERE expires IS NOT NULL",
        "CREATE INDEX batches ON tasks (batch, position) WHERE batch IS NOT NULL",
        "CREATE TABLE vault (n INTEGER PRIMARY KEY, data BLOB)",
        "CREATE TABLE totals (unfinished INTEGER NOT NULL, position INTEGER NOT NULL)",
        "INSERT INTO totals VALUES (0, 0)",
        "CREATE TABLE gates (type TEXT PRIMARY KEY, gate BLOB NOT NULL) WITHOUT ROWID",
        "CREATE TABLE rosters (node TEXT PRIMARY KEY, until REAL NOT NULL, roster BLOB NOT NULL)",
    ):
        connection.execute(statement)


def _count_endings(connection: sqlite3.Connection) -> None:
    """Keep the number of ended tasks of each type, so that counting need not read them."""
    unfinished, position = connection.execute("SELECT unfinished, position FROM totals").fetchall()[0]
    connection.execute("DROP TABLE totals")
    connection.execute(
        """CREATE TABLE totals (
            type TEXT NOT NULL,  -- empty for the whole queue's 'unfinished' and 'position'
            what TEXT NOT NULL,  -- otherwise a status in which tasks end
            number INTEGER NOT NULL,
            PRIMARY KEY (type, what)
        ) WITHOUT ROWID"""
    )
    connection.execute("INSERT INTO totals VALUES ('', 'unfinished', ?), ('', 'position', ?)", (unfinished, position))
    connection.execute(
        f"INSERT INTO totals SELECT type, status, count(*) FROM tasks WHERE stage >= {ENDED} GROUP BY type, status"
    )


FORMAT = Format("task queue", application_id=int.from_bytes(b"HSyQ", "big"), migrations=[_create, _count_endings])
