"""Erases old tasks, and forgets older ids.

The bucket is in the order of last writes, and an ended task is next written when it is erased. So each job is a walk
through the bucket that keeps a fixed time behind the present, from a place that all Dispatchers share.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import chain

from hermes_synapse.dispatch.queues.contract import Options
from hermes_synapse.dispatch.queues.nats.batches import Batches
from hermes_synapse.dispatch.queues.nats.clock import Clock
from hermes_synapse.dispatch.queues.nats.link import Delivery
from hermes_synapse.dispatch.queues.nats.store import BODY, Pointer, Store
from hermes_synapse.dispatch.queues.nats.stream import Stream

_SLOWEST_BEAT = 60.0


@dataclass
class _Walk:
    key: str
    lag: float
    visit: Callable[[list[Delivery]], bool]
    """Says whether it is done with these messages."""
    due: float = 0.0


class Janitor:
    def __init__(self, store: Store, control: Stream, batches: Batches, clock: Clock, options: Options) -> None:
        self._store, self._control, self._batches, self._clock = store, control, batches, clock
        self._bucket, self._id_retention = store.bucket, options.id_retention
        self._beat = min(options.retention / 4, _SLOWEST_BEAT)
        self._walks = (
            _Walk("walk.erase", options.retention, self._erase),
            _Walk("walk.forget", options.id_retention - options.retention, self._forget),
        )
        self._trim_due = 0.0

    def sweep(self) -> None:
        now = self._clock.now()
        for walk in self._walks:
            if now >= walk.due:
                walk.due = now if self._step(walk, now - walk.lag) else now + self._beat
        if now >= self._trim_due:
            self._trim_due = now if self._batches.trim(now - self._id_retention) else now + self._beat

    def _step(self, walk: _Walk, before: float) -> bool:
        """Visit one page of what was written before a time. Says whether to go on at once."""
        place = self._control.read([walk.key])[0]
        first = self._bucket.first_from(int(place.data) if place else 1)
        if first is None or first.time > before:
            return False
        page = self._bucket.page(first.sequence)
        old = [message for message in page if message.time <= before]
        if not (old and walk.visit(old)):
            return False
        self._control.swap([(walk.key, b"%d" % (old[-1].sequence + 1), place.sequence if place else 0)])
        return len(old) == len(page)

    def _erase(self, page: list[Delivery]) -> bool:
        erased, spent = [], []
        for entry in chain.from_iterable(self._store.entries(page)):
            if not entry.state:  # It has shut out a late writer for long enough.
                spent.append(entry.revision)
            elif (record := entry.record()).erase():
                envelope, state = record.dump_envelope(), record.dump_state()
                erased.append(replace(entry, envelope=envelope, state=state, body=0, shed=entry.body))
            elif entry.shed:
                spent.append(entry.shed)
        self._bucket.delete(spent + [entry.shed for entry in self._store.write(erased) if entry.shed])

        # A submitter that died, or lost a race for an id, may have left an envelope that no task names.
        prefix = self._bucket.prefix + BODY
        loose = [message for message in page if message.subject.startswith(prefix)]
        owners = self._store.follow([Pointer.load(m.subject.removeprefix(prefix), m.time) for m in loose])
        pairs = zip(loose, owners, strict=True)
        self._bucket.delete([m.sequence for m, owner in pairs if owner and owner.body != m.sequence])
        return None not in owners

    def _forget(self, page: list[Delivery]) -> bool:
        for entries in self._store.entries(page):
            erased = [entry for entry in entries if entry.state and entry.record().erased]
            self._bucket.delete([entry.shed for entry in erased if entry.shed])
            self._bucket.delete([entry.revision for entry in erased])
        return True
