"""Starting a Dispatcher's workers, and bringing them to an end."""

import inspect
import logging
import os
import platform
import threading
import time
from collections.abc import Callable
from itertools import count
from typing import Any

from hermes_synapse.dispatch.checks import check_count, check_name
from hermes_synapse.dispatch.crew import Crew
from hermes_synapse.dispatch.event_loop import EventLoop
from hermes_synapse.dispatch.node import Node
from hermes_synapse.dispatch.run import Run
from hermes_synapse.dispatch.task import Task
from hermes_synapse.dispatch.team import Agent
from hermes_synapse.dispatch.waiting import deadline_after
from hermes_synapse.dispatch.watchdog import Watchdog
from hermes_synapse.errors import InputError

_ABORT_GRACE = 3.0

_numbers = count(1)


class Worker:
    """One agent's subscription to one task type."""

    def __init__(self, crew: Crew, agent: Agent) -> None:
        self._crew, self._agent = crew, agent

    @property
    def agent(self) -> str:
        return self._agent.name

    def close(self) -> None:
        """Take no more tasks. Those that are running go on to their end."""
        self._crew.dismiss(self._agent)
        self._crew.node.presence.tell()

    def join(self, timeout: float | None = None) -> bool:
        """After `close`: wait until the agent's running tasks are recorded. False if `timeout` came first."""
        _wait(lambda: not self._agent.running, deadline_after(timeout))
        return not self._agent.running


class Workforce:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._lock = threading.Lock()
        self._loop = EventLoop()
        self._watchdog = Watchdog(node)

    def add(self, type: str, function: Callable[[Task], Any], name: str | None, concurrency: int) -> Worker:
        type = check_name(type, "a task's type")
        if not callable(function):
            raise InputError("a worker must be a function of the task; for a program, pass Command(...)")
        name = f"{platform.node()}-{os.getpid()}-{next(_numbers)}" if name is None else check_name(name, "agent")
        is_async = any(map(inspect.iscoroutinefunction, (function, function.__class__.__call__)))
        agent = Agent(name, function, is_async, check_count(concurrency, "concurrency"))
        with self._lock:
            self._node.check_open()
            if type not in self._node.crews:
                self._node.crews[type] = Crew(type, self._node, self._watchdog, self._loop)
                self._node.board.stirrers[type] = self._node.crews[type].stir
                self._node.board.takers[type] = self._node.crews[type].take
            crew = self._node.crews[type]
            crew.enlist(agent)
        self._node.presence.tell(joining=True)
        return Worker(crew, agent)

    def drain(self, deadline: float) -> None:
        """Wait for the running tasks. In memory, where nothing outlives us, wait also for those that can start."""
        crews = list(self._node.crews.values())
        if any(threading.current_thread() in crew.threads for crew in crews):
            return  # A worker that closes its own Dispatcher would be waiting for itself.
        if not self._node.queue.shared:
            _wait(lambda: _all_idle(crews), deadline)
        self._stop()
        _wait(lambda: not any(crew.busy() for crew in crews), deadline)

    def abort(self) -> None:
        """Cancel the attempts under way, kill their commands, and give their tasks back."""
        self._stop()
        abandoned: set[Run] = set()

        def all_recorded() -> bool:
            for run in set(self._node.runs()) - abandoned:
                abandoned.add(run)
                run.abandon()
            return not any(crew.busy() for crew in list(self._node.crews.values()))

        _wait(all_recorded, time.monotonic() + _ABORT_GRACE)
        if abandoned:
            self._node.journal.log(logging.INFO, "interrupted", runs=len(abandoned))

    def close(self) -> None:
        """Call once the node is closed."""
        self._loop.close()
        self._watchdog.close()
        # A killed command needs a moment to remove its prompt file; a function that ignores `cancelled` is left.
        deadline = time.monotonic() + 0.5
        for crew in self._node.crews.values():
            crew.stir(False)
            for thread in crew.threads:
                if thread is not threading.current_thread():
                    thread.join(max(0.0, deadline - time.monotonic()))

    def _stop(self) -> None:
        for crew in list(self._node.crews.values()):
            crew.stop()
        self._node.presence.tell()


def _all_idle(crews: list[Crew]) -> bool:
    # A run in one crew may hand work to a crew that has already been looked at.
    started = sum(crew.runs_started for crew in crews)
    idle = all(crew.idle() for crew in crews * 2)
    return idle and started == sum(crew.runs_started for crew in crews)


def _wait(condition: Callable[[], bool], deadline: float) -> None:
    delay = 0.0002
    while not condition() and time.monotonic() < deadline:
        time.sleep(delay)
        delay = min(2 * delay, 0.02)
