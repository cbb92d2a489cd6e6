"""The tables of `skills.db`."""

import sqlite3

from hermes_synapse.storage import Format

_TABLES = (
    # The totals are kept as runs arrive, so that nothing ever reads all the runs of a task.
    """CREATE TABLE tasks (
        task INTEGER PRIMARY KEY,
        type TEXT NOT NULL UNIQUE,
        runs INTEGER NOT NULL DEFAULT 0,
        successes INTEGER NOT NULL DEFAULT 0,
        timed INTEGER NOT NULL DEFAULT 0,       -- successes whose duration is known
        seconds REAL NOT NULL DEFAULT 0,        -- their sum
        uses INTEGER NOT NULL DEFAULT 0,
        updated_at REAL NOT NULL DEFAULT 0,
        version INTEGER NOT NULL DEFAULT 0,     -- the current one; 0 while there is no card
        reviewed INTEGER NOT NULL DEFAULT 0,    -- `runs` when the steps were last compared with the runs
        rewrites INTEGER NOT NULL DEFAULT 0,
        aside_after INTEGER NOT NULL DEFAULT 0, -- a rollback sets aside the runs with rows in this range
        aside_until INTEGER NOT NULL DEFAULT 0,
        inherited TEXT                          -- JSON: the original skill's card
    )""",
    """CREATE TABLE runs (
        row INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT NOT NULL UNIQUE,
        task INTEGER NOT NULL,
        success INTEGER NOT NULL,
        time REAL NOT NULL,
        seconds REAL,
        error TEXT,
        steps TEXT NOT NULL,                    -- JSON: [name, started_at, seconds, success, error] for each
        goal TEXT NOT NULL,
        data TEXT NOT NULL                      -- JSON: [inputs, result] of the run, and then of each step
    )""",
    "CREATE INDEX runs_by_outcome ON runs (task, success)",
    """CREATE TABLE versions (
        task INTEGER NOT NULL,
        number INTEGER NOT NULL,
        source TEXT NOT NULL,
        time REAL NOT NULL,
        steps TEXT NOT NULL,                    -- JSON
        runs INTEGER NOT NULL,
        instructions TEXT,
        last_run INTEGER NOT NULL,              -- the latest row of `runs` when it was written
        PRIMARY KEY (task, number)
    )""",
    # The wordings by which a card is found: its type, and some goals of its runs.
    "CREATE TABLE goals (row INTEGER PRIMARY KEY, task INTEGER NOT NULL, text TEXT NOT NULL, UNIQUE (task, text))",
    "CREATE VIRTUAL TABLE goal_terms USING fts5 (terms, tokenize = 'ascii')",
    # How far each host's transcripts have been read.
    """CREATE TABLE sessions (
        source TEXT,
        session TEXT,
        revision TEXT NOT NULL,
        requests TEXT NOT NULL,                 -- JSON: the ids of its requests that were recorded as runs
        PRIMARY KEY (source, session)
    )""",
)


def _create(connection: sqlite3.Connection) -> None:
    for statement in _TABLES:
        connection.execute(statement)


FORMAT = Format("skills store", application_id=int.from_bytes(b"HSSK", "big"), migrations=[_create])
