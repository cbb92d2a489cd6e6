"""The queue's contract, from the parts of this folder."""

import time
from collections.abc import Callable, Iterator, Sequence

from hermes_synapse.dispatch.queues.contract import MAX_VALUE_BYTES, Change, Gate, Options, Record
from hermes_synapse.dispatch.queues.nats.address import Settings
from hermes_synapse.dispatch.queues.nats.batches import Batches
from hermes_synapse.dispatch.queues.nats.bells import Bells
from hermes_synapse.dispatch.queues.nats.claims import Claims
from hermes_synapse.dispatch.queues.nats.clock import Clock
from hermes_synapse.dispatch.queues.nats.gates import Gates
from hermes_synapse.dispatch.queues.nats.janitor import Janitor
from hermes_synapse.dispatch.queues.nats.lanes import Lanes
from hermes_synapse.dispatch.queues.nats.layout import open_layout
from hermes_synapse.dispatch.queues.nats.link import Link
from hermes_synapse.dispatch.queues.nats.rosters import Rosters
from hermes_synapse.dispatch.queues.nats.store import Entry, Store
from hermes_synapse.dispatch.queues.nats.stream import token
from hermes_synapse.dispatch.queues.nats.tally import Tally
from hermes_synapse.dispatch.queues.nats.writer import Draft, Writer
from hermes_synapse.errors import StorageError

_BESIDE_A_RESULT = 32 * 1024
"""Room in a message for the rest of a task: a small envelope, an agent's name, an error and a note."""
_SMALLEST_MAX_PAYLOAD = 64 * 1024
_SHARE_FOR_SUBMITS = 0.75
"""Of a bucket that has a size limit. If new tasks could fill it, no result could be stored and it would never drain."""
_WAITS_FOR_ROOM = (0.005, 0.02, 0.1, 0.2)
_RESULT_TRUSTED_FOR = 5.0
_CLOCK_SKEW = 60.0
"""The most by which the servers of a cluster are expected to disagree."""


