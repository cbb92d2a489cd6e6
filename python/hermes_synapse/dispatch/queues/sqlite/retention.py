"""Erasing the content of tasks that ended long ago, and later forgetting their ids."""

import sqlite3
import time
from collections import Counter
from collections.abc import Callable
from functools import partial

from hermes_synapse.dispatch.queues.contract import Options
from hermes_synapse.dispatch.queues.sqlite import rows
from hermes_synapse.dispatch.queues.sqlite.file import File
from hermes_synapse.dispatch.queues.sqlite.schema import ENDED, ERASED

_PER_COMMIT = 512
_OLDEST = f"FROM tasks WHERE stage = ? AND lane = '' AND rank <= ? ORDER BY rank LIMIT {_PER_COMMIT}"


class Retention:
    def __init__(self, file: File, options: Options) -> None:
        self._file, self._options = file, options
        self._in_wal = True
        """Whether the WAL may hold erased bytes. At first it may: a process can die just after erasing."""

    def enforce(self, deadline: float) -> None:
        """Do what is due, or as much as fits before `deadline`."""
        now = time.time()
        self._in_wal |= self._work_off(_erase, (ENDED, now - self._options.retention), deadline)
        self._work_off(_forget, (ERASED, now - self._options.id_retention), deadline)
        if self._in_wal:
            self._in_wal = not self._file.database.empty_wal()

    def _work_off(
        self, step: Callable[[tuple[int, float], sqlite3.Connection], None], due: tuple[int, float], deadline: float
    ) -> bool:
        worked = False
        while not (worked and time.monotonic() > deadline) and self._file.execute(f"SELECT 1 {_OLDEST}", due):
            self._file.write(partial(step, due))
            worked = True
        return worked


def _erase(due: tuple[int, float], connection: sqlite3.Connection) -> None:
    for (n,) in connection.execute(f"SELECT n {_OLDEST}", due).fetchall():  # One at a time: each may be megabytes.
        rows.erase(connection, n)


def _forget(due: tuple[int, float], connection: sqlite3.Connection) -> None:
    found = connection.execute(f"SELECT n, envelope_at, state_at, type, status {_OLDEST}", due).fetchall()
    connection.executemany("DELETE FROM vault WHERE n IN (?, ?)", [row[1:3] for row in found])
    connection.executemany("DELETE FROM tasks WHERE n = ?", [row[:1] for row in found])
    rows.add_to_totals(connection, {ending: -number for ending, number in Counter(row[3:] for row in found).items()})
    connection.execute("DELETE FROM totals WHERE type != '' AND number = 0")
