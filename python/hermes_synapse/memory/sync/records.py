"""What the store knows of each session that it took from a host."""

import json
import sqlite3
from typing import NamedTuple

KEPT = ""
"""The revision of a session that vanished together with all the others. Only pruning deletes it."""


class Record(NamedTuple):
    stored_as: str
    """The session's name in the store. It differs if another source had a different session of that name."""
    rows: frozenset[int]
    """Its messages. Copies of one history share theirs."""


def create_sync_tables(connection: sqlite3.Connection) -> None:
    """A migration."""
    connection.execute(
        """CREATE TABLE synced_sessions (
        source TEXT NOT NULL, session TEXT NOT NULL, revision TEXT NOT NULL, stored_as TEXT NOT NULL,
        messages TEXT NOT NULL, PRIMARY KEY (source, session))"""
    )
    connection.execute("CREATE INDEX synced_sessions_by_name ON synced_sessions (stored_as)")
    connection.execute("CREATE INDEX facts_on_tools ON facts (agent) WHERE category = 'tools' AND state = 'current'")


class Records:
    """Those of one source. Lives within one transaction."""

    def __init__(self, connection: sqlite3.Connection, source: str) -> None:
        self._connection, self._source = connection, source

    def revisions(self) -> dict[str, str]:
        query = "SELECT session, revision FROM synced_sessions WHERE source = ?"
        return dict(self._connection.execute(query, (self._source,)))

    def revision(self, session: str) -> str | None:
        found = self._columns("revision", session)
        return found[0] if found else None

    def get(self, session: str) -> Record | None:
        found = self._columns("stored_as, messages", session)
        return Record(found[0], frozenset(json.loads(found[1]))) if found else None

    def rows_of_others(self, stored_as: str) -> set[int]:
        query = "SELECT messages FROM synced_sessions WHERE stored_as = ? AND source != ?"
        found = self._connection.execute(query, (stored_as, self._source))
        return {row for (rows,) in found for row in json.loads(rows)}

    def put(self, session: str, revision: str, record: Record) -> None:
        rows = json.dumps(sorted(record.rows), separators=(",", ":"))
        values = self._source, session, revision, record.stored_as, rows
        self._connection.execute("REPLACE INTO synced_sessions VALUES (?, ?, ?, ?, ?)", values)

    def delete(self, session: str) -> None:
        self._connection.execute(
            "DELETE FROM synced_sessions WHERE (source, session) = (?, ?)", (self._source, session)
        )

    def _columns(self, columns: str, session: str) -> tuple[str, ...]:
        query = f"SELECT {columns} FROM synced_sessions WHERE (source, session) = (?, ?)"
        return tuple(self._connection.execute(query, (self._source, session)).fetchone() or ())
