"""From tickets to running tasks."""

from hermes_synapse.dispatch.queues.contract import Claim, Offer, Record
from hermes_synapse.dispatch.queues.nats.bells import Bells
from hermes_synapse.dispatch.queues.nats.clock import Clock
from hermes_synapse.dispatch.queues.nats.gates import Gates
from hermes_synapse.dispatch.queues.nats.lanes import LONGEST_HOLD, Lanes
from hermes_synapse.dispatch.queues.nats.link import Delivery
from hermes_synapse.dispatch.queues.nats.store import Entry, Pointer, Store
from hermes_synapse.dispatch.queues.nats.writer import Writer

_SHORTEST_DELAY = 0.005


class Claims:
    def __init__(self, store: Store, lanes: Lanes, gates: Gates, writer: Writer, bells: Bells, clock: Clock) -> None:
        self._store, self._lanes, self._gates = store, lanes, gates
        self._writer, self._bells, self._clock = writer, bells, clock

    def claim(self, type: str, target: str, limit: int, offer: Offer) -> Claim:
        self._bells.hear_work(type)
        limit, wait = self._gates.peek(type, limit)
        if not limit:
            return Claim([], wait)
        looked_at = self._clock.now()
        tickets = self._lanes.pull(type, target, limit)
        if not tickets:
            return Claim([], self._bells.next_alarm(type, looked_at))

        ready = self._ready(type, tickets)
        admission = self._gates.admit(type, [entry for entry, _ in ready])
        allowed = admission.allowed
        self._lanes.put_back([(ticket.receipt, 0.0) for _, ticket in ready[allowed:]])
        held = {entry.key: ticket for entry, ticket in ready[:allowed]}

        def take(entry: Entry, record: Record, now: float) -> bool:
            if entry.ticket != held[entry.key].sequence:
                return False
            entry.receipt = held[entry.key].receipt
            return offer.take(record, now) or (record.dump_state() != entry.state)

        changed = self._writer.edit([entry for entry, _ in ready[:allowed]], take)
        started = [changed[key] for key in held if key in changed and changed[key].status == "running"]
        self._gates.refund(type, admission, allowed - len(started))
        return Claim(started, 0.0)

    def _ready(self, type: str, tickets: list[Delivery]) -> list[tuple[Entry, Delivery]]:
        """The tasks on which an offer can act now. The other tickets are dropped or put off."""
        ready, spent, delays = [], [], []
        tickets = list({ticket.sequence: ticket for ticket in tickets}.values())
        entries, now = self._entries(tickets), self._clock.now()
        for ticket, entry in zip(tickets, entries, strict=True):
            if entry is None:  # Its submitter is between two writes. The longer that takes, the less often we look.
                due = now + max(now - ticket.time, _SHORTEST_DELAY)
            elif entry.ticket != ticket.sequence:
                spent.append(ticket.receipt)
                continue
            else:
                record = entry.record()
                due = min(record.alarm, record.due if record.status == "waiting" else now + LONGEST_HOLD)
                if due <= now:
                    ready.append((entry, ticket))
                    continue
            delays.append((ticket.receipt, due - now))
            self._bells.set_alarm(type, due)
        self._lanes.drop(spent)
        self._lanes.put_back(delays)
        return ready

    def _entries(self, tickets: list[Delivery]) -> list[Entry | None]:
        pointers = [Pointer.load(ticket.data.decode(), ticket.time) for ticket in tickets]
        guesses = [
            entry if ticket.first and (entry := self._store.recall(pointer.key)) and entry.ticket == ticket.sequence
            else None
            for ticket, pointer in zip(tickets, pointers, strict=True)
        ]  # fmt: skip
        read = iter(self._store.follow([p for p, guess in zip(pointers, guesses, strict=True) if guess is None]))
        return [guess or next(read) for guess in guesses]
