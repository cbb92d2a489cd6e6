"""The thread that enforces timeouts. It never calls the queue, so an outage cannot keep it from its job."""

import math
import threading
import time

from hermes_synapse.dispatch.node import Node


class Watchdog:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._alarm = threading.Event()
        self._next_look = math.inf
        self._thread = threading.Thread(target=self._serve, name="synapse-watchdog", daemon=True)
        self._thread.start()

    def look_by(self, deadline: float) -> None:
        if deadline < self._next_look and not self._alarm.is_set():
            self._alarm.set()

    def close(self) -> None:
        self._alarm.set()
        self._thread.join()

    def _serve(self) -> None:
        while True:
            self._next_look = math.inf
            self._alarm.clear()
            if self._node.closed:
                return
            now = time.monotonic()
            self._next_look = min((run.watch(now) for run in self._node.runs()), default=math.inf)
            self._alarm.wait(min(self._next_look - time.monotonic(), 3600))
