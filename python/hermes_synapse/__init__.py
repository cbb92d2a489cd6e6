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
    "context.briefs": "Brief",
    "context.checkpoints": "Checkpoints",
    "context.topics": "TopicTracker",
    "app.briefs": "Briefer brief",
}
_HOMES = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names.split()}

if TYPE_CHECKING:
    from hermes_synapse.app.briefs import Briefer as Briefer, brief as brief
    from hermes_synapse.context.briefs import Brief as Brief
    from hermes_synapse.context.checkpoints import Checkpoints as Checkpoints
    from hermes_synapse.context.topics import TopicTracker as TopicTracker
    from hermes_synapse.dispatch import (
        Command as Command,
        Dispatcher as Dispatcher,
        Handle as Handle,
        PermanentError as PermanentError,
        QueueFull as QueueFull,
        ResultTimeout as ResultTimeout,
        RetryAfter as RetryAfter,
        Task as Task,
        TaskCancelled as TaskCancelled,
        TaskFailed as TaskFailed,
        TaskInfo as TaskInfo,
        UnknownTask as UnknownTask,
        Worker as Worker,
    )
    from hermes_synapse.errors import (
        InputError as InputError,
        LimitError as LimitError,
        MissingExtraError as MissingExtraError,
        StorageError as StorageError,
        SynapseError as SynapseError,
    )
    from hermes_synapse.memory import Fact as Fact, Memory as Memory, extract_facts as extract_facts
    from hermes_synapse.privacy import Finding as Finding, Redactor as Redactor, redact as redact
    from hermes_synapse.router import (
        ClosedError as ClosedError,
        Mailbox as Mailbox,
        MailboxFullError as MailboxFullError,
        Message as Message,
        RequestError as RequestError,
        Router as Router,
        Subscription as Subscription,
        WaitTimeoutError as WaitTimeoutError,
        topic_part as topic_part,
    )
    from hermes_synapse.text.keywords import KeywordIndex as KeywordIndex, jaccard as jaccard
else:
    __all__ = sorted(_HOMES)

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        value = globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
        return value

    def __dir__() -> list[str]:
        return list(__all__)
