"""Attempts by an agent that comes for its tasks, such as a model with tools, and reports back later."""

import time

from hermes_synapse._core.attempt import Outcomes
from hermes_synapse._core.jsontext import encode
from hermes_synapse._core.record import Offer, Record
from hermes_synapse.dispatch.checks import check_amount, check_count, check_name, check_text
from hermes_synapse.dispatch.node import Node
from hermes_synapse.dispatch.task import Task


def claim(node: Node, type: str, agent: str, lease: float) -> Task | None:
    type, agent = check_name(type, "a task's type"), check_name(agent, "agent")
    for target in (agent, "") if agent in node.queue.addressed(type) else ("",):
        wait = 0.0
        while wait == 0:
            records, wait = node.queue.claim(type, target, 1, Offer(agent, check_amount(lease, "lease")))
            if records:
                return Task(records[0], node)
    return None


def finish(node: Node, record: Record, token: int, result: object) -> bool:
    task = _attempt(node, record, token)
    task._result = encode(result, "the result", node.queue.max_bytes)
    return _record(node, task)


def fail(node: Node, record: Record, token: int, error: str, permanent: bool) -> bool:
    task = _attempt(node, record, token)
    task._error = node.journal.clean(check_text(error, "error", node.queue.max_bytes)) or "failed"
    task._permanent = permanent
    return _record(node, task)


def _attempt(node: Node, record: Record, token: int) -> Task:
    task = Task(record, node)
    task.token = check_count(token, "token")
    task._seconds = max(0.0, node.queue.now() - record.started)
    task._began = time.monotonic() - task._seconds
    return task


def _record(node: Node, task: Task) -> bool:
    if node.queue.update([task.id], Outcomes([task]).apply)[0] is None:
        return False
    node.journal.attempts([task])
    return True
