"""The thread that does a Dispatcher's regular chores with its queue."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable

from hermes_synapse._core.record import Record
from hermes_synapse.dispatch.node import Node

_BEAT = 1.0
_LONGEST_HEARTBEAT = 2.0
"""A heartbeat also brings the news of a cancel from another process, so a long lease must not make it rare."""
_RECHECKED_PER_BEAT = 256


class Keeper:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._stop = threading.Event()
        self._unchecked: deque[str] = deque()
        self._heartbeat = min(node.lease / 4, _LONGEST_HEARTBEAT)
        # Heartbeats have a thread to themselves, since a long sweep must not cost a lease.
        chores = [(min(_BEAT, node.lease / 2), self._tidy)]
        if node.queue.shared:
            chores.append((self._heartbeat / 2, self._renew))
        self._threads = [
            threading.Thread(target=self._repeat, args=chore, name="synapse-keeper", daemon=True) for chore in chores
        ]
        for thread in self._threads:
            thread.start()

    def close(self) -> None:
        self._stop.set()
        for thread in self._threads:
            thread.join()

    def _repeat(self, interval: float, chore: Callable[[], None]) -> None:
        while not self._stop.wait(interval):
            try:
                chore()
            except Exception as error:
                self._node.complain(error)

    def _renew(self) -> None:
        now = time.monotonic()
        runs = [run for run in self._node.runs() if now - run.renewed_at >= self._heartbeat]
        if runs and self._node.renew(task for run in runs for task in list(run.held.values())):
            for run in runs:
                run.renewed_at = now

    def _tidy(self) -> None:
        self._node.queue.sweep()
        self._recheck_awaited()
        self._node.presence.tell()
        self._warn_of_stalled_types()

    def _recheck_awaited(self) -> None:
        """Make up for a missed signal, and end tasks whose time has passed where no worker is left to notice."""
        node = self._node
        if not self._unchecked:
            self._unchecked.extend(node.board.awaited())
        ids = [self._unchecked.popleft() for _ in range(min(len(self._unchecked), _RECHECKED_PER_BEAT))]
        records, now = node.get(ids), node.queue.now()
        node.update([record.id for record in records if record and record.alarm <= now], Record.age)
        if ended := [id for id, record in zip(ids, records, strict=True) if record is None or record.over]:
            node.board.finished(ended)

    def _warn_of_stalled_types(self) -> None:
        new_types = self._node.intake.new_types
        types = [type for type, since in list(new_types.items()) if time.monotonic() - since >= _BEAT / 2]
        if not types:
            return
        agents, gates, log = self._node.presence.agents(), self._node.queue.gates(), self._node.journal.log
        for type in types:
            del new_types[type]
            paused = type in gates and gates[type].paused
            if (paused or type not in agents) and next(self._node.queue.scan(type, "waiting", None), None):
                if paused:
                    log(logging.WARNING, "paused", type=type, note="its tasks wait until it is resumed")
                if type not in agents:
                    log(logging.WARNING, "no_worker", type=type, note="its tasks wait until one starts")
