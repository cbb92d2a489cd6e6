"""Questions about a whole queue, and to all its agents."""

import time
from collections.abc import Iterator

from hermes_synapse.dispatch import waiting
from hermes_synapse.dispatch.checks import check_name
from hermes_synapse.dispatch.errors import ResultTimeout
from hermes_synapse.dispatch.handle import Handle
from hermes_synapse.dispatch.info import STATUSES, TaskInfo, TypeStatus, describe
from hermes_synapse.dispatch.node import Node
from hermes_synapse.dispatch.options import TaskOptions
from hermes_synapse.dispatch.queues.contract import Counts, Gate
from hermes_synapse.errors import InputError

_ROLL_CALL = 1.0
"""Seconds between checks that the agents whose answers are missing still exist."""


def tasks(node: Node, type: str | None, status: str | None, batch: str | None) -> Iterator[TaskInfo]:
    if status not in (None, *STATUSES):
        raise InputError(f"status must be one of {', '.join(STATUSES)}, not {status!r}")
    for name, what in ((type, "a task's type"), (batch, "batch")):
        if name is not None:
            check_name(name, what)
    return map(describe, node.queue.scan(type, status, batch))


def status(node: Node) -> dict[str, TypeStatus]:
    counts, gates, agents, now = node.queue.counts(), node.queue.gates(), node.presence.agents(), node.queue.now()

    def of(type: str) -> TypeStatus:
        tally, gate = counts.get(type) or Counts(), gates.get(type) or Gate()
        return TypeStatus(
            **{name: getattr(tally, name) for name in STATUSES},
            oldest_age=None if tally.oldest is None else max(0.0, now - tally.oldest),
            paused=gate.paused,
            resumes_in=max(0.0, gate.resume_at - now),
            rate=gate.rate or None,
            in_flight=gate.in_flight or None,
            agents=agents.get(type, []),
        )

    return {type: of(type) for type in sorted({*counts, *gates, *agents})}


def gather(
    node: Node, type: str, payload: object, goal: str, wait: float | None, options: TaskOptions
) -> dict[str, TaskInfo]:
    if options.get("agent") is not None:
        raise InputError("gather asks every agent; for one, use submit")
    deadline = waiting.deadline_after(wait)
    handles: dict[str, Handle] = {}
    try:
        for name in _live(node, type):
            handles[name] = node.intake.submit(type, payload, goal, None, options | {"agent": name})
        _wait_for_the_living(node, type, handles, deadline)
    finally:
        for handle in handles.values():
            handle.cancel()
    return {name: handle.info() for name, handle in handles.items()}


def _live(node: Node, type: str) -> dict[str, None]:
    return dict.fromkeys(agent.name for agent in node.presence.agents().get(type, []))


def _wait_for_the_living(node: Node, type: str, handles: dict[str, Handle], deadline: float) -> None:
    pending = {handle.id: (name, handle) for name, handle in handles.items()}
    while pending and (left := deadline - time.monotonic()) > 0:
        try:
            awaited = [handle for _, handle in pending.values()]
            for info in waiting.as_completed(node, awaited, min(left, _ROLL_CALL), len(awaited) + 1):
                del pending[info.id]
        except ResultTimeout:
            live = _live(node, type)
            for name, handle in pending.values():
                if name not in live and handle.info().status == "waiting":
                    handle.cancel()