class NatsQueue:
    shared = True

    def __init__(self, link: Link, settings: Settings, options: Options) -> None:
        layout = open_layout(link, settings)
        if link.max_payload < _SMALLEST_MAX_PAYLOAD:
            raise StorageError(f"the NATS server's max_payload must be at least {_SMALLEST_MAX_PAYLOAD:,} bytes")
        self.max_bytes = min(MAX_VALUE_BYTES, link.max_payload - _BESIDE_A_RESULT)
        self._trusted_for = min(_RESULT_TRUSTED_FOR, options.retention)
        self._clock = clock = Clock(layout.control)
        self._store = store = Store(layout.tasks, clock)
        self._lanes = lanes = Lanes(layout.work)
        self._gates = gates = Gates(layout.control, store, clock)
        self._bells = bells = Bells(link, settings.namespace, options.signals, clock)
        self._batches = batches = Batches(layout.batches, store)
        self._writer = Writer(store, lanes, batches, gates, bells, clock)
        self._janitor = Janitor(store, layout.control, batches, clock, options)
        self._tally = Tally(store, layout.control)
        rosters = Rosters(layout.control, clock)

        self.now, self.close = clock.now, link.close
        self.claim, self.addressed = Claims(store, lanes, gates, self._writer, bells, clock).claim, lanes.addressed
        self.pending, self.gates, self.counts = batches.pending, gates.all, self._tally.counts
        self.announce, self.rosters = rosters.announce, rosters.live

    def add(self, records: Sequence[Record], capacity: int | None) -> list[Record]:
        keys = [token(record.id) for record in records]
        # An id that the Dispatcher made up is new, and the write would find out if it were not.
        chosen = [key for key, record in zip(keys, records, strict=True) if record.digest or record.parent]
        known = {entry.key: entry for entry in self._store.read(chosen)}
        stored = {key: entry.record() for key, entry in known.items() if entry.state}
        drafts = [
            Draft(Entry(key, known[key].revision if key in known else 0, r.dump_envelope(), r.dump_state()), r)
            for key, r in zip(keys, records, strict=True)
            if key not in stored
        ]
        if drafts:
            sizes = [len(entry.envelope) + len(entry.state) for entry, _ in drafts]
            self._store.bucket.check_size(max(sizes), "a task with its goal, context and payload")
            if capacity is not None:
                self._check_space(sum(sizes))
                drafts = drafts[: self._room(capacity, len(drafts))]
            stored |= self._writer.create(drafts)
        count = next((index for index, key in enumerate(keys) if key not in stored), len(keys))
        return [stored[key] for key in keys[:count]]

    def update(self, ids: Sequence[str], change: Change) -> list[Record | None]:
        def edit(_entry: Entry, record: Record, now: float) -> bool:
            return change(record, now)

        keys = [token(id) for id in ids]
        changed = self._writer.edit([entry for key in keys if (entry := self._store.recall(key))], edit)
        changed |= self._writer.edit(self._store.read([key for key in keys if key not in changed]), edit)
        return [changed.get(key) for key in keys]

    def get(self, ids: Sequence[str]) -> list[Record | None]:
        self._bells.hear_endings()
        keys, recent = [token(id) for id in ids], self.now() - self._trusted_for
        found: dict[str, Record] = {}
        for key in keys:
            # Nothing but erasing changes a task that is done.
            if (entry := self._store.recall(key)) and entry.state and not entry.ticket:
                record = entry.record()
                if record.status == "done" and record.finished > recent:
                    found[key] = record
        entries = self._store.read([key for key in keys if key not in found])
        found.update((entry.key, entry.record()) for entry in entries if entry.state)
        return [found.get(key) for key in keys]

    def scan(self, type: str | None, status: str | None, batch: str | None) -> Iterator[Record]:
        for page in self._unfinished() if status in ("waiting", "running") else self._store.scan(0.0):
            for record in sorted(map(Entry.record, page), key=lambda record: record.created):
                if type in (None, record.type) and status in (None, record.status) and batch in (None, record.batch):
                    yield record

    def log(self, batch: str, cursor: int, limit: int) -> list[tuple[int, Record]]:
        self._bells.hear_endings()
        return self._batches.log(batch, cursor, limit)

    def change_gate(self, type: str, change: Callable[[Gate, float], None]) -> None:
        def running() -> Iterator[Entry]:
            for page in self._unfinished():
                yield from (e for e in page if (record := e.record()).status == "running" and record.type == type)

        self._gates.change(type, change, running)
        self._bells.ring([(type, True, 0.0)])

    def sweep(self) -> None:
        try:
            self._janitor.sweep()
            self._tally.sweep()
        finally:
            self._clock.adjust()

    def _unfinished(self) -> Iterator[list[Entry]]:
        """Pages that hold every task that is not over. Each was written after its ticket."""
        tickets, oldest = self._lanes.backlog()
        if tickets:
            yield from self._store.scan(max(oldest - _CLOCK_SKEW, 0.0))

    def _room(self, capacity: int, wanted: int) -> int:
        # A ticket leaves a moment after its task's result can be read.
        for pause in _WAITS_FOR_ROOM:
            if (room := capacity - self._lanes.backlog()[0]) >= wanted:
                break
            time.sleep(pause)
        return max(room, 0)

    def _check_space(self, size: int) -> None:
        bucket = self._store.bucket
        info = bucket.call("STREAM.INFO")
        if 0 < (limit := info["config"]["max_bytes"]) < (info["state"]["bytes"] + size) / _SHARE_FOR_SUBMITS:
            raise StorageError(
                f"NATS has no room in the stream {bucket.name}: "
                f"new tasks may fill {_SHARE_FOR_SUBMITS:.0%} of its max_bytes of {limit:,}"
            )
