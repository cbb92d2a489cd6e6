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
        "AgentStatus Command Dispatcher Handle PermanentError QueueFull ResultTimeout RetryAfter Task TaskCancelled"
        " TaskFailed TaskInfo TypeStatus UnknownTask Worker"
    ),
    "memory": "Fact extract_facts",
    "app.erasing": "Memory",
    "memory.providers": "MemoryProvider",
    "skills": "Card Run Skills Step Trace",
    "models.llm": "ChatModel ModelError",
    "context.briefs": "Brief",
    "context.checkpoints": "Checkpoints",
    "context.topics": "TopicTracker",
    "app.skills": "trace_tasks",
    "app.briefs": "Briefer brief",
    "memory.messages": "Hit",
    "context.topics.state": "TopicSummary",
    "classic.context": "Delegation delegate_task get_recent_context send_message session_search",
    "classic.insights": "HermesInsightDB InsightExtractor UserInsight hermes_insight insight_extractor",
    "classic.recalling": "Awareness ProactiveRecall clear_cache contextual_recall format_contextual_facts recall",
    "classic.router": "HermesAgent HermesMessage HermesRouter OpenClawHermes hermes",
    "classic.sessions": "HermesSessionsIntegration HermesSubAgent hermes_sessions",
    "classic.settings": "HermesConfig hermes_config",
    "classic.skills": (
        "GEPASkillEvolution HermesSkillExecutor SkillCard StepExecution TaskExecution hermes_gepa hermes_skill_executor"
    ),
    "classic.workflow": "HermesWorkflowScheduler TaskProgress WorkflowTask hermes_workflow",
}
_HOMES = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names.split()}

if TYPE_CHECKING:
    from hermes_synapse.app.briefs import Briefer, brief
    from hermes_synapse.app.erasing import Memory
    from hermes_synapse.app.skills import trace_tasks
    from hermes_synapse.classic.context import (
        Delegation,
        delegate_task,
        get_recent_context,
        send_message,
        session_search,
    )
    from hermes_synapse.classic.insights import (
        HermesInsightDB,
        InsightExtractor,
        UserInsight,
        hermes_insight,
        insight_extractor,
    )
    from hermes_synapse.classic.recalling import (
        Awareness,
        ProactiveRecall,
        clear_cache,
        contextual_recall,
        format_contextual_facts,
        recall,
    )
    from hermes_synapse.classic.router import HermesAgent, HermesMessage, HermesRouter, OpenClawHermes, hermes
    from hermes_synapse.classic.sessions import HermesSessionsIntegration, HermesSubAgent, hermes_sessions
    from hermes_synapse.classic.settings import HermesConfig, hermes_config
    from hermes_synapse.classic.skills import (
        GEPASkillEvolution,
        HermesSkillExecutor,
        SkillCard,
        StepExecution,
        TaskExecution,
        hermes_gepa,
        hermes_skill_executor,
    )
    from hermes_synapse.classic.workflow import HermesWorkflowScheduler, TaskProgress, WorkflowTask, hermes_workflow
    from hermes_synapse.context.briefs import Brief
    from hermes_synapse.context.checkpoints import Checkpoints
    from hermes_synapse.context.topics import TopicTracker
    from hermes_synapse.context.topics.state import TopicSummary
    from hermes_synapse.dispatch import (
        AgentStatus,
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
        TypeStatus,
        UnknownTask,
        Worker,
    )
    from hermes_synapse.errors import InputError, LimitError, MissingExtraError, StorageError, SynapseError
    from hermes_synapse.memory import Fact, extract_facts
    from hermes_synapse.memory.messages import Hit
    from hermes_synapse.memory.providers import MemoryProvider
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
    "AgentStatus",
    "Awareness",
    "Brief",
    "Briefer",
    "Card",
    "ChatModel",
    "Checkpoints",
    "ClosedError",
    "Command",
    "Delegation",
    "Dispatcher",
    "Fact",
    "Finding",
    "GEPASkillEvolution",
    "Handle",
    "HermesAgent",
    "HermesConfig",
    "HermesInsightDB",
    "HermesMessage",
    "HermesRouter",
    "HermesSessionsIntegration",
    "HermesSkillExecutor",
    "HermesSubAgent",
    "HermesWorkflowScheduler",
    "Hit",
    "InputError",
    "InsightExtractor",
    "KeywordIndex",
    "LimitError",
    "Mailbox",
    "MailboxFullError",
    "Memory",
    "MemoryProvider",
    "Message",
    "MissingExtraError",
    "ModelError",
    "OpenClawHermes",
    "PermanentError",
    "ProactiveRecall",
    "QueueFull",
    "Redactor",
    "RequestError",
    "ResultTimeout",
    "RetryAfter",
    "Router",
    "Run",
    "SkillCard",
    "Skills",
    "Step",
    "StepExecution",
    "StorageError",
    "Subscription",
    "SynapseError",
    "Task",
    "TaskCancelled",
    "TaskExecution",
    "TaskFailed",
    "TaskInfo",
    "TaskProgress",
    "TopicSummary",
    "TopicTracker",
    "Trace",
    "TypeStatus",
    "UnknownTask",
    "UserInsight",
    "WaitTimeoutError",
    "Worker",
    "WorkflowTask",
    "brief",
    "clear_cache",
    "contextual_recall",
    "delegate_task",
    "extract_facts",
    "format_contextual_facts",
    "get_recent_context",
    "hermes",
    "hermes_config",
    "hermes_gepa",
    "hermes_insight",
    "hermes_sessions",
    "hermes_skill_executor",
    "hermes_workflow",
    "insight_extractor",
    "jaccard",
    "recall",
    "redact",
    "send_message",
    "session_search",
    "topic_part",
    "trace_tasks",
]
