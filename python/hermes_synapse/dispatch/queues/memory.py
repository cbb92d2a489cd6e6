"""The queue of a single process: `Dispatcher(None)`, or `memory://?keep=N`."""

import math
import threading
import time
from bisect import bisect_right
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from heapq import heapify, heappop, heappush
from itertools import count
from urllib.parse import parse_qsl, urlsplit

from hermes_synapse._base.settings import bind
from hermes_synapse.dispatch.queues.contract import MAX_VALUE_BYTES, Change, Claim, Counts, Gate, Offer, Options, Record
from hermes_synapse.errors import InputError, LimitError


@dataclass(frozen=True)
class _Settings:
    keep: int = 100_000
    """How many finished tasks can still be found by id. A handle keeps its own task for as long as it lives."""


def open_queue(url: str, options: Options) -> "MemoryQueue":
    settings = bind(_Settings, dict(parse_qsl(urlsplit(url).query)), "memory://")
    if settings.keep < 1:
        raise InputError("memory://: keep must be at least 1")
    return MemoryQueue(options, settings.keep)


class _Line:
    """The waiting tasks of one lane and priority. A task that stops waiting stays, and is skipped in its turn."""

    def __init__(self) -> None:
        self.fresh: deque[Record] = deque()
        self.timed: list[tuple[float, int, Record]] = []
        """A heap of the tasks that were put off or came back."""

    def due(self, now: float) -> Iterator[Record]:
        fresh, timed = self.fresh, self.timed
        while True:
            if timed and timed[0][0] <= (min(now, fresh[0].due) if fresh else now):
                record = heappop(timed)[2]
            elif fresh:
                record = fresh.popleft()
            else:
                return
            if record.status == "waiting" and record.due <= now:
                yield record

    def compact(self) -> None:
        self.fresh = deque(record for record in self.fresh if record.status == "waiting")
        self.timed = [entry for entry in self.timed if entry[2].status == "waiting"]
        heapify(self.timed)


@dataclass
class _Batch:
    pending: int = 0
    positions: dict[str, int] = field(default_factory=dict)
    log: list[tuple[int, str]] = field(default_factory=list)
    """An entry counts only while `positions` agrees with it."""
    dropped: int = 0
    """The last position that was dropped for want of room."""


