"""The tables of messages, and the SQL that reads them within a scope."""

import math
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, TypeVar

from hermes_synapse.memory.messages.model import Scope, StoredMessage

T = TypeVar("T")

MOST_PARAMETERS = 900
"""SQLite before 3.32 takes 999 in a statement, and a few are needed for a scope."""

# What many messages have in common is kept once, which makes them quick to write and lets a scope be found without
# reading them: a thread is a session's messages in their order, and a voice is who speaks in which chat.
_TABLES = (
    """CREATE TABLE threads (
        thread INTEGER PRIMARY KEY, session TEXT NOT NULL, agent TEXT NOT NULL, chat TEXT NOT NULL,
        UNIQUE (session, agent, chat))""",
    """CREATE TABLE voices (
        voice INTEGER PRIMARY KEY, peer TEXT NOT NULL, agent TEXT NOT NULL, chat TEXT NOT NULL, role TEXT NOT NULL,
        speaker TEXT NOT NULL, in_group INTEGER NOT NULL, automated INTEGER NOT NULL, certain INTEGER NOT NULL,
        messages INTEGER NOT NULL DEFAULT 0,
        UNIQUE (peer, agent, chat, role, speaker, in_group, automated, certain))""",
    # `id` has no type, so that a number stays a number. The text is last, so that the rest is read without it.
    """CREATE TABLE messages (
        row INTEGER PRIMARY KEY, id NOT NULL, thread INTEGER NOT NULL, position INTEGER NOT NULL,
        voice INTEGER NOT NULL, time REAL NOT NULL, text TEXT NOT NULL)""",
    "CREATE UNIQUE INDEX messages_by_id ON messages (id, thread)",
    "CREATE INDEX messages_by_thread ON messages (thread, position)",
    "CREATE INDEX messages_by_voice ON messages (voice, time)",
    "CREATE TABLE message_counter (last_row INTEGER NOT NULL)",
    "INSERT INTO message_counter VALUES (0)",
    "CREATE VIRTUAL TABLE message_terms USING fts5(terms, content='', tokenize='ascii', detail=none, columnsize=0)",
    # A larger buffer means fewer segments, which are quicker both to write and to search.
    "INSERT INTO message_terms (message_terms, rank) VALUES ('hashsize', 8388608)",
    "CREATE TABLE message_vectors (row INTEGER PRIMARY KEY, vector BLOB NOT NULL)",
    """CREATE TABLE message_tombstones (
        agent TEXT NOT NULL, chat TEXT NOT NULL, session TEXT NOT NULL, id NOT NULL, time REAL NOT NULL,
        checksum INTEGER NOT NULL, PRIMARY KEY (agent, chat, session, id)) WITHOUT ROWID""",
    "CREATE INDEX message_tombstones_by_time ON message_tombstones (agent, chat, time, checksum)",
)

# CROSS JOIN keeps SQLite from choosing another order.
SELECT_MESSAGES = """
    SELECT row, id, text, time, session, role, speaker, voices.agent, peer, voices.chat, in_group, automated, certain
    FROM messages CROSS JOIN voices USING (voice) CROSS JOIN threads USING (thread)"""


def create_message_tables(connection: sqlite3.Connection) -> None:
    """A migration."""
    for statement in _TABLES:
        connection.execute(statement)


def as_messages(records: Iterable[Any]) -> list[StoredMessage]:
    """The results of `SELECT_MESSAGES`."""
    return [
        StoredMessage(row, id_, text, time, session, role, speaker or None, agent, peer, chat, *map(bool, flags))
        for row, id_, text, time, session, role, speaker, agent, peer, chat, *flags in records
    ]


def voice_condition(scope: Scope) -> tuple[str, list[object]]:
    """The part of `scope` that concerns the table `voices`, and its parameters."""
    if isinstance(scope.peers, str):
        raise TypeError("a scope takes a sequence of peers, not one peer")
    wanted = {"agent": scope.agent, "chat": scope.chat, "role": scope.role, "automated": scope.automated}
    conditions = {f"voices.{column} = ?": value for column, value in wanted.items() if value is not None}
    peers = "1" if scope.peers is None else f"voices.peer IN ({marks(len(scope.peers))})"
    return " AND ".join([peers, *conditions]), [*(scope.peers or ()), *conditions.values()]


def period_of(scope: Scope) -> tuple[float, float]:
    return -math.inf if scope.since is None else scope.since, math.inf if scope.until is None else scope.until


def within(scope: Scope) -> tuple[str, list[object]]:
    """A condition that checks rows of `SELECT_MESSAGES` which are found some other way."""
    condition, parameters = voice_condition(scope)
    return f"{condition} AND +time >= ? AND +time < ?", [*parameters, *period_of(scope)]


def indexed_rows(scope: Scope) -> tuple[str, list[object]]:
    """FROM and WHERE for the `row` and `time` of all messages in `scope`, read from an index alone."""
    condition, parameters = voice_condition(scope)
    return (
        f"""FROM messages INDEXED BY messages_by_voice
        WHERE voice IN (SELECT voice FROM voices WHERE {condition}) AND time >= ? AND time < ?""",
        [*parameters, *period_of(scope)],
    )


def last_row(connection: sqlite3.Connection) -> int:
    return int(connection.execute("SELECT last_row FROM message_counter").fetchone()[0])


def marks(count: int) -> str:
    return ",".join("?" * count)


def numbers(rows: Iterable[int]) -> str:
    """Whole numbers as an SQL list. Unlike parameters, they have no limit on their count."""
    return ",".join([f"{row:d}" for row in rows])


def pieces(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def insert_many(connection: sqlite3.Connection, insert: str, *columns: Sequence[object]) -> int:
    """Run `insert` with many rows to a statement, which is far quicker than `executemany`. Returns the rows added."""
    width = len(columns)
    values: list[object] = [None] * (width * len(columns[0]))
    for position, column in enumerate(columns):
        values[position::width] = column
    one = f"({marks(width)})"
    whole = len(values) - len(values) % (size := MOST_PARAMETERS // width * width)
    added = 0
    if whole:
        statement = f"{insert} VALUES {','.join([one] * (size // width))}"
        added = connection.executemany(statement, pieces(values[:whole], size)).rowcount
    return added + connection.executemany(f"{insert} VALUES {one}", pieces(values[whole:], width)).rowcount
