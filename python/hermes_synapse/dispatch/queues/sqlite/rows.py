"""Records as rows: reading them, and filing them by their state."""

import sqlite3
from collections.abc import Iterator, Sequence
from typing import Any

from hermes_synapse.dispatch.queues.contract import Record
from hermes_synapse.dispatch.queues.sqlite.schema import DELAYED, ENDED, ERASED, READY, RUNNING, lane

RECORD = """coalesce(envelope, (SELECT data FROM vault WHERE n = envelope_at)),
    coalesce(state, (SELECT data FROM vault WHERE n = state_at))"""
"""The arguments of `Record.load`."""

_MAX_VARIABLES = 999  # Before SQLite 3.32.

Row = tuple[int, Record]
"""A record after its `n`."""


def lookups(column: str, keys: Sequence[object]) -> Iterator[tuple[str, Sequence[object]]]:
    """Queries, with their values, for the rows whose `column` is among `keys`."""
    for start in range(0, len(keys), _MAX_VARIABLES):
        some = keys[start : start + _MAX_VARIABLES]
        yield f"SELECT n, {RECORD} FROM tasks WHERE {column} IN (?{',?' * (len(some) - 1)})", some


def load(found: Any) -> list[Row]:
    return [(n, Record.load(envelope, state)) for n, envelope, state in found]


def find(connection: sqlite3.Connection, ids: Sequence[str]) -> list[Row]:
    return [row for lookup in lookups("id", ids) for row in load(connection.execute(*lookup))]


def _place(record: Record, now: float) -> tuple[str, int, str, float, float | None]:
    """The columns `status`, `stage`, `lane`, `rank` and `expires`."""
    status = record.status
    if status == "running":
        return status, RUNNING, record.type, record.lease_until, None
    if status != "waiting":
        return status, ENDED, "", record.finished, None
    stage, rank = (READY, record.priority) if record.due <= now else (DELAYED, record.due)
    return status, stage, lane(record.type, record.target), rank, record.expires or None


def insert(connection: sqlite3.Connection, records: Sequence[Record], now: float) -> None:
    (last,) = connection.execute("SELECT vault FROM totals").fetchone()
    numbered = list(enumerate(records, last + 1))
    connection.executemany("INSERT INTO vault VALUES (?, ?)", [(at, r.dump_envelope()) for at, r in numbered])
    connection.executemany(
        "INSERT INTO tasks (id, type, priority, created, batch, envelope_at, state, status, stage, lane, rank, expires)"
        " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [
            (r.id, r.type, r.priority, r.created, r.batch or None, at, r.dump_state(), *_place(r, now))
            for at, r in numbered
        ],
    )
    connection.execute("UPDATE totals SET unfinished = unfinished + ?1, vault = vault + ?1", (len(records),))


def store(connection: sqlite3.Connection, rows: Sequence[Row], were_over: int, now: float) -> None:
    """File changed records, of which `were_over` were over before the change."""
    position, last = connection.execute("SELECT position, vault FROM totals").fetchone()
    results, changes, over = [], [], 0
    for n, record in rows:
        state: bytes | None = record.dump_state()
        state_at = logged = None
        if record.over:
            over += 1
            if record.batch:
                logged = position = position + 1
            if record.result != b"null":
                state_at = last = last + 1
                results.append((state_at, state))
                state = None
        changes.append((state, state_at, *_place(record, now), logged, n))
    connection.executemany(
        "UPDATE tasks SET state = ?, state_at = ?, status = ?, stage = ?, lane = ?, rank = ?, expires = ?, position = ?"
        " WHERE n = ?",
        changes,
    )
    if over or were_over:
        connection.executemany("INSERT INTO vault VALUES (?, ?)", results)
        connection.execute(
            "UPDATE totals SET unfinished = unfinished + ?, position = ?, vault = ?", (were_over - over, position, last)
        )


def erase(connection: sqlite3.Connection, rows: Sequence[Row]) -> None:
    for n, record in rows:
        record.erase()
        places = connection.execute("SELECT envelope_at, state_at FROM tasks WHERE n = ?", (n,)).fetchone()
        connection.execute("UPDATE vault SET data = NULL WHERE n IN (?, ?)", places)
        connection.execute(
            f"UPDATE tasks SET envelope = ?, state = ?, stage = {ERASED} WHERE n = ?",
            (record.dump_envelope(), record.dump_state(), n),
        )
