"""Tasks: each goes to one agent, through a queue in memory, in SQLite or on NATS."""

from hermes_synapse.dispatch.command import Command
from hermes_synapse.dispatch.dispatcher import Dispatcher
from hermes_synapse.dispatch.errors import (
    PermanentError,
    QueueFull,
    ResultTimeout,
    RetryAfter,
    TaskCancelled,
    TaskFailed,
    UnknownTask,
)
from hermes_synapse.dispatch.handle import Handle
from hermes_synapse.dispatch.info import AgentStatus, TaskInfo, TypeStatus
from hermes_synapse.dispatch.task import Task
from hermes_synapse.dispatch.workforce import Worker

__all__ = [
    "AgentStatus",
    "Command",
    "Dispatcher",
    "Handle",
    "PermanentError",
    "QueueFull",
    "ResultTimeout",
    "RetryAfter",
    "Task",
    "TaskCancelled",
    "TaskFailed",
    "TaskInfo",
    "TypeStatus",
    "UnknownTask",
    "Worker",
]
