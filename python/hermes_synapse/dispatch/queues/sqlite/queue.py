"""The contract of a queue, on one SQLite file."""

import math
import sqlite3
import time
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from hermes_synapse.dispatch.queues.contract import MAX_VALUE_BYTES, Change, Claim, Counts, Gate, Offer, Options, Record
from hermes_synapse.dispatch.queues.sqlite import rows
from hermes_synapse.dispatch.queues.sqlite.address import Address
from hermes_synapse.dispatch.queues.sqlite.file import File, Reader
from hermes_synapse.dispatch.queues.sqlite.lookout import Lookout
from hermes_synapse.dispatch.queues.sqlite.retention import Retention
from hermes_synapse.dispatch.queues.sqlite.schema import DELAYED, READY, RUNNING, lane
from hermes_synapse.errors import StorageError

_SWEEP_SECONDS = 0.5
_PAGE = 64
_OPEN = Gate()

_OUTLOOK = f"""SELECT
    EXISTS (SELECT 1 FROM tasks WHERE stage = {READY} AND lane = ?1),
    (SELECT min(rank) FROM tasks WHERE stage = {DELAYED} AND lane = ?1),
    (SELECT gate FROM gates WHERE type = ?2)"""
_IN_FLIGHT = f"SELECT count(*) FROM tasks WHERE stage = {RUNNING} AND lane = ?"
_PROMOTE = f"UPDATE tasks SET stage = {READY}, rank = priority WHERE stage = {DELAYED} AND lane = ? AND rank <= ?"
_NEXT = f"SELECT n, {rows.RECORD} FROM tasks WHERE stage = {READY} AND lane = ? ORDER BY rank, n LIMIT ?"
_NEXT_LANE = f"""SELECT min(next) FROM (
    SELECT min(lane) AS next FROM tasks WHERE stage = {READY} AND lane > ?1
    UNION ALL SELECT min(lane) FROM tasks WHERE stage = {DELAYED} AND lane > ?1)"""
_OVERDUE = f"""SELECT id FROM tasks WHERE stage = {RUNNING} AND rank <= ?1
    UNION ALL SELECT id FROM tasks WHERE expires <= ?1 LIMIT 512"""
_STAGES = {"waiting": f"stage IN ({READY}, {DELAYED})", "running": f"stage = {RUNNING}"}


