"""The order of writes for every change to a task: pointers, then the task, then what may safely be lost."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from hermes_synapse.dispatch.queues.contract import Record
from hermes_synapse.dispatch.queues.nats.batches import Batches
from hermes_synapse.dispatch.queues.nats.bells import Bells, Work
from hermes_synapse.dispatch.queues.nats.clock import Clock
from hermes_synapse.dispatch.queues.nats.gates import Gates
from hermes_synapse.dispatch.queues.nats.lanes import Lanes
from hermes_synapse.dispatch.queues.nats.store import Entry, Store
from hermes_synapse.errors import StorageError

_QUICK = 1.0
"""Tasks that are claimed together are expected to end within this, before their tickets come back."""

Edit = Callable[[Entry, Record, float], bool]
"""A `Change` that is also given a draft of the task's next entry."""


class Draft(NamedTuple):
    entry: Entry
    """The next revision, still numbered as the one that it replaces."""
    record: Record


class Writer:
    def __init__(self, store: Store, lanes: Lanes, batches: Batches, gates: Gates, bells: Bells, clock: Clock) -> None:
        self._store, self._lanes, self._batches = store, lanes, batches
        self._gates, self._bells, self._clock = gates, bells, clock

    def create(self, drafts: Sequence[Draft]) -> dict[str, Record]:
        """Store new tasks. Answers by key, with the task that got there first where there is one."""
        stored: dict[str, Record] = {}
        while drafts:
            again = []
            for (entry, record), found in zip(drafts, self._commit(drafts), strict=True):
                if found.state:
                    stored[entry.key] = record if found is entry else found.record()
                else:
                    again.append(Draft(Entry(entry.key, found.revision, entry.envelope, entry.state), record))
            drafts = again
        return stored

    def edit(self, entries: Sequence[Entry], edit: Edit) -> dict[str, Record]:
        """Apply `edit` to each task, again if another writer came first. Answers with those changed, by key."""
        changed: dict[str, Record] = {}
        while entries:
            drafts, now = [], self._clock.now()
            for old in entries:
                if old.state:
                    record = old.record()
                    entry = Entry(old.key, old.revision, old.envelope, old.state, old.ticket, old.receipt, 0, old.body)
                    if edit(entry, record, now):
                        entry.state = record.dump_state()
                        drafts.append(Draft(entry, record))
            entries = []
            for (entry, record), found in zip(drafts, self._commit(drafts), strict=True):
                if found is entry:
                    changed[entry.key] = record
                else:
                    entries.append(found)
        return changed

    def _commit(self, drafts: Sequence[Draft]) -> list[Entry]:
        tickets = [(entry.ticket, entry.receipt) for entry, _ in drafts]
        opening = [draft for draft in drafts if not draft.entry.ticket and not draft.record.over]
        ending = [draft for draft in drafts if draft.record.over]
        self._lanes.issue(opening)
        self._batches.join(opening)
        self._batches.end(ending)
        for entry, _ in ending:
            entry.ticket, entry.receipt = 0, ""
        found = self._store.write([entry for entry, _ in drafts])
        outcome = zip(drafts, tickets, found, strict=True)
        self._follow_up([(draft, *ticket) for draft, ticket, stored in outcome if stored is draft.entry])
        return found

    def _follow_up(self, written: list[tuple[Draft, int, str]]) -> None:
        """Tell the tickets, the gates and the sleepers. Each would find out by itself, only later."""
        now = self._clock.now()
        work: set[Work] = set()
        stopped: defaultdict[str, list[Entry]] = defaultdict(list)
        ended, spent, undelivered, delays, leases = [], [], [], [], []
        for (entry, record), ticket, receipt in written:
            if record.status == "running":
                if len(written) == 1 or record.started < now - _QUICK:
                    leases.append((receipt, record.alarm - now))
                continue
            if receipt and self._gates.limits_flight(record.type):
                stopped[record.type].append(entry)
            if not record.over:
                work.add((record.type, bool(record.target), record.due if receipt and record.due > now else 0.0))
                if receipt:
                    delays.append((receipt, min(record.due, record.alarm) - now))
                continue
            ended.append(record.id)
            if receipt:
                spent.append(receipt)
            elif ticket:
                undelivered.append(ticket)
        for type, entries in stopped.items():
            with suppress(StorageError):
                self._gates.vacate(type, entries)
            work.add((type, True, 0.0))
        self._lanes.drop(spent, undelivered)
        self._lanes.hold(leases)
        self._lanes.put_back(delays)
        self._bells.ring(work, ended)
