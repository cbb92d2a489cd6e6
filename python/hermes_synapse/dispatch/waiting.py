"""Waiting for tasks to end: one, many, or a batch's."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from hermes_synapse._core.jsontext import decode
from hermes_synapse._core.record import Record
from hermes_synapse.dispatch.bell import Bell
from hermes_synapse.dispatch.checks import check_amount
from hermes_synapse.dispatch.errors import ResultTimeout, TaskCancelled, TaskFailed, UnknownTask
from hermes_synapse.dispatch.info import TaskInfo, describe
from hermes_synapse.errors import StorageError

if TYPE_CHECKING:
    from hermes_synapse.dispatch.handle import Handle
    from hermes_synapse.dispatch.node import Node

T = TypeVar("T")

_LONGEST_OUTAGE = 60.0
# On Windows, Ctrl-C is only noticed between waits.
_NAP = 0.25
_QUICK_TASK = 0.005


def known(record: Record | None, id: str) -> Record:
    if record is None:
        raise UnknownTask(f"the queue has no task {id!r}")
    return record


def result_of(record: Record) -> Any:
    if record.status == "cancelled":
        raise TaskCancelled(f"task {record.id} was cancelled")
    if record.status != "done":
        attempts = f"{record.attempts} attempt{'s' * (record.attempts != 1)}"
        raise TaskFailed(f"task {record.id} failed after {attempts}: {record.error or 'the error has been erased'}")
    if record.erased:
        raise UnknownTask(f"task {record.id} is done, but its result was erased at the end of the retention")
    return decode(record.result)


def deadline_after(timeout: float | None) -> float:
    if timeout is None or timeout == math.inf:
        return math.inf
    return time.monotonic() + check_amount(timeout, "timeout", zero=True)


def wait(node: "Node", id: str, read: Callable[[], Record], timeout: float | None) -> Record:
    deadline, woken = deadline_after(timeout), Bell()
    node.board.watch(id, woken.ring)
    try:
        # To ask the queue about a task that our own worker has yet to finish would only delay that worker.
        if (task := node.handed_over.get(id)) and task._result is None and not task._error:
            woken.wait(min(deadline - time.monotonic(), _QUICK_TASK))
        while not (record := _read(node, read, deadline)).over:
            if not _sleep(node, woken, deadline):
                if (record := read()).over:
                    break
                raise ResultTimeout(f"no result after {timeout:g} s: task {id} {_state(node, record)}")
        return record
    finally:
        node.board.unwatch(id, woken.ring)


async def wait_async(node: "Node", id: str, read: Callable[[], Record]) -> Record:
    import asyncio

    loop, woken = asyncio.get_running_loop(), asyncio.Event()

    def wake(_id: str) -> None:
        with suppress(RuntimeError):  # The loop has been closed.
            loop.call_soon_threadsafe(woken.set)

    node.board.watch(id, wake)
    try:
        while True:
            record = await asyncio.to_thread(_read, node, read, math.inf) if node.queue.shared else read()
            if record.over:
                return record
            node.check_open()
            await woken.wait()
            woken.clear()
    finally:
        node.board.unwatch(id, wake)


def as_completed(node: "Node", handles: Iterable["Handle"], timeout: float | None, ahead: int) -> Iterator[TaskInfo]:
    deadline, woken = deadline_after(timeout), Bell()
    pending: dict[str, Handle] = {}
    hints: deque[str] = deque()

    def wake(id: str) -> None:
        hints.append(id)
        woken.ring()

    def collect() -> Iterator[TaskInfo]:
        ids = [id for id in dict.fromkeys(hints.popleft() for _ in range(len(hints))) if id in pending]
        shared = node.queue.shared
        records = _read(node, partial(node.get, ids), deadline) if shared else [pending[id]._record for id in ids]
        for id, record in zip(ids, records, strict=True):
            if (record := known(record, id)).over:
                del pending[id]
                node.board.unwatch(id, wake)
                yield describe(record)

    def drain(down_to: int) -> Iterator[TaskInfo]:
        yield from collect()
        while len(pending) > down_to:
            if not _sleep(node, woken, deadline):
                record = next(iter(pending.values()))._refresh()
                raise ResultTimeout(
                    f"{len(pending):,} tasks are not over after {timeout:g} s: task {record.id} {_state(node, record)}"
                )
            yield from collect()

    try:
        for handle in handles:
            if handle.id not in pending:
                pending[handle.id] = handle
                node.board.watch(handle.id, wake)
                hints.append(handle.id)
            if woken.wait(0) or len(pending) >= ahead:
                yield from drain(ahead - 1)
        yield from drain(0)
    finally:
        for id in pending:
            node.board.unwatch(id, wake)


def stream(node: "Node", batch: str, cursor: int, timeout: float | None) -> Iterator[TaskInfo]:
    deadline, woken, last_look = deadline_after(timeout), Bell(), False
    with node.board.streaming(woken.ring):
        while True:
            entries = _read(node, partial(node.queue.log, batch, cursor, 256), deadline)
            for cursor, record in entries:
                yield describe(record, cursor)
            if entries:
                last_look = False
            elif last_look:
                return
            elif not _read(node, partial(node.queue.pending, batch), deadline):
                last_look = True  # The last task may have ended between the two reads.
            elif time.monotonic() >= deadline:
                raise ResultTimeout(f"batch {batch!r} is not over after {timeout:g} s; go on from cursor {cursor}")
            else:
                _sleep(node, woken, min(deadline, time.monotonic() + 1))


def _read(node: "Node", call: Callable[[], T], deadline: float) -> T:
    if not node.queue.shared:
        return call()
    return node.patiently(call, min(deadline, time.monotonic() + _LONGEST_OUTAGE))


def _sleep(node: "Node", woken: Bell, deadline: float) -> bool:
    """Wait to be woken. False if the deadline came first."""
    while not woken.wait(min(deadline - time.monotonic(), _NAP)):
        node.check_open()
        if time.monotonic() >= deadline:
            return False
    return True


def _state(node: "Node", record: Record) -> str:
    """What the task is doing or waiting for."""
    if record.status == "running":
        return f"is running on agent {record.agent!r}"
    try:
        agents, gate = node.presence.agents().get(record.type, []), node.queue.gates().get(record.type)
    except StorageError:
        return "is waiting"
    now = node.queue.now()
    if not any(record.target in ("", agent.name) for agent in agents):
        named = f" named {record.target!r}" if record.target else ""
        return f"is waiting, and there is no worker{named} for its type {record.type!r}"
    if gate and (gate.paused or gate.resume_at > now):
        return f"is waiting, and its type {record.type!r} is paused"
    if record.due > now:
        return f"is due in {record.due - now:.3g} s"
    return "is waiting for its turn"
