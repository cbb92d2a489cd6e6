"""One agent working through the tasks of one claim."""

import logging
import math
import threading
import time
from collections import deque
from collections.abc import Awaitable
from concurrent.futures import Future
from functools import partial
from inspect import isawaitable
from typing import TYPE_CHECKING

from hermes_synapse._core.jsontext import encode
from hermes_synapse._core.record import Record
from hermes_synapse.dispatch.errors import PermanentError, RetryAfter
from hermes_synapse.dispatch.queues.contract import Gate
from hermes_synapse.dispatch.task import Task
from hermes_synapse.errors import StorageError

if TYPE_CHECKING:
    from hermes_synapse.dispatch.crew import Crew
    from hermes_synapse.dispatch.team import Agent

STALL = 0.03
"""Seconds after which a bundle that was expected to be quick is broken up."""


class Run:
    """Quick tasks are claimed and recorded in bundles. The first that fails or proves slow ends its bundle, and the
    rest go back to the queue, so none waits behind a slow one."""

    def __init__(self, crew: "Crew", agent: "Agent", records: list[Record], claimed_at: float) -> None:
        self._crew, self._node, self.agent = crew, crew.node, agent
        self.held = {record.id: Task(record, crew.node) for record in records}
        """The attempts that are not recorded yet. Each is in `_todo`, is `_current`, or is in `_ended`."""
        self._todo = deque(self.held.values())
        self._current: Task | None = None
        self._ended: deque[Task] = deque()
        self._stalls_at = time.monotonic() + STALL if len(records) > 1 else math.inf
        self._abandoned = False
        self._recording = threading.Lock()
        self.renewed_at = claimed_at

    def start(self) -> None:
        if self.agent.is_async:
            self._start_async()
            return
        function, limit, clock = self.agent.function, self._node.queue.max_bytes, time.monotonic
        take, ended = self._todo.popleft, self._ended.append
        while True:
            try:
                task = take()
            except IndexError:
                break
            task._began = began = clock()
            self._current = task
            if task._record.timeout:
                self._crew.watchdog.look_by(began + task._record.timeout)
            try:
                if not task._cancelled:
                    value = function(task)
                    try:
                        result = encode(value, "the result", limit)
                    except Exception:
                        result = self._encode(self._schedule(task, value).result() if isawaitable(value) else value)
                    if not task._cancelled:
                        task._result, task._seconds = result, clock() - began
            except BaseException as error:
                self._fail(task, error)
            ended(task)
            if task._result is None:
                break
        self._current = None
        self.finish()

    def _start_async(self) -> None:
        async def call(task: Task) -> object:
            return await self.agent.function(task)

        def conclude(task: Task, future: "Future[object]") -> None:
            try:
                result = self._encode(future.result())
                if not task._cancelled:
                    task._result, task._seconds = result, time.monotonic() - task._began
            except BaseException as error:
                self._fail(task, error)
            self._ended.append(task)
            self._current = None
            self.finish()

        try:
            task = self._todo.popleft()
        except IndexError:
            self.finish()
            return
        task._began = time.monotonic()
        self._current = task
        if task._record.timeout:
            self._crew.watchdog.look_by(task._began + task._record.timeout)
        # Recording may block, so it is kept off the event loop.
        self._schedule(task, call(task)).add_done_callback(lambda done: self._crew.defer(partial(conclude, task, done)))

    def _schedule(self, task: Task, work: Awaitable[object]) -> "Future[object]":
        future, cancel = self._crew.loop.schedule(work)
        task._when_cancelled(cancel)
        return future

    def _encode(self, value: object) -> bytes:
        try:
            return encode(value, "the result", self._node.queue.max_bytes)
        except ValueError as error:  # Running paid work again would end the same way.
            raise PermanentError(str(error)) from None

    def _fail(self, task: Task, error: BaseException) -> None:
        if task._cancelled:
            return
        task._seconds = time.monotonic() - task._began
        if isinstance(error, RetryAfter):
            task._pause = max(error.seconds, 0.001)
        else:
            task._error, task._permanent = self._node.journal.explain(error), isinstance(error, PermanentError)

    def watch(self, now: float) -> float:
        """Enforce the timeout, the lease and the stall. Returns when to be called again. It never calls the queue."""
        if self._abandoned:
            return math.inf
        task, lease_ends = self._current, self.renewed_at + self._node.lease
        times_out = task._began + task._record.timeout if task and task._record.timeout else math.inf
        if task and now >= times_out:
            self.abandon(f"timed out after {task._record.timeout:g} s")
        elif task and now >= lease_ends:
            self.abandon("lost its lease: the queue could not be reached in time")
        elif now >= self._stalls_at:
            self._stalls_at = math.inf
            self._ended.extend(_drain(self._todo))
            self._crew.defer(self._record)
        return min(times_out, self._stalls_at, lease_ends if task else max(lease_ends, now + 1))

    def abandon(self, error: str = "") -> None:
        """Stop now, and fail the current attempt or, without an `error`, give it back.

        A thread cannot be killed, so the agent's slot is freed without waiting for the function to return.
        """
        self._abandoned = True
        self._ended.extend(_drain(self._todo))
        if (task := self._current) is not None:
            if not task._cancelled and task._result is None:
                task._error, task._seconds = error, time.monotonic() - task._began
            task._cancel()
            self._ended.append(task)
        self._crew.defer(self.finish)

    def finish(self) -> None:
        self._ended.extend(_drain(self._todo))
        try:
            self._record()
        finally:
            self._crew.retire(self)

    def _record(self) -> None:
        # Both the worker's thread and the watchdog may have ended a task; the lock makes the later one wait.
        with self._recording:
            tasks = {task._record.id: task for task in _drain(self._ended) if task._record.id in self.held}
            if not tasks:
                return
            try:
                recorded = self._node.patiently(partial(self._settle, tasks))
            except StorageError as error:
                self._node.journal.log(logging.ERROR, "not_recorded", tasks=len(tasks), error=str(error))
                return
            finally:
                for id in tasks:
                    del self.held[id]
            attempts = [task for task, record in zip(tasks.values(), recorded, strict=True) if record is not None]
            attempts = [task for task in attempts if task._result is not None or task._error]
            self._crew.learn(self.agent, attempts)
        self._node.journal.attempts(attempts)

    def _settle(self, tasks: dict[str, Task]) -> list[Record | None]:
        # The pause comes first, or another worker would claim the task again at once.
        if pause := max(task._pause for task in tasks.values()):

            def hold(gate: Gate, now: float) -> None:
                gate.resume_at = max(gate.resume_at, now + pause)

            self._node.queue.change_gate(self._crew.type, hold)
            self._node.journal.log(logging.INFO, "retry_after", type=self._crew.type, seconds=pause)
        return self._node.queue.update(list(tasks), lambda record, now: tasks[record.id]._settle(record, now))


def _drain(tasks: deque[Task]) -> list[Task]:
    """Empty a deque that another thread may be emptying too."""
    taken = []
    try:
        while True:
            taken.append(tasks.popleft())
    except IndexError:
        return taken
