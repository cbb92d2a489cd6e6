"""What a provider has been sent, and is still owed. It holds no text: that is read from the store as it is sent.

Not every service can delete one message, or tell whether a write whose answer was lost arrived. All can delete a
thread. So a thread that lost a message here, or whose last write is in doubt, is deleted there and sent again under a
new id. Triggers note the loss, so a process that knows of no provider cannot miss it.
"""

import hashlib
import json
import sqlite3
import time
import uuid
from typing import NamedTuple

from hermes_synapse.storage import Database

THREAD_MESSAGES = 50

_PAGE = 1000
_REFUSAL_SECONDS = 3600.0

_DROP = """UPDATE provider_threads SET stale = 1 WHERE row IN (SELECT thread FROM provider_entries WHERE {0} = old.row);
    DELETE FROM provider_entries WHERE {0} = old.row;"""
_TABLES = (
    "CREATE TABLE provider_origin (namespace TEXT NOT NULL)",
    "INSERT INTO provider_origin VALUES (hex(randomblob(16)))",
    "CREATE TABLE provider_cursors (target TEXT PRIMARY KEY, message INTEGER NOT NULL, fact INTEGER NOT NULL)",
    """CREATE TABLE provider_threads (
        row INTEGER PRIMARY KEY, id TEXT NOT NULL, target TEXT NOT NULL, space TEXT NOT NULL, session TEXT NOT NULL,
        stale INTEGER NOT NULL DEFAULT 0, unsure INTEGER NOT NULL DEFAULT 0, refused REAL NOT NULL DEFAULT 0)""",
    "CREATE INDEX provider_threads_by_session ON provider_threads (target, space, session)",
    "CREATE INDEX provider_threads_to_delete ON provider_threads (target, space) WHERE stale OR unsure",
    """CREATE TABLE provider_entries (
        row INTEGER PRIMARY KEY, thread INTEGER NOT NULL, message INTEGER, fact INTEGER,
        sent INTEGER NOT NULL DEFAULT 0)""",
    "CREATE INDEX provider_entries_by_thread ON provider_entries (thread)",
    "CREATE INDEX provider_entries_by_message ON provider_entries (message) WHERE message IS NOT NULL",
    "CREATE INDEX provider_entries_by_fact ON provider_entries (fact) WHERE fact IS NOT NULL",
    "CREATE INDEX provider_entries_to_send ON provider_entries (thread) WHERE NOT sent",
    f"CREATE TRIGGER sent_message_deleted AFTER DELETE ON messages BEGIN {_DROP.format('message')} END",
    f"CREATE TRIGGER sent_fact_deleted AFTER DELETE ON facts BEGIN {_DROP.format('fact')} END",
    f"""CREATE TRIGGER sent_fact_closed AFTER UPDATE OF state ON facts WHEN new.state IN ('replaced', 'archived')
        BEGIN {_DROP.format("fact")} END""",
)

# People's own turns, and the facts that were given to `remember` and so are in no message.
_NEW = {
    "message": """SELECT row, voices.agent, peer, session
        FROM messages CROSS JOIN voices USING (voice) CROSS JOIN threads USING (thread)
        WHERE row > ? AND row <= ? AND role = 'user' AND certain AND NOT automated""",
    "fact": """SELECT row, agent, peer, '' FROM facts WHERE row > ? AND row <= ? AND state = 'current' AND remembered
        AND NOT EXISTS (SELECT 1 FROM fact_sources WHERE fact = facts.row AND message IS NOT NULL)""",
}
_UNSENT = """FROM provider_entries AS entries INDEXED BY provider_entries_to_send
    CROSS JOIN provider_threads AS threads ON threads.row = thread WHERE NOT sent AND target = ?"""


def create_provider_tables(connection: sqlite3.Connection) -> None:
    """A migration."""
    for statement in _TABLES:
        connection.execute(statement)


def digest(*names: str | None) -> str:
    return hashlib.sha256(json.dumps(names).encode()).hexdigest()[:32]


class Thread(NamedTuple):
    row: int
    space: str
    id: str


