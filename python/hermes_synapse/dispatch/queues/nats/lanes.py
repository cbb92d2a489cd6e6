"""The work-queue stream: a ticket for each task that is not over, on a subject for each lane and priority.

A ticket stays until its task is over. Its redelivery is only a reminder to look at the task, and does no harm if it
comes early or twice.
"""

import threading
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

from hermes_synapse.dispatch.queues.contract import Record
from hermes_synapse.dispatch.queues.nats.consumer import Consumer
from hermes_synapse.dispatch.queues.nats.link import Delivery
from hermes_synapse.dispatch.queues.nats.store import Entry, Pointer
from hermes_synapse.dispatch.queues.nats.stream import NANOSECONDS, Stream, parse_time, token
from hermes_synapse.errors import StorageError

LONGEST_HOLD = 5.0
"""A running task may be given back just before its ticket is put off, so that is never for longer than this."""
_PRIORITIES = range(3)
_ANYONE = "any"
_ADDRESSED = "to-"
_LONGEST_DELAY = 86400.0


@lru_cache(maxsize=4096)
def _key(type: str, target: str, priority: int) -> str:
    # The target has to be read back from the subject, so it is not hashed.
    lane = _ADDRESSED + urlsafe_b64encode(target.encode()).decode() if target else _ANYONE
    return f"{token(type)}.{lane}.{priority}"


def _again_in(seconds: float) -> bytes:
    return b'-NAK {"delay":%d}' % (min(seconds, _LONGEST_DELAY) * NANOSECONDS) if seconds > 0 else b"-NAK"


class Lanes:
    def __init__(self, work: Stream) -> None:
        self._work = work
        self._consumers: dict[str, Consumer] = {}
        self._pulling: dict[str, threading.Lock] = {}

    def issue(self, tasks: Sequence[tuple[Entry, Record]]) -> None:
        """Give each entry a new ticket."""
        tickets = [(_key(r.type, r.target, r.priority), Pointer.to(entry).encode()) for entry, r in tasks]
        for (entry, _), sequence in zip(tasks, self._work.write(tickets), strict=True):
            entry.ticket, entry.receipt = sequence, ""

    def pull(self, type: str, target: str, limit: int) -> list[Delivery]:
        """Tickets of the highest priority that has any."""
        keys = [_key(type, target, priority) for priority in _PRIORITIES]
        if target:  # There may be thousands of agents, so theirs get a consumer only where there is work.
            keys = sorted(self._work.keys(keys[0].rpartition(".")[0] + ".*"))
        with self._pulling.setdefault(type, threading.Lock()):
            for key in keys:
                if key not in self._consumers:
                    self._consumers[key] = Consumer(self._work, key, lasting=not target)
                if tickets := self._consumers[key].pull(limit):
                    return tickets
        return []

    def addressed(self, type: str) -> set[str]:
        lanes = {key.split(".")[1] for key in self._work.keys(f"{token(type)}.>")} - {_ANYONE}
        return {urlsafe_b64decode(lane.removeprefix(_ADDRESSED)).decode() for lane in lanes}

    def drop(self, receipts: Sequence[str], undelivered: Sequence[int] = ()) -> None:
        """Remove tickets. One that this misses is dropped at its next delivery."""
        with suppress(StorageError):
            self._work.link.tell([(receipt, b"+ACK") for receipt in receipts])
            self._work.delete(undelivered)

    def put_back(self, delays: Sequence[tuple[str, float]]) -> None:
        """Have the ticket of each receipt delivered again after some seconds. One that this misses comes by itself."""
        with suppress(StorageError):
            self._work.link.ask([(receipt, _again_in(delay), None) for receipt, delay in delays], patience=0.5)

    def hold(self, leases: Sequence[tuple[str, float]]) -> None:
        """Keep the tickets of running tasks out of the way of new ones, for at most these seconds."""
        with suppress(StorageError):
            self._work.link.tell([(receipt, _again_in(min(lease, LONGEST_HOLD))) for receipt, lease in leases])

    def backlog(self) -> tuple[int, float]:
        """The number of tickets, and when the oldest was issued."""
        state = self._work.state()
        return state["messages"], parse_time(state["first_ts"]) if state["messages"] else 0.0
