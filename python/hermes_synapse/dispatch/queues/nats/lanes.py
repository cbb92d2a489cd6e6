"""The work-queue stream: a ticket for each task that is not over, on a subject for each lane and priority.

A ticket stays until its task is over. Its redelivery is only a reminder to look at the task, so heartbeats leave it
alone, and it does no harm if it comes early or twice.
"""

import threading
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

from hermes_synapse.dispatch.queues.contract import Record
from hermes_synapse.dispatch.queues.nats.link import Delivery
from hermes_synapse.dispatch.queues.nats.store import Entry, Pointer
from hermes_synapse.dispatch.queues.nats.stream import NANOSECONDS, Stream, parse_time, token
from hermes_synapse.errors import StorageError

_PRIORITIES = range(3)
_ANYONE = "any"
_ADDRESSED = "to-"
_ACK_WAIT = 2 * NANOSECONDS
_UNUSED_LANE = 3600 * NANOSECONDS
_LONGEST_DELAY = 86400.0


@lru_cache(maxsize=4096)
def _key(type: str, target: str, priority: int) -> str:
    # The target has to be read back from the subject, so it is not hashed.
    lane = _ADDRESSED + urlsafe_b64encode(target.encode()).decode() if target else _ANYONE
    return f"{token(type)}.{lane}.{priority}"


class Lanes:
    def __init__(self, work: Stream) -> None:
        self._work = work
        self._consumers: set[str] = set()
        """Those known to exist."""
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
                if tickets := self._pull(key, limit, lasting=not target):
                    return tickets
        return []

    def _pull(self, key: str, limit: int, *, lasting: bool) -> list[Delivery]:
        name = token(key)
        if name not in self._consumers:
            config = {
                "durable_name": name,
                "filter_subject": self._work.prefix + key,
                "ack_policy": "explicit",
                "ack_wait": _ACK_WAIT,
                "max_ack_pending": -1,
                "inactive_threshold": 0 if lasting else _UNUSED_LANE,
            }
            self._work.add_consumer(name, config)
        self._consumers.discard(name)
        tickets = self._work.link.pull(self._work.name, name, limit)
        if lasting:
            self._consumers.add(name)
        return tickets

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
        requests = [
            (receipt, b'-NAK {"delay":%d}' % (min(delay, _LONGEST_DELAY) * NANOSECONDS) if delay > 0 else b"-NAK", None)
            for receipt, delay in delays
        ]
        with suppress(StorageError):
            self._work.link.ask(requests, patience=0.5)

    def backlog(self) -> tuple[int, float]:
        """The number of tickets, and when the oldest was issued."""
        state = self._work.call("STREAM.INFO")["state"]
        return state["messages"], parse_time(state["first_ts"]) if state["messages"] else 0.0
