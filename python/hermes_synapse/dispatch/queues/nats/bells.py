"""Wakes the workers and waiters of every process, over plain NATS. A lost message costs them up to a second."""

import json
import math
import threading
from collections.abc import Collection
from contextlib import suppress
from functools import partial

from nats.aio.msg import Msg

from hermes_synapse.dispatch.queues.contract import Signals
from hermes_synapse.dispatch.queues.nats.clock import Clock
from hermes_synapse.dispatch.queues.nats.link import Link
from hermes_synapse.dispatch.queues.nats.stream import token
from hermes_synapse.errors import StorageError

Work = tuple[str, bool, float]
"""A type, whether the task is for one agent, and when it falls due (0 for now)."""

_TICKS_PER_SECOND = 100
_HORIZON = 10.0
"""A task that is due later than this is left to the workers' regular look."""
_LAGS = (0.015, 0.1)
"""The broker's timer for a delayed ticket fires a little late, and later still when it is busy."""


class Bells:
    def __init__(self, link: Link, namespace: str, signals: Signals, clock: Clock) -> None:
        self._link, self._signals, self._clock = link, signals, clock
        self._prefix = f"synapse.{namespace}.bell."
        self._lock = threading.Lock()
        self._alarms: dict[str, set[int]] = {}
        """For each type that is claimed here, the ticks at which a ticket should come back."""
        self._hears_endings = False
        link.on_connect = self._wake_all

    def hear_work(self, type: str) -> None:
        if type not in self._alarms:
            self._alarms[type] = set()
            self._link.listen(self._prefix + token(type), partial(self._on_work, type))

    def hear_endings(self) -> None:
        if not self._hears_endings:
            self._hears_endings = True
            self._link.listen(f"{self._prefix}over", lambda message: self._signals.finished(json.loads(message.data)))

    def ring(self, work: Collection[Work], ended: Collection[str] = ()) -> None:
        messages = []
        earliest: dict[tuple[str, bool], float] = {}
        for type, addressed, due in work:
            self.set_alarm(type, due)
            earliest[type, addressed] = min(due, earliest.get((type, addressed), due))
        for (type, addressed), due in earliest.items():
            self._signals.work(type, addressed)
            messages.append((self._prefix + token(type), json.dumps([addressed, due]).encode()))
        if ended:
            self._signals.finished(ended)
            ids = json.dumps(list(ended)).encode()
            messages.append((f"{self._prefix}over", ids if len(ids) < self._link.max_payload else b"null"))
        with suppress(StorageError):
            self._link.tell(messages)

    def set_alarm(self, type: str, due: float) -> None:
        now = self._clock.now()
        if type in self._alarms and 0 < due < now + _HORIZON:
            with self._lock:
                ticks = self._alarms[type]
                ticks.update(math.ceil((due + lag) * _TICKS_PER_SECOND) for lag in _LAGS)
                if len(ticks) > 2 * _HORIZON * _TICKS_PER_SECOND:  # No one has been claiming.
                    self._alarms[type] = {tick for tick in ticks if tick > now * _TICKS_PER_SECOND}

    def next_alarm(self, type: str, looked_at: float) -> float:
        """Seconds until a ticket should come back that a look at that time could not have found, or inf."""
        with self._lock:
            self._alarms[type] = ticks = {tick for tick in self._alarms[type] if tick > looked_at * _TICKS_PER_SECOND}
            return max(min(ticks, default=math.inf) / _TICKS_PER_SECOND - self._clock.now(), 0.0)

    def _on_work(self, type: str, message: Msg) -> None:
        addressed, due = json.loads(message.data)
        self.set_alarm(type, due)
        self._signals.work(type, addressed)

    def _wake_all(self) -> None:
        self._signals.work(None, True)
        self._signals.finished(None)
