"""The face of this part."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from types import TracebackType
from typing import TYPE_CHECKING, Any, Literal

from hermes_synapse._core.record import Record
from hermes_synapse.config import Config
from hermes_synapse.dispatch import outside, overview, waiting
from hermes_synapse.dispatch.checks import check_amount, check_count, check_name
from hermes_synapse.dispatch.handle import Handle
from hermes_synapse.dispatch.info import TaskInfo, TypeStatus, describe
from hermes_synapse.dispatch.intake import Intake
from hermes_synapse.dispatch.journal import Journal
from hermes_synapse.dispatch.keeper import Keeper
from hermes_synapse.dispatch.node import Node, Settings
from hermes_synapse.dispatch.options import TaskOptions
from hermes_synapse.dispatch.queues.contract import Gate
from hermes_synapse.dispatch.task import Task
from hermes_synapse.dispatch.workforce import Worker, Workforce
from hermes_synapse.errors import InputError

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from hermes_synapse.router import Router


class Dispatcher:
    """Hands each task to one agent, and keeps exactly one result for it. It is safe to use from many threads.

    `url` is None for this process's memory, `sqlite:///tasks.db` for one machine, or `nats://host:4222` for many.
    `briefer(task)` runs once, at submit, and its text reaches the worker as `task.context`. Each attempt is reported on
    `router`. A queue with `capacity` unfinished tasks makes a submit wait, or raise QueueFull (`on_full="error"`).
    `lease`, `retention` and `id_retention` are seconds; they and `capacity` default to the `dispatch` settings.
    """

    def __init__(
        self,
        url: str | None = None,
        *,
        lease: float | None = None,
        briefer: Callable[[Task], str] | None = None,
        router: "Router | None" = None,
        capacity: int | None = None,
        on_full: Literal["block", "error"] = "block",
        retention: float | None = None,
        id_retention: float | None = None,
        config: Config | None = None,
    ) -> None:
        if on_full not in ("block", "error"):
            raise InputError(f'on_full must be "block" or "error", not {on_full!r}')
        if briefer is not None and not callable(briefer):
            raise InputError("briefer must be a function that is given a task and returns text")
        config = config or Config.load()
        given: dict[str, Any] = {
            "lease": lease,
            "capacity": capacity,
            "retention": retention,
            "id_retention": id_retention,
        }
        chosen = {name: value for name, value in given.items() if value is not None}
        settings = replace(config.section("dispatch", Settings), **chosen)
        self._node = node = Node(url, settings, Journal(config, router))
        self._intake = node.intake = Intake(node, briefer, settings.capacity, on_full == "block")
        self._workforce = Workforce(node)
        self._keeper = Keeper(node)
        self._closing = threading.Lock()

    def worker(self, type: str, fn: Callable[[Task], Any], *, agent: str | None = None, concurrency: int = 1) -> Worker:
        """Start an agent that runs `fn(task)` for tasks of `type`. `fn` is a function, an async one, or a Command."""
        return self._workforce.add(type, fn, agent, concurrency)

    def submit(
        self,
        type: str,
        payload: object = None,
        *,
        goal: str = "",
        id: str | None = None,
        **options: "Unpack[TaskOptions]",
    ) -> Handle:
        """Queue a task. Submitting an `id` again gives the same task, and is an error if its content differs."""
        handle: Handle = self._intake.submit(type, payload, goal, id, options)
        return handle

    def submit_many(
        self,
        type: str,
        payloads: Iterable[object],
        *,
        goal: str | Sequence[str] = "",
        ids: Sequence[str] | None = None,
        **options: "Unpack[TaskOptions]",
    ) -> list[Handle]:
        """`submit` for each payload, with one goal for all or one each. A bad payload stops all of them."""
        return self._intake.submit_many(type, payloads, goal, ids, options)

    def gather(
        self,
        type: str,
        payload: object = None,
        *,
        goal: str = "",
        wait: float | None = None,
        **options: "Unpack[TaskOptions]",
    ) -> dict[str, TaskInfo]:
        """Give the task to every live agent of `type`, and return how it ended for each, by agent.

        What is not over after `wait` seconds is cancelled, and so is the task of an agent that leaves.
        """
        return overview.gather(self._open(), check_name(type, "a task's type"), payload, goal, wait, options)

    def result(self, id: str, timeout: float | None = None) -> Any:
        """`Handle.result` for a task that any process submitted."""
        return waiting.result_of(waiting.wait(self._open(), id, partial(self._find, id), timeout))

    def as_completed(
        self, handles: Iterable[Handle], *, timeout: float | None = None, ahead: int = 10_000
    ) -> Iterator[TaskInfo]:
        """Each task once, as it ends. At most `ahead` are awaited at a time, so a generator may submit as it goes."""
        return waiting.as_completed(self._open(), handles, timeout, check_count(ahead, "ahead"))

    def results(self, batch: str, *, cursor: int = 0, timeout: float | None = None) -> Iterator[TaskInfo]:
        """The tasks of `batch` as they end, until none is left. To resume, pass the `cursor` of the last one seen."""
        if isinstance(cursor, bool) or not isinstance(cursor, int) or not 0 <= cursor < 2**63:
            raise InputError("cursor must be 0, or the cursor of a task from this stream")
        return waiting.stream(self._open(), check_name(batch, "batch"), cursor, timeout)

    def info(self, id: str) -> TaskInfo:
        return describe(self._find(id))

    def tasks(
        self, *, type: str | None = None, status: str | None = None, batch: str | None = None
    ) -> Iterator[TaskInfo]:
        """The tasks that the queue knows, oldest first. Those with the status `failed` are the dead letters."""
        return overview.tasks(self._open(), type, status, batch)

    def status(self) -> dict[str, TypeStatus]:
        """Depth, failures, limits and agents, by task type."""
        return overview.status(self._open())

    def cancel(self, id: str) -> bool:
        """End a task, and set `task.cancelled` if it is running. False if it was over already."""
        return self._node.cancel(self._find(id).id)

    def requeue(self, id: str) -> bool:
        """Give a failed or cancelled task a fresh set of attempts. False for any other, and for an erased one."""
        return self._node.queue.update([self._find(id).id], Record.requeue)[0] is not None

    def pause(self, type: str) -> None:
        """Let no worker of the queue start a task of `type` until `resume`."""
        self._change_gate(type, lambda gate, _: vars(gate).update(paused=True))

    def resume(self, type: str) -> None:
        """End a pause, including one that a `RetryAfter` asked for."""
        self._change_gate(type, lambda gate, _: vars(gate).update(paused=False, resume_at=0.0))

    def limit(self, type: str, *, rate: float | None = None, burst: int = 1, in_flight: int | None = None) -> None:
        """Limit the starts per second and the tasks running at once, over all workers. It replaces earlier limits."""
        limits = (
            0.0 if rate is None else check_amount(rate, "rate"),
            check_count(burst, "burst"),
            0 if in_flight is None else check_count(in_flight, "in_flight"),
        )
        self._change_gate(type, lambda gate, now: gate.set_limits(*limits, now))

    def claim(self, type: str, *, agent: str, lease: float = 600.0) -> Task | None:
        """Take a waiting task, if there is one, for an agent that is not a function.

        No heartbeat is sent: `finish` or `fail` it within `lease` seconds, or the attempt counts as failed.
        """
        return outside.claim(self._open(), type, agent, lease)

    def finish(self, id: str, token: int, result: object = None) -> bool:
        """Record the result of a claimed task. False if that claim (`task.token`) no longer holds it."""
        return outside.finish(self._node, self._find(id), token, result)

    def fail(self, id: str, token: int, error: str, *, permanent: bool = False) -> bool:
        """Record that the attempt at a claimed task failed. False if that claim no longer holds it."""
        return outside.fail(self._node, self._find(id), token, error, permanent)

    def close(self, timeout: float | None = None) -> None:
        """Wait up to `timeout` seconds for the workers, then cancel what they still do and free everything.

        On a shared queue they finish only what they have started, and an interrupted task goes back without using an
        attempt. In memory they also do the tasks that can start, and the rest is cancelled.
        """
        deadline = waiting.deadline_after(timeout)
        try:
            if deadline > time.monotonic() and not self._node.closed:
                self._workforce.drain(deadline)
        finally:
            with self._closing:
                if not self._node.closed:
                    self._shut()

    def __enter__(self) -> "Dispatcher":
        return self

    def __exit__(self, kind: type[BaseException] | None, error: object, trace: TracebackType | None) -> None:
        self.close(None if kind is None else 0)

    def _shut(self) -> None:
        node = self._node
        try:
            self._workforce.abort()
        finally:
            node.closed = True
            self._intake.close()
            if not node.queue.shared and (left := [record.id for record in node.queue.scan(None, "waiting", None)]):
                node.update(left, Record.cancel)
                node.journal.log(logging.WARNING, "cancelled_at_close", tasks=len(left))
            node.board.finished(None)
            self._workforce.close()
            self._keeper.close()
            node.queue.close()

    def _open(self) -> Node:
        self._node.check_open()
        return self._node

    def _find(self, id: str) -> Record:
        return waiting.known(self._open().queue.get([check_name(id, "a task's id")])[0], id)

    def _change_gate(self, type: str, change: Callable[[Gate, float], None]) -> None:
        self._open().queue.change_gate(check_name(type, "a task's type"), change)
