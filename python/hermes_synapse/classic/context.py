"""The helpers of the original's cron jobs and sub-agents."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from hermes_synapse.classic.router import hermes
from hermes_synapse.classic.settings import engine_config
from hermes_synapse.classic.workflow import TASK, hermes_workflow
from hermes_synapse.cron.reports.quoting import harmless
from hermes_synapse.errors import InputError
from hermes_synapse.privacy import door

if TYPE_CHECKING:
    from hermes_synapse.memory.messages import Hit

_LINE_CHARACTERS = 300
_DELEGATED = "delegate"


def get_recent_context(limit: int = 20, session_filter: str = "main") -> str:
    """The latest messages, oldest first, a line each. `"main"` means the owner's own conversations."""
    from hermes_synapse.app.recent import recent_turns

    if not isinstance(session_filter, str | None):
        raise InputError(f"session_filter must be text, not {type(session_filter).__name__}")
    turns = recent_turns(engine_config(), limit, None if session_filter in ("main", "") else session_filter)
    if turns is None:
        return "No session DB found."
    return "\n".join(f"[{turn.role}] {_line(turn.text)}" for turn in turns) or "No recent context found."


def _line(text: str) -> str:
    """Cron scripts print this, so it must pass the host's scanner. What replaces a phrase may be longer than it."""
    return harmless(" ".join(text.split())[:_LINE_CHARACTERS])[:_LINE_CHARACTERS]


def session_search(query: str, limit: int = 10) -> "list[Hit]":
    """The owner's past messages that answer `query`, best first. A question about a time gets that period."""
    from hermes_synapse.app.searching import search

    return search(query, limit=limit, config=engine_config()).hits


@dataclass(frozen=True)
class Delegation:
    """A task that `delegate_task` submitted."""

    task_id: str
    goal: str
    context: str
    toolsets: list[str] | None


def delegate_task(goal: str, context: str = "", toolsets: Iterable[str] | None = None) -> Delegation:
    """Submit a task of the type `delegate`, whose context is `context` and then a brief for `goal`.

    It goes to this process's classic subscribers. If there are none and persistence is on, it goes to the shared queue.
    """
    from hermes_synapse.app.briefs import Briefer

    if not (isinstance(goal, str) and goal.strip() and isinstance(context, str | None)):
        raise InputError("a goal must be a text that is not blank, and a context must be text")
    config = engine_config()
    tools = None if toolsets is None else [toolsets] if isinstance(toolsets, str) else list(toolsets)
    brief = Briefer(config=config).brief(goal, task_type=_DELEGATED).text
    context = "\n\n".join(filter(None, [door(config).redact(context or ""), brief]))
    if config.store is None or hermes.router._receivers(TASK + _DELEGATED, hermes_workflow.agent_id):
        payload = {"goal": goal, "context": context, "toolsets": tools}
        return Delegation(hermes_workflow.submit_task(_DELEGATED, "user", "main", payload), goal, context, tools)

    from hermes_synapse.app.queues import queue_url
    from hermes_synapse.dispatch import Dispatcher

    with Dispatcher(queue_url(None, None, config), config=config) as dispatcher:
        handle = dispatcher.submit(_DELEGATED, {"toolsets": tools}, goal=goal, context=context)
        return Delegation(handle.id, goal, context, tools)


def send_message(target: str, message: str) -> None:
    """Deliver `message`, redacted, to a configured target such as `telegram`. It raises if that fails."""
    from hermes_synapse.app import delivery

    delivery.send_message(target, message, config=engine_config())
