"""What a Dispatcher needs from a queue.

A queue stores records, finds the ones that are due, and applies changes to them atomically. It decides nothing: what
a claim, a failure, a lapse or an expiry does to a task is in `Record` and `Offer`, and what a pause or a limit allows
is in `Gate`. Whenever a queue has changed a record, it files it by its new state:

- waiting: claimable from `due` on, in the lane (`type`, `target`), by `priority` and then oldest first;
- running: claimable by no one, and counted as in flight for its type, until `alarm`;
- over: no longer counted against the capacity, and appended to the log of its `batch`, if it has one.

Rules for every method:

- It may be called from many threads at once, and a shared queue also from many processes.
- A write is durable when the call returns. Each record changes atomically; a call as a whole need not.
- A callback (`Offer.take`, a `change`) is quick, and may be called on any thread and again on a fresh copy after a lost
  compare-and-set. Only the call whose outcome was stored counts.
- A queue that is unreachable, damaged or out of space raises StorageError within seconds, and evicts nothing. The
  caller may repeat any call, since ids and fencing tokens make that harmless.
- Lists of ids or records hold at most `MAX_BATCH` items, with no id twice. Answers are in the same order.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from hermes_synapse._core.record import Offer, Record
from hermes_synapse.dispatch.queues.gate import Gate

MAX_BATCH = 1024
MAX_VALUE_BYTES = 8 * 1024 * 1024

Change = Callable[[Record, float], bool]
"""Is given a record and the queue's time. It changes the record in place, and says whether it did."""


class Signals(Protocol):
    """How a queue wakes the threads of its own Dispatcher, after a change made by any process.

    Signals are hints: a needless one costs a read, and a missed one costs a second or so, after which the sleeper looks
    for itself. They return at once, never call the queue, and may be sent from any thread.
    """

    def work(self, type: str | None, addressed: bool = False) -> None:
        """A claim on `type` (None: any type) may have a new answer, perhaps in an agent's own lane (`addressed`).

        Send it when a record becomes waiting, even if not yet due; when `change_gate` changes a gate; and when a task
        stops running under an in-flight limit.
        """

    def hand_over(self, type: str, claim: Callable[[Offer], list[Record]]) -> bool:
        """If an agent of `type` is free, call `claim` now with its offer, and run the records that it started.

        Says whether `claim` was called. This lets a queue store a new task and its claim in one write. It is the one
        signal that may block, so it is sent from the submitter's thread and under no lock.
        """

    def finished(self, ids: Collection[str] | None) -> None:
        """These tasks are over. None means that any may be, which costs a `get` of all that are `awaited`."""

    def awaited(self) -> Collection[str]:
        """The ids that some thread is waiting for, for a queue that has to watch them one by one."""

    def listening(self) -> bool:
        """Whether there is any worker or waiter to wake. While there is none, a queue need not watch for changes."""


@dataclass(frozen=True)
class Options:
    """The second argument of a queue module's `open_queue(url, options) -> Queue`. Its own settings are in the URL."""

    signals: Signals
    lease: float
    """The usual length of a lease, in seconds. An `Offer` may ask for another."""
    retention: float
    """Seconds from a task's end until its content is erased."""
    id_retention: float
    """Seconds from a task's end until its id is forgotten too. Never less than `retention`."""


class Claim(NamedTuple):
    records: list[Record]
    wait: float
    """Seconds until time alone may let more start (a task falls due, the gate opens), or inf. 0 if some may now."""


@dataclass
class Counts:
    """The tasks of one type that the queue still knows."""

    waiting: int = 0
    running: int = 0
    done: int = 0
    failed: int = 0
    cancelled: int = 0
    oldest: float | None = None
    """When the oldest waiting task was created."""


class Queue(Protocol):
    shared: bool
    """Whether other processes can see the queue. If not, it hands out the very records that it keeps, not copies."""
    max_bytes: int
    """The limit on a payload's or a result's JSON: `MAX_VALUE_BYTES`, or less if a broker needs it."""

    def now(self) -> float:
        """The queue's clock, in Unix seconds. It must be cheap: no round trip."""

    def add(self, records: Sequence[Record], capacity: int | None) -> list[Record]:
        """Store each waiting record, unless its id is known. Answers with the stored record, new or old, for each.

        It stops, with a shorter answer, at the first new record that would make more than `capacity` tasks that are
        not over; submitters that race may overshoot by a batch each. An envelope too large for the broker is a
        LimitError.
        """

    def claim(self, type: str, target: str, limit: int, offer: Offer) -> Claim:
        """Start up to `limit` tasks of one lane. It does not wait for work.

        Ask the type's gate for its `allowance`, show that many due records to `offer.take`, store every one of them,
        and `spend` the number that started; the gate and the count in flight must hold across processes. Answers with
        those that started. If all that were shown were refused and more may be due, `wait` is 0.
        """

    def addressed(self, type: str) -> Collection[str]:
        """The targets whose lanes of `type` may hold waiting tasks."""

    def update(self, ids: Sequence[str], change: Change) -> list[Record | None]:
        """Apply `change` to each record, and store those that it changed. Answers with them, and None for the rest.

        Heartbeats, results, failures, cancelling and requeueing all come this way. The envelope never changes.
        """

    def get(self, ids: Sequence[str]) -> list[Record | None]:
        """The records as they are now, and None for an unknown id."""

    def scan(self, type: str | None, status: str | None, batch: str | None) -> Iterator[Record]:
        """The records that match (None matches all), roughly oldest first. It may be slow, and be left unfinished."""

    def log(self, batch: str, cursor: int, limit: int) -> list[tuple[int, Record]]:
        """The batch's tasks that are over, in the order in which they ended, each with its position after `cursor`.

        Positions are above 0 and only grow; none may appear later below one already seen. A requeued task leaves the
        log, and comes back at a new position. The answer is empty only if nothing follows `cursor`.
        """

    def pending(self, batch: str) -> bool:
        """Whether some task of the batch is not in its log yet."""

    def change_gate(self, type: str, change: Callable[[Gate, float], None]) -> None:
        """Atomically apply `change`, with the queue's time, to the type's gate, which starts as `Gate()`."""

    def gates(self) -> dict[str, Gate]:
        """The gates that were ever changed, by type."""

    def counts(self) -> dict[str, Counts]:
        """By type. Only `status` asks, so it may be slow."""

    def announce(self, node: str, roster: bytes | None, ttl: float) -> None:
        """Keep a Dispatcher's list of its agents for `ttl` seconds, or drop it (None). `node` is hexadecimal."""

    def rosters(self) -> dict[str, bytes]:
        """What has been announced and is still live, by node."""

    def sweep(self) -> None:
        """Apply `age` to the records whose `alarm` has passed, `erase` after the retention, and forget old ids.

        Every open Dispatcher calls it about once a second, so it must cost next to nothing when there is nothing to do.
        It may leave part of a large job to later calls, erasing to a slower beat, and `age` to `Offer.take` if the
        broker redelivers; whoever waits for a task ages it too.
        """

    def close(self) -> None:
        """Free threads, files and connections. Later calls raise StorageError, or still work."""


__all__ = [
    "MAX_BATCH",
    "MAX_VALUE_BYTES",
    "Change",
    "Claim",
    "Counts",
    "Gate",
    "Offer",
    "Options",
    "Queue",
    "Record",
    "Signals",
]
