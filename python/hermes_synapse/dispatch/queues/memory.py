"""The queue of a single process: `Dispatcher(None)`, or `memory://?keep=N`."""

import math
from bisect import bisect_right
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from heapq import heappop
from itertools import count
from urllib.parse import parse_qsl, urlsplit

from hermes_synapse._base.settings import bind
from hermes_synapse._core.backlog import Backlog
from hermes_synapse.dispatch.queues.contract import MAX_VALUE_BYTES, Claim, Counts, Gate, Offer, Options, Record
from hermes_synapse.errors import InputError, LimitError


@dataclass(frozen=True)
class _Settings:
    keep: int = 100_000
    """How many finished tasks can still be found by id. A handle keeps its own task for as long as it lives."""


_OPEN = Gate()


def open_queue(url: str, options: Options) -> "MemoryQueue":
    settings = bind(_Settings, dict(parse_qsl(urlsplit(url).query)), "memory://")
    if settings.keep < 1:
        raise InputError("memory://: keep must be at least 1")
    return MemoryQueue(options, settings.keep)


@dataclass
class _Batch:
    pending: int = 0
    positions: dict[str, int] = field(default_factory=dict)
    log: list[tuple[int, str]] = field(default_factory=list)
    """An entry counts only while `positions` agrees with it."""
    dropped: int = 0
    """The last position that was dropped for want of room."""


class MemoryQueue(Backlog):
    shared = False
    max_bytes = MAX_VALUE_BYTES

    def __init__(self, options: Options, keep: int) -> None:
        super().__init__(options.signals)
        self._options, self._signals, self._keep = options, options.signals, keep
        self._erased: deque[Record] = deque()
        self._requeued: Counter[Record] = Counter()
        """How many of a record's entries in `_ended` are out of date."""
        self._batches: defaultdict[str, _Batch] = defaultdict(_Batch)
        self._positions = count(1)
        self._gates: dict[str, Gate] = {}
        self._at_limit: set[str] = set()
        """The types for which a claim was turned away by the in-flight limit."""

    def claim(self, type: str, target: str, limit: int, offer: Offer) -> Claim:
        with self._lock:
            if not self._has_lane(type, target):
                return Claim([], math.inf)
            now, gate = self.now(), self._gates.get(type, _OPEN)
            limit, wait = gate.allowance(limit, len(self._running[type]), now)
            if gate.in_flight and not limit:
                self._at_limit.add(type)
            # While the gate is shut, this only finds out whether the lane is empty.
            started, next_due = self._start(type, target, limit, offer, now)
            gate.spend(len(started), now)
            return Claim(started, max(wait, next_due))

    def _join_batch(self, record: Record) -> None:
        self._batches[record.batch].pending += 1

    def _log(self, record: Record) -> None:
        batch = self._batches[record.batch]
        batch.pending -= 1
        batch.positions[record.id] = position = next(self._positions)
        batch.log.append((position, record.id))

    def _revive(self, record: Record) -> None:
        self._requeued[record] += 1
        if record.batch:
            self._join_batch(record)
            del self._batches[record.batch].positions[record.id]

    def _trim(self) -> None:
        for _ in range(len(self._ended) + len(self._erased) - self._keep):
            record = (self._erased or self._ended).popleft()
            if record.batch or self._requeued:
                self._forget(record)
            else:
                del self._records[record.id]
        while self._at_limit:
            self._signals.work(self._at_limit.pop(), True)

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
            none_left = status in ("waiting", "running") and not self._unfinished
            records = [] if none_left else list(self._records.values())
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
            self._compact_expiries()
        self.update(list(overdue), Record.age)

    def _compact_expiries(self) -> None:
        if len(self._expiries) > 2 * self._unfinished:
            live = (self._records.get(id) for _, id in self._expiries)
            self._expiries = sorted({(r.expires, r.id) for r in live if r and r.expires and not r.over})

    def close(self) -> None:
        """There is nothing to free."""
