"""Records as rows: reading them, and filing them by their state."""

import sqlite3
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import count
from typing import Any

from hermes_synapse._core.packing import pack_envelope, pack_state, unpack
from hermes_synapse.dispatch.queues.contract import Record
from hermes_synapse.dispatch.queues.sqlite.file import Reader
from hermes_synapse.dispatch.queues.sqlite.schema import DELAYED, ENDED, ERASED, READY, RUNNING, lane

RECORD = """coalesce(envelope, (SELECT data FROM vault WHERE n = envelope_at)),
    coalesce(state, (SELECT data FROM vault WHERE n = state_at))"""
"""The two parts of a record."""

_MAX_VARIABLES = 999  # Before SQLite 3.32.

# Python binds None far more slowly than a number or a text, so NULLs are made in SQL.
_NEW_TASKS = "tasks (id, type, priority, created, batch, envelope_at, state, status, stage, lane, rank, expires)"
_NEW_TASK = "(?, ?, ?, ?, nullif(?, ''), ?, ?, ?, ?, ?, ?, nullif(?, 0))"
_REFILE = """UPDATE tasks SET state = nullif(?, 0), state_at = ?, status = ?, stage = ?, lane = ?, rank = ?,
    expires = nullif(?, 0), position = ? WHERE n = ?"""
_START = f"""UPDATE tasks SET state = ?, status = 'running', stage = {RUNNING}, lane = type, rank = ?,
    expires = NULL WHERE n = ?"""

Row = tuple[int, Record]
"""A record after its `n`."""


def load(found: Iterable[Any]) -> list[Row]:
    return [(n, unpack(envelope, state)) for n, envelope, state in found]


def copy(record: Record) -> Record:
    return unpack(pack_envelope(record), pack_state(record))


def find(reader: Reader, column: str, keys: Sequence[object]) -> list[Row]:
    """The rows whose `column` is among `keys`."""
    if len(keys) > _MAX_VARIABLES:
        return find(reader, column, keys[:_MAX_VARIABLES]) + find(reader, column, keys[_MAX_VARIABLES:])
    return load(reader.execute(_lookup(column, len(keys)), keys))


@lru_cache(maxsize=64)
def _lookup(column: str, size: int) -> str:
    return f"SELECT n, {RECORD} FROM tasks WHERE {column} IN (?{',?' * (size - 1)})"


def _append(connection: sqlite3.Connection, table: str, row: str, values: list[Any]) -> int:
    """Insert the rows whose values are strung together in `values`. Returns the `n` of the last.

    A statement takes many rows, because after each one this thread has to win the GIL back.
    """
    width, last = row.count("?"), 0
    step = _MAX_VARIABLES // width * width
    for start in range(0, len(values), step):
        some = values[start : start + step]
        last = connection.execute(_insertion(table, row, len(some) // width), some).lastrowid or 0
    return last


@lru_cache(maxsize=64)
def _insertion(table: str, row: str, size: int) -> str:
    return f"INSERT INTO {table} VALUES {','.join([row] * size)}"


def _deposit(connection: sqlite3.Connection, parts: list[bytes]) -> int:
    """Put `parts` in consecutive rows of the vault. Returns the `n` of the first."""
    return _append(connection, "vault (data)", "(?)", parts) - len(parts) + 1


def _place(record: Record, now: float) -> tuple[str, int, str, float, float]:
    """The columns `status`, `stage`, `lane`, `rank` and `expires`."""
    status = record.status
    if status == "running":
        return status, RUNNING, record.type, record.lease_until, 0
    if status != "waiting":
        return status, ENDED, "", record.finished, 0
    stage, rank = (READY, record.priority) if record.due <= now else (DELAYED, record.due)
    return status, stage, lane(record.type, record.target), rank, record.expires


def insert(connection: sqlite3.Connection, records: Sequence[Record], now: float) -> None:
    values: list[object] = []
    for at, record in enumerate(records, _deposit(connection, list(map(pack_envelope, records)))):
        values += record.id, record.type, record.priority, record.created, record.batch, at, pack_state(record)
        values += _place(record, now)
    _append(connection, _NEW_TASKS, _NEW_TASK, values)


def start(connection: sqlite3.Connection, rows: Sequence[Row]) -> None:
    """A quicker `store` for records that have just been claimed."""
    connection.executemany(_START, [(pack_state(record), record.lease_until, n) for n, record in rows])


def store(connection: sqlite3.Connection, rows: Sequence[Row], were_over: int, now: float) -> None:
    """File changed records, of which `were_over` were over before the change."""
    ended = [record for _, record in rows if record.over]
    positions: dict[Record, int] = {}
    places: dict[Record, int] = {}
    if logged := [record for record in ended if record.batch]:
        last = connection.execute("SELECT position FROM totals").fetchone()[0]
        positions.update(zip(logged, count(last + 1), strict=False))
    if results := [record for record in ended if record.result != b"null"]:
        places.update(zip(results, count(_deposit(connection, list(map(pack_state, results)))), strict=False))
    changes = []
    for n, record in rows:
        at = places.get(record, 0)
        changes.append((0 if at else pack_state(record), at, *_place(record, now), positions.get(record, 0), n))
    connection.executemany(_REFILE, changes)
    if ended or were_over:
        connection.execute(
            "UPDATE totals SET unfinished = unfinished + ?, position = position + ?",
            (were_over - len(ended), len(logged)),
        )


def erase(connection: sqlite3.Connection, n: int) -> None:
    [(_, record)] = find(connection, "n", [n])
    record.erase()
    places = connection.execute("SELECT envelope_at, state_at FROM tasks WHERE n = ?", (n,)).fetchone()
    connection.execute("UPDATE vault SET data = NULL WHERE n IN (?, ?)", places)
    connection.execute(
        f"UPDATE tasks SET envelope = ?, state = ?, stage = {ERASED} WHERE n = ?",
        (pack_envelope(record), pack_state(record), n),
    )
