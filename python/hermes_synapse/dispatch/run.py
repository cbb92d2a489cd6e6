"""One agent working through the tasks of one claim."""

import logging
import math
import threading
import time
from collections.abc import Awaitable
from concurrent.futures import Future
from functools import partial
from inspect import isawaitable
from typing import TYPE_CHECKING

from hermes_synapse._core.attempt import Bundle, Outcomes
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
_NOTABLE_PAUSE = 5.0


class Run(Bundle[Task]):
    """Quick tasks are claimed and recorded in bundles. The first that fails or proves slow ends its bundle, and the
    rest go back to the queue, so none waits behind a slow one."""

    def __init__(self, crew: "Crew", agent: "Agent", records: list[Record], claimed_at: float) -> None:
        super().__init__(Task, records, crew.node)
        self._crew, self._node, self.agent = crew, crew.node, agent
        self._stalls_at = time.monotonic() + STALL if len(records) > 1 else math.inf
        self._abandoned = self._failed = False
        self._recording = threading.Lock()
        self.renewed_at = claimed_at

    def start(self) -> None:
        if not self.agent.is_async:
            self._work(self.agent.function, self._node.queue.max_bytes)
        elif (task := self._next()) is not None:
            # Recording may block, so it is kept off the event loop.
            outcome = self._schedule(task, self._call_async(task))
            outcome.add_done_callback(lambda _: self._crew.defer(partial(self._conclude, task, outcome)))
            return
        self.finish()

    async def _call_async(self, task: Task) -> object:
        return await self.agent.function(task)

    def _conclude(self, task: Task, outcome: "Future[object]") -> None:
        try:
            task._succeed(self._resolve(task, outcome.result()))
        except BaseException as error:
            self._fail(task, error)
        self._ended.append(task)
        self._current = None
        self.finish()

    def _time(self, task: Task) -> None:
        self._crew.watchdog.look_by(task._began + task._record.timeout)

    def _schedule(self, task: Task, work: Awaitable[object]) -> "Future[object]":
        future, cancel = self._crew.loop.schedule(work)
        task._when_cancelled(cancel)
        return future

    def _resolve(self, task: Task, value: object) -> bytes:
        if isawaitable(value):
            value = self._schedule(task, value).result()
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
            self._failed = True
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
            self._cut()
            if task:  # Or the next claim would bundle the same tasks, and they would start one stall after another.
                self._crew.distrust()
            self._crew.defer(self._record)
        return min(times_out, self._stalls_at, lease_ends if task else max(lease_ends, now + 1))

    def abandon(self, error: str = "") -> None:
        """Stop now, and fail the current attempt or, without an `error`, give it back.

        A thread cannot be killed, so the agent's slot is freed without waiting for the function to return.
        """
        self._abandoned, self._failed = True, bool(error)
        self._cut()
        if (task := self._current) is not None:
            if not task._cancelled and task._result is None:
                task._error, task._seconds = error, time.monotonic() - task._began
            task._cancel()
            self._ended.append(task)
        self._crew.defer(self.finish)

    def finish(self) -> None:
        self._cut()
        try:
            self._record()
        finally:
            self._crew.retire(self)

    def _record(self) -> None:
        # A task that both its thread and the watchdog have ended is recorded twice, and the queue refuses the second.
        # The lock keeps the run from retiring while another thread is still recording a part of it.
        with self._recording:
            outcomes = self._outcomes()
            if not outcomes.ids:
                return
            try:
                attempts = outcomes.recorded(self._node.patiently(partial(self._store, outcomes)))
            except StorageError as error:
                self._node.journal.log(logging.ERROR, "not_recorded", tasks=len(outcomes.ids), error=str(error))
                return
            finally:
                self._let_go(outcomes)
            self._crew.learn(self.agent, attempts)
            self._node.journal.attempts(attempts)

    def _store(self, outcomes: "Outcomes[Task]") -> list[Record | None]:
        # The pause comes first, or another worker would claim the task again at once.
        if outcomes.pause:

            def hold(gate: Gate, now: float) -> None:
                gate.resume_at = max(gate.resume_at, now + outcomes.pause)

            self._node.queue.change_gate(self._crew.type, hold)
            level = logging.WARNING if outcomes.pause >= _NOTABLE_PAUSE else logging.INFO
            self._node.journal.log(level, "retry_after", type=self._crew.type, seconds=outcomes.pause)
        if self._failed:  # Whether the retry should go elsewhere depends on who else is there.
            self._node.presence.listen()
        return self._node.queue.update(outcomes.ids, outcomes.apply)