class MemoryQueue:
    shared = False
    max_bytes = MAX_VALUE_BYTES

    def __init__(self, options: Options, keep: int) -> None:
        # A steady clock: setting the system's time must not end a pause or hold back a task.
        self._epoch = time.time() - time.monotonic()
        self._options, self._signals, self._keep = options, options.signals, keep
        self._lock = threading.Lock()
        self._serial = count(1)
        self._records: dict[str, Record] = {}
        self._unfinished = self._abandoned = 0
        self._lanes: defaultdict[str, dict[str, tuple[_Line, ...]]] = defaultdict(dict)
        self._running: defaultdict[str, set[Record]] = defaultdict(set)
        self._expiries: list[tuple[float, str]] = []
        self._ended: deque[Record] = deque()
        self._erased: deque[Record] = deque()
        self._requeued: Counter[Record] = Counter()
        """How many of a record's entries in `_ended` are out of date."""
        self._batches: defaultdict[str, _Batch] = defaultdict(_Batch)
        self._gates: dict[str, Gate] = {}

    def now(self) -> float:
        return self._epoch + time.monotonic()

    def add(self, records: Sequence[Record], capacity: int | None) -> list[Record]:
        stored, known = [], self._records
        with self._lock:
            for record in records:
                if record.id in known:
                    stored.append(known[record.id])
                    continue
                if capacity is not None and self._unfinished >= capacity:
                    break
                known[record.id] = record
                stored.append(record)
                self._unfinished += 1
                if record.batch:
                    self._batches[record.batch].pending += 1
                self._line_up(record, record.due == record.created)
        return stored

    def claim(self, type: str, target: str, limit: int, offer: Offer) -> Claim:
        with self._lock:
            now, running, gate = self.now(), self._running[type], self._gates.get(type) or Gate()
            lane = self._lanes[type].get(target)
            if lane is None:
                return Claim([], math.inf)
            limit, wait = gate.allowance(limit, len(running), now)
            if not limit:
                return Claim([], wait if any(line.fresh or line.timed for line in lane) else math.inf)
            started = self._start(lane, limit, offer, now)
            running.update(started)
            gate.spend(len(started), now)
            wait = min((line.timed[0][0] - now for line in lane if line.timed), default=math.inf)
            if not started and wait == math.inf:
                del self._lanes[type][target]
            return Claim(started, wait)

    def _start(self, lane: tuple[_Line, ...], limit: int, offer: Offer, now: float) -> list[Record]:
        started = []
        for line in lane:
            for record in line.due(now):
                if not offer.take(record, now):
                    self._file(record, "waiting")
                    continue
                started.append(record)
                if len(started) == limit:
                    return started
        return started

    def addressed(self, type: str) -> Collection[str]:
        with self._lock:
            return [target for target in self._lanes[type] if target]

    def update(self, ids: Sequence[str], change: Change) -> list[Record | None]:
        changed: list[Record | None] = []
        with self._lock:
            now = self.now()
            for record in map(self._records.get, ids):
                if record is None:
                    changed.append(None)
                    continue
                before = record.status
                changed.append(record if change(record, now) else None)
                if record.status != before:
                    self._file(record, before)
            while len(self._ended) + len(self._erased) > self._keep:
                self._forget((self._erased or self._ended).popleft())
        return changed

    def _line_up(self, record: Record, fresh: bool) -> None:
        lanes = self._lanes[record.type]
        if record.target not in lanes:
            lanes[record.target] = (_Line(), _Line(), _Line())
        line = lanes[record.target][record.priority]
        if fresh:
            line.fresh.append(record)
        else:
            heappush(line.timed, (record.due, next(self._serial), record))
        if record.expires:
            heappush(self._expiries, (record.expires, record.id))
        self._signals.work(record.type, bool(record.target))

    def _file(self, record: Record, before: str) -> None:
        if before == "running":
            self._running[record.type].remove(record)
            if record.type in self._gates and self._gates[record.type].in_flight:
                self._signals.work(record.type, True)
        elif before != "waiting":
            self._unfinished += 1
            self._requeued[record] += 1
            if record.batch:
                self._batches[record.batch].pending += 1
                del self._batches[record.batch].positions[record.id]
        if not record.over:
            self._line_up(record, False)
            return
        self._unfinished -= 1
        self._abandoned += before == "waiting"
        self._ended.append(record)
        if record.batch:
            batch = self._batches[record.batch]
            batch.pending -= 1
            batch.positions[record.id] = position = next(self._serial)
            batch.log.append((position, record.id))
        self._signals.finished((record.id,))

    def _outdated(self, record: Record) -> bool:
        """Whether the entry just taken from `_ended` is from before a requeue."""
        if record not in self._requeued:
            return False
        self._requeued[record] -= 1
        if not self._requeued[record]:
            del self._requeued[record]
        return True

    def _forget(self, record: Record) -> None:
        if self._outdated(record):
            return
        del self._records[record.id]
        if record.batch:
            batch = self._batches[record.batch]
            batch.dropped = batch.positions.pop(record.id)
            if not (batch.pending or batch.positions):
                del self._batches[record.batch]
            elif len(batch.log) > 2 * len(batch.positions):
                batch.log = [(position, id) for id, position in batch.positions.items()]

    def get(self, ids: Sequence[str]) -> list[Record | None]:
        return list(map(self._records.get, ids))

    def scan(self, type: str | None, status: str | None, batch: str | None) -> Iterator[Record]:
        with self._lock:
            records = list(self._records.values())
        for record in records:
            if type in (None, record.type) and status in (None, record.status) and batch in (None, record.batch):
                yield record

    def log(self, batch: str, cursor: int, limit: int) -> list[tuple[int, Record]]:
        with self._lock:
            found = self._batches.get(batch) or _Batch()
            if cursor < found.dropped:
                raise LimitError(
                    f"unread results of batch {batch!r} were dropped, since the queue keeps only the last "
                    f"{self._keep:,}: read them sooner, or open memory://?keep=N"
                )
            entries: list[tuple[int, Record]] = []
            for index in range(bisect_right(found.log, cursor, key=lambda entry: entry[0]), len(found.log)):
                position, id = found.log[index]
                if found.positions.get(id) == position:
                    entries.append((position, self._records[id]))
                if len(entries) == limit:
                    break
            return entries

    def pending(self, batch: str) -> bool:
        with self._lock:
            return batch in self._batches and self._batches[batch].pending > 0

    def change_gate(self, type: str, change: Callable[[Gate, float], None]) -> None:
        with self._lock:
            change(self._gates.setdefault(type, Gate()), self.now())
        self._signals.work(type, True)

    def gates(self) -> dict[str, Gate]:
        with self._lock:
            return {type: replace(gate) for type, gate in self._gates.items()}

    def counts(self) -> dict[str, Counts]:
        counts: defaultdict[str, Counts] = defaultdict(Counts)
        for record in self.scan(None, None, None):
            tally, status = counts[record.type], record.status
            setattr(tally, status, getattr(tally, status) + 1)
            if status == "waiting" and tally.oldest is None:
                tally.oldest = record.created
        return dict(counts)

    def announce(self, node: str, roster: bytes | None, ttl: float) -> None:
        """There is no other Dispatcher to tell."""

    def rosters(self) -> dict[str, bytes]:
        return {}

    def sweep(self) -> None:
        with self._lock:
            now = self.now()
            overdue = {record.id for running in self._running.values() for record in running if record.alarm <= now}
            while self._expiries and self._expiries[0][0] <= now:
                overdue.add(heappop(self._expiries)[1])
            while self._ended and self._ended[0].finished <= now - self._options.retention:
                if not self._outdated(record := self._ended.popleft()):
                    record.erase()
                    self._erased.append(record)
            while self._erased and self._erased[0].finished <= now - self._options.id_retention:
                self._forget(self._erased.popleft())
            self._compact()
        self.update(list(overdue), Record.age)

    def _compact(self) -> None:
        """Drop the entries of tasks that no longer wait, once they outnumber the rest."""
        if self._abandoned > self._unfinished:
            self._abandoned = 0
            for lanes in self._lanes.values():
                for lane in lanes.values():
                    for line in lane:
                        line.compact()
        if len(self._expiries) > 2 * self._unfinished:
            live = (self._records.get(id) for _, id in self._expiries)
            self._expiries = sorted({(r.expires, r.id) for r in live if r and r.expires and not r.over})

    def close(self) -> None:
        """There is nothing to free."""