class Outbox:
    """That of one `target`: a provider at one address. Only the holder of the sending lock may change it."""

    def __init__(self, db: Database, target: str, namespace: str | None) -> None:
        self._db, self._target = db, target
        with db.read() as connection:
            self._namespace = namespace or connection.execute("SELECT namespace FROM provider_origin").fetchone()[0]

    def space(self, agent: str, peer: str) -> str:
        """A name that any service takes, and that does not tell it who the person is."""
        return f"hs-{digest(self._namespace, agent, peer)}"

    def revision(self) -> tuple[int, int, int]:
        """The last message, the last fact, and a count that rises with each removal."""
        query = """SELECT last_row, coalesce((SELECT seq FROM sqlite_sequence WHERE name = 'facts'), 0), removals
            FROM message_counter, fact_counters"""
        with self._db.read() as connection:
            message, fact, removals = connection.execute(query).fetchone()
        return message, fact, removals

    def take_in(self) -> bool:
        """Move the cursors one page on, and give what they pass a thread. False if they were at the end."""
        if self._cursors() == self.revision()[:2]:
            return False
        with self._db.write() as connection:
            starts = self._cursors()
            ends = [min(start + _PAGE, last) for start, last in zip(starts, self.revision(), strict=False)]
            for (kind, query), start, end in zip(_NEW.items(), starts, ends, strict=True):
                for row, agent, peer, session in connection.execute(f"{query} ORDER BY row", (start, end)).fetchall():
                    thread = self._open_thread(connection, self.space(agent, peer), digest(session))
                    connection.execute(f"INSERT INTO provider_entries (thread, {kind}) VALUES (?, ?)", (thread, row))
            connection.execute("REPLACE INTO provider_cursors VALUES (?, ?, ?)", (self._target, *ends))
        return True

    def next_to_delete(self) -> Thread | None:
        return self._thread("FROM provider_threads AS threads WHERE target = ? AND (stale OR unsure)")

    def deleted(self, thread: Thread) -> None:
        """What remains of it is owed again. The id is new, because a service may finish deleting in its own time."""
        with self._db.write() as connection:
            if connection.execute("UPDATE provider_entries SET sent = 0 WHERE thread = ?", (thread.row,)).rowcount:
                renew = "UPDATE provider_threads SET id = ?, stale = 0, unsure = 0, refused = 0 WHERE row = ?"
                connection.execute(renew, (_new_id(), thread.row))
            else:
                connection.execute("DELETE FROM provider_threads WHERE row = ?", (thread.row,))

    def next_to_send(self) -> Thread | None:
        return self._thread(f"{_UNSENT} AND refused < ?", time.time() - _REFUSAL_SECONDS)

    def begin_sending(self, thread: Thread) -> list[tuple[float, str]]:
        """The times and texts that it is owed. Until `sent` or `refused`, the thread is in doubt."""
        query = """SELECT coalesce(time, stated), coalesce(messages.text, facts.text) FROM provider_entries AS entries
            LEFT JOIN messages ON messages.row = message LEFT JOIN facts ON facts.row = fact
            WHERE entries.thread = ? AND NOT sent ORDER BY entries.row"""
        with self._db.write() as connection:
            connection.execute("UPDATE provider_threads SET unsure = 1 WHERE row = ?", (thread.row,))
            return connection.execute(query, (thread.row,)).fetchall()

    def sent(self, thread: Thread) -> None:
        with self._db.write() as connection:
            connection.execute("UPDATE provider_entries SET sent = 1 WHERE thread = ?", (thread.row,))
            connection.execute("UPDATE provider_threads SET unsure = 0, refused = 0 WHERE row = ?", (thread.row,))

    def refused(self, thread: Thread) -> None:
        """Set it aside for a while, so that it does not hold up the others."""
        with self._db.write() as connection:
            query = "UPDATE provider_threads SET unsure = 0, refused = ? WHERE row = ?"
            connection.execute(query, (time.time(), thread.row))

    def holds_erased(self, space: str) -> bool:
        """Whether the provider may still know something of `space` that is gone from the store."""
        source = "FROM provider_threads AS threads WHERE target = ? AND space = ? AND (stale OR unsure) AND stale"
        return self._thread(source, space) is not None

    def owed(self) -> tuple[int, int]:
        """The number of messages to send, and of threads to delete."""
        with self._db.read() as connection:
            (unsent,) = connection.execute(f"SELECT count(*) {_UNSENT}", (self._target,)).fetchone()
            for query, start, end in zip(_NEW.values(), self._cursors(), self.revision(), strict=False):
                unsent += connection.execute(f"SELECT count(*) FROM ({query})", (start, end)).fetchone()[0]
            query = "SELECT count(*) FROM provider_threads WHERE target = ? AND stale"
            return unsent, connection.execute(query, (self._target,)).fetchone()[0]

    def _cursors(self) -> tuple[int, int]:
        with self._db.read() as connection:
            query = "SELECT message, fact FROM provider_cursors WHERE target = ?"
            return connection.execute(query, (self._target,)).fetchone() or (0, 0)

    def _thread(self, source: str, *parameters: object) -> Thread | None:
        with self._db.read() as connection:
            query = f"SELECT threads.row, space, id {source} LIMIT 1"
            found = connection.execute(query, (self._target, *parameters)).fetchone()
        return Thread(*found) if found else None

    def _open_thread(self, connection: sqlite3.Connection, space: str, session: str) -> int | None:
        query = """SELECT row, refused, (SELECT count(*) FROM provider_entries WHERE thread = threads.row)
            FROM provider_threads AS threads WHERE (target, space, session) = (?, ?, ?) ORDER BY row DESC LIMIT 1"""
        last = connection.execute(query, (self._target, space, session)).fetchone()
        if last and not last[1] and last[2] < THREAD_MESSAGES:
            return int(last[0])
        insert = "INSERT INTO provider_threads (id, target, space, session) VALUES (?, ?, ?, ?)"
        return connection.execute(insert, (_new_id(), self._target, space, session)).lastrowid


def _new_id() -> str:
    return f"hs-{uuid.uuid4().hex}"
