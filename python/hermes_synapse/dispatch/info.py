"""Snapshots of tasks, agents and task types, as callers see them."""

from dataclasses import dataclass
from typing import Any

from hermes_synapse._core.jsontext import decode
from hermes_synapse._core.record import Record

PRIORITIES = ("high", "normal", "low")
STATUSES = ("waiting", "running", "done", "failed", "cancelled")


@dataclass(frozen=True, kw_only=True)
class TaskInfo:
    """A task at one moment. Times are Unix seconds, and every field is a JSON value."""

    id: str
    type: str
    status: str
    """waiting, running, done, failed or cancelled."""
    goal: str
    payload: Any
    result: Any
    error: str | None
    """Of the last failed attempt, redacted."""
    attempts: int
    agent: str | None
    progress: float
    note: str
    priority: str
    peer: str | None
    batch: str | None
    parent: str | None
    created_at: float
    due_at: float
    started_at: float | None
    finished_at: float | None
    erased: bool
    """Whether the retention has passed, and the goal, payload, result and error are gone."""
    cursor: int | None = None
    """In a batch's stream: what to pass to `Dispatcher.results` to go on after this task."""


def describe(record: Record, cursor: int | None = None) -> TaskInfo:
    return TaskInfo(
        id=record.id,
        type=record.type,
        status=record.status,
        goal=record.goal,
        payload=decode(record.payload),
        result=decode(record.result),
        error=record.error or None,
        attempts=record.attempts,
        agent=record.agent or None,
        progress=record.progress,
        note=record.note,
        priority=PRIORITIES[record.priority],
        peer=record.peer or None,
        batch=record.batch or None,
        parent=record.parent or None,
        created_at=record.created,
        due_at=record.due,
        started_at=record.started or None,
        finished_at=record.finished or None,
        erased=record.erased,
        cursor=cursor,
    )


@dataclass(frozen=True, kw_only=True)
class AgentStatus:
    """A live agent's link to one task type. The counts are of its attempts since it started."""

    name: str
    concurrency: int
    running: int
    weight: float
    succeeded: int
    failed: int


@dataclass(frozen=True, kw_only=True)
class TypeStatus:
    """One task type. The counts are of the tasks that the queue still knows."""

    waiting: int
    running: int
    done: int
    failed: int
    cancelled: int
    oldest_age: float | None
    """Seconds since the oldest waiting task was submitted."""
    paused: bool
    resumes_in: float
    """Seconds left of a pause that a `RetryAfter` asked for."""
    rate: float | None
    in_flight: int | None
    agents: list[AgentStatus]
