"""Records as rows: reading them, and filing them by their state."""

import sqlite3
import time
from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby, repeat
from operator import itemgetter
from typing import Any

from hermes_synapse._core.filing import changed_rows, copy, load, new_rows, survey
from hermes_synapse._core.packing import pack_envelope, pack_state
from hermes_synapse.dispatch.queues.contract import Change, Record
from hermes_synapse.dispatch.queues.sqlite.file import Reader
from hermes_synapse.dispatch.queues.sqlite.schema import ERASED, RUNNING

RECORD = """coalesce(envelope, (SELECT data FROM vault WHERE n = envelope_at)),
    coalesce(state, (SELECT data FROM vault WHERE n = state_at))"""
"""The two parts of a record."""

_MAX_VARIABLES = 999  # Before SQLite 3.32.
_FEWEST_ALIKE, _MOST_ALIKE = 8, 256

# Python binds None far more slowly than a number or a text, so NULLs are made in SQL.
_NEW_TASKS = "tasks (id, type, priority, created, batch, envelope_at, state, status, stage, lane, rank, expires)"
_NEW_TASK = "(?, ?, ?, ?, nullif(?, ''), ?, ?, ?, ?, ?, ?, nullif(?, 0))"
_REFILE = """UPDATE tasks SET state = nullif(?, 0), state_at = ?, status = ?, stage = ?, lane = ?, rank = ?,
    expires = nullif(?, 0), position = ?"""
_BY_NUMBER, _IF_UNCHANGED = f"{_REFILE} WHERE n", f"{_REFILE} WHERE state = ? AND id"
_START = f"""UPDATE tasks SET state = ?, status = 'running', stage = {RUNNING}, lane = type, rank = ?,
    expires = NULL WHERE n"""
_ADD_TO_TOTAL = """INSERT INTO totals VALUES (?, ?, ?)
    ON CONFLICT (type, what) DO UPDATE SET number = number + excluded.number"""

Ending = tuple[str, str]
"""A type, and a status in which tasks end."""

Row = tuple[int, Record]
"""A record after its `n`."""


class Outdated(Exception):
    """A record is not as this process last saw it."""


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


def _update(connection: sqlite3.Connection, statement: str, rows: Sequence[tuple[object, ...]]) -> int:
    """Run `statement`, which ends with a column, for each row, which ends with its value. Returns the rows changed.

    Tasks that were submitted together tend to differ in nothing else. One statement for them all is twice as quick.
    """
    if len(rows) < _FEWEST_ALIKE:
        return connection.executemany(f"{statement} = ?", rows).rowcount
    changed, singles = 0, []
    for values, group in groupby(rows, itemgetter(slice(-1))):
        alike = list(group)
        while len(alike) >= _FEWEST_ALIKE:
            keys, alike = [row[-1] for row in alike[:_MOST_ALIKE]], alike[_MOST_ALIKE:]
            size = 1 << (len(keys) - 1).bit_length()  # Padded, so that few statements have to be prepared.
            keys += keys[:1] * (size - len(keys))
            changed += connection.execute(f"{statement} IN (?{',?' * (size - 1)})", (*values, *keys)).rowcount
        singles += alike
    return changed + (connection.executemany(f"{statement} = ?", singles).rowcount if singles else 0)


def _deposit(connection: sqlite3.Connection, parts: list[bytes]) -> int:
    """Put `parts` in consecutive rows of the vault. Returns the `n` of the first."""
    return _append(connection, "vault (data)", "(?)", parts) - len(parts) + 1


def insert(connection: sqlite3.Connection, records: Sequence[Record], now: float) -> None:
    envelope_at = _deposit(connection, list(map(pack_envelope, records)))
    _append(connection, _NEW_TASKS, _NEW_TASK, new_rows(records, envelope_at, now))


def start(connection: sqlite3.Connection, rows: Sequence[Row]) -> None:
    """A quicker `store` for records that have just been claimed."""
    _update(connection, _START, [(pack_state(record), record.lease_until, n) for n, record in rows])


def change(ids: Sequence[str], change: Change, connection: sqlite3.Connection) -> list[Record]:
    """Apply `change` to these records, and return those that it changed."""
    now, changed, were_over = time.time(), [], []
    for row in find(connection, "id", ids):
        was_over, status = row[1].over, row[1].status
        if change(row[1], now):
            changed.append(row)
            if was_over:
                were_over.append((row[1].type, status))
    store(connection, changed, were_over, now)
    return [record for _, record in changed]


def change_unread(running: list[Record], change: Change, connection: sqlite3.Connection) -> list[Record]:
    """A quicker `change`, for records that are expected to be stored just as they are given, and all to change."""
    now, records = time.time(), list(map(copy, running))
    if not all(map(change, records, repeat(now))):
        raise Outdated
    keys = [(pack_state(record), record.id) for record in running]
    if _refile(connection, _IF_UNCHANGED, records, keys, (), now) < len(keys):
        raise Outdated
    return records


def store(connection: sqlite3.Connection, rows: Sequence[Row], were_over: Sequence[Ending], now: float) -> None:
    """File changed records, given how those had ended that were over before the change."""
    _refile(connection, _BY_NUMBER, [record for _, record in rows], [row[:1] for row in rows], were_over, now)


def _refile(
    connection: sqlite3.Connection,
    statement: str,
    records: list[Record],
    keys: Sequence[tuple[object, ...]],
    were_over: Sequence[Ending],
    now: float,
) -> int:
    """Returns how many rows the `keys` found."""
    ended, logged, results = survey(records)
    position = total(connection, "position") if logged else 0
    state_at = _deposit(connection, results) if results else 0
    found = _update(connection, statement, changed_rows(records, keys, state_at, position, now))
    if ended or were_over:
        changes = {("", "unfinished"): len(were_over) - ended, ("", "position"): logged}
        ending: Ending
        for ending in [(record.type, record.status) for record in records if record.over]:
            changes[ending] = changes.get(ending, 0) + 1
        for ending in were_over:
            changes[ending] = changes.get(ending, 0) - 1
        add_to_totals(connection, changes)
    return found


def total(connection: sqlite3.Connection, what: str) -> int:
    return int(connection.execute("SELECT number FROM totals WHERE type = '' AND what = ?", (what,)).fetchone()[0])


def add_to_totals(connection: sqlite3.Connection, changes: dict[tuple[str, str], int]) -> None:
    connection.executemany(_ADD_TO_TOTAL, [(*key, change) for key, change in changes.items() if change])


def erase(connection: sqlite3.Connection, n: int) -> None:
    [(_, record)] = find(connection, "n", [n])
    record.erase()
    places = connection.execute("SELECT envelope_at, state_at FROM tasks WHERE n = ?", (n,)).fetchone()
    connection.execute("UPDATE vault SET data = NULL WHERE n IN (?, ?)", places)
    connection.execute(
        f"UPDATE tasks SET envelope = ?, state = ?, stage = {ERASED} WHERE n = ?",
        (pack_envelope(record), pack_state(record), n),
    )