class SqliteQueue:
    shared = True
    max_bytes = MAX_VALUE_BYTES
    now = staticmethod(time.time)

    def __init__(self, address: Address, options: Options) -> None:
        self._file = File(address)
        self._signals = options.signals
        self._retention = Retention(self._file, options)
        self._lookout = Lookout(self._file, options.signals)
        self._limited: set[str] = set()
        """The types that have been seen with an in-flight limit."""
        self._last_filled: str | None = None
        """The lane to which this process last added, until a claim has looked there. None if it never added."""

    def add(self, records: Sequence[Record], capacity: int | None) -> list[Record]:
        def work(connection: sqlite3.Connection) -> tuple[list[Record], Sequence[Record]]:
            known = {record.id: record for _, record in rows.find(connection, "id", ids)}
            new = [record for record in records if record.id not in known] if known else records
            end = len(records)
            if capacity is not None:
                room = max(capacity - connection.execute("SELECT unfinished FROM totals").fetchone()[0], 0)
                if room < len(new):
                    end, new = records.index(new[room]), new[:room]
            if new:
                rows.insert(connection, new, time.time())
                connection.execute("UPDATE totals SET unfinished = unfinished + ?", (len(new),))
            return list(map(known.get, ids[:end], records)), new

        ids = [record.id for record in records]
        stored, new = self._file.write(work)
        if new:
            self._last_filled = lane(new[0].type, new[0].target)
        self._tell(new)
        return stored

    def claim(self, type: str, target: str, limit: int, offer: Offer) -> Claim:
        name = lane(type, target)

        def work(connection: sqlite3.Connection) -> tuple[list[rows.Row], list[rows.Row], float]:
            now = time.time()
            allowed, wait, gate, next_due = self._outlook(connection, type, name, limit, now)
            if not allowed:
                return [], [], wait
            if next_due <= now:
                connection.execute(_PROMOTE, (name, now))
            started: list[rows.Row] = []
            refused: list[rows.Row] = []
            for row in rows.load(connection.execute(_NEXT, (name, allowed))):
                (started if offer.take(row[1], now) else refused).append(row)
            rows.start(connection, started)
            if refused:
                rows.store(connection, refused, 0, now)
            if gate.spend(len(started), now):
                _store_gate(connection, type, gate)
            return started, refused, 0.0

        # Workers that have nothing to do stay clear of the write lock.
        if name != self._last_filled:
            allowed, wait, _, _ = self._outlook(self._file, type, name, limit, time.time())
            if not allowed:
                return Claim([], wait)
        self._last_filled = ""
        # A power cut that undoes a claim has also ended its worker, and leaves the task waiting as it should.
        started, refused, wait = self._file.write(work, flush=False)
        if refused:
            self._tell([record for _, record in refused])
        return Claim([record for _, record in started], wait)

    def _outlook(self, reader: Reader, type: str, name: str, limit: int, now: float) -> tuple[int, float, Gate, float]:
        """How many tasks of a lane may start, the wait if none, the gate, and when a delayed task is next due."""
        [(ready, next_due, stored)] = reader.execute(_OUTLOOK, (name, type))
        gate, running = _OPEN if stored is None else Gate.load(stored), 0
        next_due = math.inf if next_due is None else next_due
        if gate.in_flight:
            self._limited.add(type)
            [(running,)] = reader.execute(_IN_FLIGHT, (type,))
        allowed, wait = gate.allowance(limit, running, now)
        if not ready and next_due > now:
            allowed, wait = 0, max(wait, next_due - now)
        return allowed, wait, gate, next_due

    def addressed(self, type: str) -> list[str]:
        targets = []
        name = prefix = lane(type, "")
        while (name := self._file.execute(_NEXT_LANE, (name,))[0][0]) and name.startswith(prefix):
            targets.append(name[len(prefix) :])
        return targets

    def update(self, ids: Sequence[str], change: Change) -> list[Record | None]:
        def work(connection: sqlite3.Connection) -> dict[str, Record]:
            now, changed, were_over = time.time(), [], 0
            for row in rows.find(connection, "id", ids):
                was_over = row[1].over
                if change(row[1], now):
                    changed.append(row)
                    were_over += was_over
            rows.store(connection, changed, were_over, now)
            return {record.id: record for _, record in changed}

        changed = self._file.write(work) if ids else {}
        self._tell(list(changed.values()))
        return list(map(changed.get, ids))

    def _tell(self, records: Sequence[Record]) -> None:
        """Wake this process's threads. Those of others have their own lookout."""
        ended = []
        stirred: dict[str, bool] = {}
        for record in records:
            if record.over:
                ended.append(record.id)
            if record.type in self._limited:
                stirred[record.type] = True
            elif record.status == "waiting" and not stirred.get(record.type):
                stirred[record.type] = bool(record.target)
        for type, addressed in stirred.items():
            self._signals.work(type, addressed)
        if ended:
            self._signals.finished(ended)

    def get(self, ids: Sequence[str]) -> list[Record | None]:
        found = {record.id: record for _, record in rows.find(self._file, "id", ids)}
        return list(map(found.get, ids))

    def scan(self, type: str | None, status: str | None, batch: str | None) -> Iterator[Record]:
        wanted = {name: value for name, value in (("type", type), ("status", status), ("batch", batch)) if value}
        terms = [_STAGES.get(status or "", "1"), *(f"{name} = :{name}" for name in wanted)]
        # Only the numbers are read at once, so that a slow reader holds no snapshot, which would make the WAL grow.
        with self._file.database.read() as connection:
            found = connection.execute(f"SELECT n FROM tasks WHERE {' AND '.join(terms)} ORDER BY +n", wanted)
            numbers = array("q", (n for (n,) in found))
        for start in range(0, len(numbers), _PAGE):
            for _, record in rows.find(self._file, "n", numbers[start : start + _PAGE].tolist()):
                if all(getattr(record, name) == value for name, value in wanted.items()):
                    yield record

    def log(self, batch: str, cursor: int, limit: int) -> list[tuple[int, Record]]:
        query = f"SELECT position, {rows.RECORD} FROM tasks WHERE batch = ? AND position > ? ORDER BY position LIMIT ?"
        return rows.load(self._file.execute(query, (batch, cursor, limit)))

    def pending(self, batch: str) -> bool:
        return bool(self._file.execute("SELECT 1 FROM tasks WHERE batch = ? AND position = 0 LIMIT 1", (batch,)))

    def change_gate(self, type: str, change: Callable[[Gate, float], None]) -> None:
        def work(connection: sqlite3.Connection) -> None:
            stored = connection.execute("SELECT gate FROM gates WHERE type = ?", (type,)).fetchone()
            gate = Gate() if stored is None else Gate.load(stored[0])
            change(gate, time.time())
            _store_gate(connection, type, gate)

        self._file.write(work)
        self._signals.work(type, True)

    def gates(self) -> dict[str, Gate]:
        return {type: Gate.load(gate) for type, gate in self._file.execute("SELECT type, gate FROM gates")}

    def counts(self) -> dict[str, Counts]:
        counts: defaultdict[str, Counts] = defaultdict(Counts)
        query = "SELECT type, status, count(*), min(created) FROM tasks GROUP BY type, status"
        with self._file.database.read() as connection:
            found = connection.execute(query).fetchall()
        for type, status, number, oldest in found:
            setattr(counts[type], status, number)
            if status == "waiting":
                counts[type].oldest = oldest
        return dict(counts)

    def announce(self, node: str, roster: bytes | None, ttl: float) -> None:
        def work(connection: sqlite3.Connection) -> None:
            now = time.time()
            connection.execute("DELETE FROM rosters WHERE node = ? OR until <= ?", (node, now))
            if roster is not None:
                connection.execute("INSERT INTO rosters VALUES (?, ?, ?)", (node, now + ttl, roster))

        self._file.write(work, flush=False)

    def rosters(self) -> dict[str, bytes]:
        return dict(self._file.execute("SELECT node, roster FROM rosters WHERE until > ?", (time.time(),)))

    def sweep(self) -> None:
        deadline = time.monotonic() + _SWEEP_SECONDS
        while time.monotonic() < deadline and (overdue := self._file.execute(_OVERDUE, (time.time(),))):
            self.update([id for (id,) in overdue], Record.age)
        self._retention.enforce(deadline)

    def close(self) -> None:
        self._lookout.close()
        if self._last_filled is not None:  # Where all programs are short-lived, no one else would sweep.
            with suppress(StorageError):
                self.sweep()
        self._file.close()


def _store_gate(connection: sqlite3.Connection, type: str, gate: Gate) -> None:
    connection.execute("REPLACE INTO gates VALUES (?, ?)", (type, gate.dump()))
