"""The contract of a queue, on one SQLite file."""

import sqlite3
import time
from array import array
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from hermes_synapse._core.filing import load
from hermes_synapse.dispatch.queues.contract import MAX_VALUE_BYTES, Change, Claim, Counts, Gate, Offer, Options, Record
from hermes_synapse.dispatch.queues.sqlite import rows
from hermes_synapse.dispatch.queues.sqlite.address import Address
from hermes_synapse.dispatch.queues.sqlite.burst import Burst
from hermes_synapse.dispatch.queues.sqlite.file import File
from hermes_synapse.dispatch.queues.sqlite.lanes import Lanes, store_gate, targets
from hermes_synapse.dispatch.queues.sqlite.lookout import Lookout
from hermes_synapse.dispatch.queues.sqlite.recent import Recent
from hermes_synapse.dispatch.queues.sqlite.retention import Retention
from hermes_synapse.dispatch.queues.sqlite.schema import DELAYED, READY, RUNNING
from hermes_synapse.errors import StorageError

_SWEEP_SECONDS = 0.5
_PAGE = 64

_OVERDUE = f"""SELECT id FROM tasks WHERE stage = {RUNNING} AND rank <= ?1
    UNION ALL SELECT id FROM tasks WHERE expires <= ?1 LIMIT 512"""
_ENDINGS = "SELECT type, what, number FROM totals WHERE type != '' AND number > 0"
_UNFINISHED = f"""SELECT type, stage, number, created FROM tasks JOIN (
    SELECT count(*) AS number, min(n) AS n FROM tasks WHERE stage <= {RUNNING} GROUP BY stage, lane) USING (n)"""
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
        self._lanes = Lanes()
        self._last_filled: tuple[str, str] | None = None
        """The type and target of the tasks that this process last added, until a claim has looked for them."""
        self._has_added = False
        self._burst = Burst()
        self._recent = Recent()

    def add(self, records: Sequence[Record], capacity: int | None) -> list[Record]:
        stored: list[Record] = []

        def write(offer: Offer | None) -> list[Record]:
            try:
                stored[:], new = self._store(records, capacity, offer)
            except BaseException as error:
                if offer is not None and not isinstance(error, Exception):
                    self._take_back(records[0])
                raise
            if new and new[0].status == "running":
                return self._recent.note_started(new)
            if new:
                self._last_filled = new[0].type, new[0].target
                if not (expected and self._burst.pausing()):
                    self._tell(new)
            return []

        if not records:
            return []
        self._has_added, first = True, records[0]
        expected = len(records) == 1 and self._burst.adding(first.type, first.target)
        if expected or len(records) > 1 or first.target or not self._signals.hand_over(first.type, write):
            write(None)
        return stored

    def _store(
        self, records: Sequence[Record], capacity: int | None, offer: Offer | None
    ) -> tuple[list[Record], list[Record]]:
        if not records[0].digest:  # An id that we drew is known only if the call is being repeated.
            try:
                return self._file.write(partial(self._lanes.add_unseen, records, capacity, offer))
            except sqlite3.IntegrityError:
                pass
        return self._file.write(partial(self._lanes.add, records, capacity, offer))

    def _take_back(self, new: Record) -> None:
        """Ctrl-C tends to come during the flush, and so after a claim that no worker will now hear of."""
        with suppress(StorageError):
            self.update([new.id], lambda record, _: record.created == new.created and record.release(1))

    def claim(self, type: str, target: str, limit: int, offer: Offer) -> Claim:
        if wait := self._burst.pause(type, target, limit):
            return Claim([], wait)
        if self._last_filled == (type, target):
            self._last_filled = None
        # Workers that have nothing to do stay clear of the write lock.
        elif wait := self._lanes.outlook(self._file, type, target, limit, time.time()).wait:
            return Claim([], wait)
        # A power cut that undoes a claim has also ended its worker, and leaves the task waiting as it should.
        started, refused, wait = self._file.write(partial(self._lanes.claim, type, target, limit, offer), flush=False)
        if refused:
            self._tell([record for _, record in refused])
        return Claim(self._recent.note_started([record for _, record in started]), wait)

    def addressed(self, type: str) -> list[str]:
        return targets(self._file, type)

    def update(self, ids: Sequence[str], change: Change) -> list[Record | None]:
        changed: list[Record] | None = None if ids else []
        if started := self._recent.take_started(ids):
            try:  # noqa: SIM105 (`suppress` costs as much as a statement)
                changed = self._file.write(partial(rows.change_unread, started, change))
            except rows.Outdated:
                pass
        if changed is None:
            changed = self._file.write(partial(rows.change, ids, change))
        self._recent.note_changed(changed)
        self._tell(changed)
        return list(map({record.id: record for record in changed}.get, ids))

    def _tell(self, records: Sequence[Record]) -> None:
        """Wake this process's threads. Those of others have their own lookout."""
        limited, lanes, ended = self._lanes.limited, set(), []
        for record in records:
            if record.over:
                ended.append(record.id)
            if record.status == "waiting" or record.type in limited:
                lanes.add((record.type, record.type in limited or record.target != ""))
        for type, addressed in lanes:
            self._signals.work(type, addressed)
        if ended:
            self._signals.finished(ended)

    def get(self, ids: Sequence[str]) -> list[Record | None]:
        if pausing := self._burst.end():
            self._signals.work(pausing, True)
        done = self._recent.done
        if not (unknown := [id for id in ids if id not in done]):
            return list(map(done.get, ids))
        found = {record.id: record for _, record in rows.find(self._file, "id", unknown)}
        return list(map(found.get, ids, map(done.get, ids)))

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
        return load(self._file.execute(query, (batch, cursor, limit)))

    def pending(self, batch: str) -> bool:
        return bool(self._file.execute("SELECT 1 FROM tasks WHERE batch = ? AND position = 0 LIMIT 1", (batch,)))

    def change_gate(self, type: str, change: Callable[[Gate, float], None]) -> None:
        def work(connection: sqlite3.Connection) -> None:
            stored = connection.execute("SELECT gate FROM gates WHERE type = ?", (type,)).fetchone()
            gate = Gate() if stored is None else Gate.load(stored[0])
            change(gate, time.time())
            store_gate(connection, type, gate)

        self._file.write(work)
        self._signals.work(type, True)

    def gates(self) -> dict[str, Gate]:
        return {type: Gate.load(gate) for type, gate in self._file.execute("SELECT type, gate FROM gates")}

    def counts(self) -> dict[str, Counts]:
        counts: defaultdict[str, Counts] = defaultdict(Counts)
        with self._file.database.read() as connection:
            ended, unfinished = connection.execute(_ENDINGS).fetchall(), connection.execute(_UNFINISHED).fetchall()
        for type, status, number in ended:
            setattr(counts[type], status, number)
        for type, stage, number, created in unfinished:
            if stage == RUNNING:
                counts[type].running = number
            else:
                counts[type].waiting += number
                counts[type].oldest = min(counts[type].oldest or created, created)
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
        self._recent.clear()
        while time.monotonic() < deadline and (overdue := self._file.execute(_OVERDUE, (time.time(),))):
            self.update([id for (id,) in overdue], Record.age)
        self._retention.enforce(deadline)
        self._file.trim_wal()

    def close(self) -> None:
        self._lookout.close()
        if self._has_added:  # Where all programs are short-lived, no one else would sweep.
            with suppress(StorageError):
                self.sweep()
        self._file.close()
