"""What the parts of one Dispatcher share: its queue, its settings and the attempts under way."""

import logging
import math
import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, TypeVar

from hermes_synapse.dispatch.checks import check_amount, check_count
from hermes_synapse.dispatch.presence import Presence
from hermes_synapse.dispatch.queues import open_queue
from hermes_synapse.dispatch.queues.contract import MAX_BATCH, Change, Options, Record
from hermes_synapse.dispatch.switchboard import Switchboard
from hermes_synapse.errors import StorageError, SynapseError

if TYPE_CHECKING:
    from hermes_synapse.dispatch.crew import Crew
    from hermes_synapse.dispatch.intake import Intake
    from hermes_synapse.dispatch.journal import Journal
    from hermes_synapse.dispatch.run import Run
    from hermes_synapse.dispatch.task import Task

T = TypeVar("T")

_DAY = 86400.0


@dataclass(frozen=True)
class Settings:
    """The `dispatch` block of the settings file."""

    lease: float = 30.0
    retention: float = 7 * _DAY
    id_retention: float = 90 * _DAY
    capacity: int = 1_000_000
    queue: str | None = None
    """The URL for the commands that need a shared queue."""

    def __post_init__(self) -> None:
        check_amount(self.lease, "lease")
        check_amount(self.retention, "retention")
        check_amount(self.id_retention, "id_retention")
        check_count(self.capacity, "capacity")


def chunks(items: Iterable[T], size: int = MAX_BATCH) -> Iterator[list[T]]:
    rest = iter(items)
    while chunk := list(islice(rest, size)):
        yield chunk


class Node:
    intake: "Intake"

    def __init__(self, url: str | None, settings: Settings, journal: "Journal") -> None:
        self.name = os.urandom(8).hex()
        self.journal = journal
        self.board = Switchboard()
        self.crews: dict[str, Crew] = {}
        self.closed = False
        self.cancels = 0
        self.handed_over: dict[str, Task] = {}
        """The task that a submit last gave straight to one of our workers, until its outcome is recorded."""
        id_retention = max(settings.id_retention, settings.retention)
        self.queue = open_queue(url, Options(self.board, settings.lease, settings.retention, id_retention))
        # In memory the workers cannot die without the queue, so a lease could only lapse by mistake.
        self.lease = settings.lease if self.queue.shared else math.inf
        self.presence = Presence(self)
        self._complained = -math.inf

    def check_open(self) -> None:
        if self.closed:
            raise SynapseError("this Dispatcher is closed")

    def get(self, ids: Sequence[str]) -> list[Record | None]:
        return [record for chunk in chunks(ids) for record in self.queue.get(chunk)]

    def update(self, ids: Sequence[str], change: Change) -> list[Record | None]:
        return [record for chunk in chunks(ids) for record in self.queue.update(chunk, change)]

    def renew(self, tasks: Iterable["Task"]) -> bool:
        """Send a heartbeat for each attempt, and cancel those that no longer hold their task. False in an outage."""
        latest = {task.id: task for task in sorted(tasks, key=lambda task: task.token)}

        def change(record: Record, now: float) -> bool:
            task = latest[record.id]
            lease = max(self.lease if self.queue.shared else 0.0, record.lease_until - now)
            return record.renew(task.token, lease, task._fraction, task._note, now)

        try:
            renewed = self.update(list(latest), change)
        except StorageError as error:
            self.complain(error)
            return False
        for task, record in zip(latest.values(), renewed, strict=True):
            if record is None:
                task._cancel()
        return True

    def cancel(self, id: str) -> bool:
        if self.queue.update([id], Record.cancel)[0] is None:
            return False
        self.cancels += 1
        # Workers in other processes learn of it from their next heartbeat.
        for run in self.runs():
            if (task := run.held.get(id)) is not None:
                task._cancel()
        return True

    def runs(self) -> list["Run"]:
        return [run for crew in list(self.crews.values()) for run in list(crew.runs)]

    def patiently(self, call: Callable[[], T], deadline: float = math.inf) -> T:
        """`call()`, tried again through an outage of the queue until `deadline` or the Dispatcher's end."""
        delay = 0.02
        while True:
            try:
                return call()
            except StorageError as error:
                if self.closed or time.monotonic() + delay > deadline:
                    raise
                self.complain(error)
            time.sleep(delay)
            delay = min(2 * delay, 1.0)

    def complain(self, error: Exception) -> None:
        """Log trouble with the queue, but not for every call that runs into it."""
        if not self.closed and time.monotonic() - self._complained > 10:
            self._complained = time.monotonic()
            self.journal.log(logging.WARNING, "queue_error", error=self.journal.explain(error))
