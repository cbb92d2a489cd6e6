"""The thread that enforces timeouts. It never calls the queue, so an outage cannot keep it from its job."""

import math
import threading
import time

from hermes_synapse.dispatch.bell import Bell
from hermes_synapse.dispatch.node import Node

_LINGER = 0.025


class Watchdog:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._alarm = Bell()
        self._next_look = math.inf
        self._thread = threading.Thread(target=self._serve, name="synapse-watchdog", daemon=True)
        self._thread.start()

    def look_by(self, deadline: float) -> None:
        if deadline < self._next_look:
            self._alarm.ring()

    def close(self) -> None:
        self._alarm.ring()
        self._thread.join()

    def _serve(self) -> None:
        alarmed = False
        while True:
            self._next_look = math.inf
            if self._node.closed:
                return
            now = time.monotonic()
            soonest = min((run.watch(now) for run in self._node.runs()), default=math.inf)
            # After an alarm more are likely, one for each bundle. To look again soon costs less than to be woken.
            self._next_look = min(soonest, now + _LINGER) if alarmed else soonest
            alarmed = self._alarm.wait(min(self._next_look - time.monotonic(), 3600))
