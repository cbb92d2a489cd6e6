"""A shared nervous system for LLM agents: routing, briefs, memory, skills and a secret filter.

The names in `__all__` are the public interface. Each is imported on first use, so importing the package loads no
third-party code, starts no thread and writes nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

_NAMES_BY_MODULE = {
    "errors": "InputError LimitError MissingExtraError StorageError SynapseError",
    "router": (
        "ClosedError Mailbox MailboxFullError Message RequestError Router Subscription WaitTimeoutError topic_part"
    ),
    "privacy": "Finding Redactor redact",
    "text.keywords": "KeywordIndex jaccard",
    "dispatch": (
        "Command Dispatcher Handle PermanentError QueueFull ResultTimeout RetryAfter Task TaskCancelled TaskFailed"
        " TaskInfo UnknownTask Worker"
    ),
    "memory": "Fact Memory extract_facts",
    "skills": "Run Card Skills Step Trace",
    "models.llm": "ChatModel ModelError",
    "context.briefs": "Brief",
    "context.checkpoints": "Checkpoints",
    "context.topics": "TopicTracker",
    "app.skills": "trace_tasks",
    "app.briefs": "Briefer brief",
}
_HOMES = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names.split()}

if TYPE_CHECKING:
    from hermes_synapse.app.briefs import Briefer, brief
    from hermes_synapse.app.skills import trace_tasks
    from hermes_synapse.context.briefs import Brief
    from hermes_synapse.context.checkpoints import Checkpoints
    from hermes_synapse.context.topics import TopicTracker
    from hermes_synapse.dispatch import (
        Command,
        Dispatcher,
        Handle,
        PermanentError,
        QueueFull,
        ResultTimeout,
        RetryAfter,
        Task,
        TaskCancelled,
        TaskFailed,
        TaskInfo,
        UnknownTask,
        Worker,
    )
    from hermes_synapse.errors import InputError, LimitError, MissingExtraError, StorageError, SynapseError
    from hermes_synapse.memory import Fact, Memory, extract_facts
    from hermes_synapse.models.llm import ChatModel, ModelError
    from hermes_synapse.privacy import Finding, Redactor, redact
    from hermes_synapse.router import (
        ClosedError,
        Mailbox,
        MailboxFullError,
        Message,
        RequestError,
        Router,
        Subscription,
        WaitTimeoutError,
        topic_part,
    )
    from hermes_synapse.skills import Card, Run, Skills, Step, Trace
    from hermes_synapse.text.keywords import KeywordIndex, jaccard
else:  # A type checker must see a misspelt name as an error, not as a lazy attribute.

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
        return value

    def __dir__() -> list[str]:
        return list(__all__)


__all__ = [
    "Brief",
    "Briefer",
    "Card",
    "ChatModel",
    "Checkpoints",
    "ClosedError",
    "Command",
    "Dispatcher",
    "Fact",
    "Finding",
    "Handle",
    "InputError",
    "KeywordIndex",
    "LimitError",
    "Mailbox",
    "MailboxFullError",
    "Memory",
    "Message",
    "MissingExtraError",
    "ModelError",
    "PermanentError",
    "QueueFull",
    "Redactor",
    "RequestError",
    "ResultTimeout",
    "RetryAfter",
    "Router",
    "Run",
    "Skills",
    "Step",
    "StorageError",
    "Subscription",
    "SynapseError",
    "Task",
    "TaskCancelled",
    "TaskFailed",
    "TaskInfo",
    "TopicTracker",
    "Trace",
    "UnknownTask",
    "WaitTimeoutError",
    "Worker",
    "brief",
    "extract_facts",
    "jaccard",
    "redact",
    "topic_part",
    "trace_tasks",
]
