"""The original's module `hermes_sessions_integration`: sub-agents that subscribe when they are spawned."""

import json
import logging
import sys
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields, is_dataclass
from functools import partial
from importlib import import_module
from typing import Any

from hermes_synapse._base.files import parse_json
from hermes_synapse.classic.lanes import CAPACITY
from hermes_synapse.classic.router import HermesMessage, check_handler, check_id, hermes
from hermes_synapse.classic.settings import engine_config, hermes_config
from hermes_synapse.classic.workflow import DONE, SYSTEM, TASK, hermes_workflow, pattern, task_in
from hermes_synapse.errors import InputError
from hermes_synapse.privacy import door
from hermes_synapse.router import Router

SessionHandler = Callable[[str, Any], object]

_PREFIXES = {"task:": TASK, "done:": DONE, "system:": SYSTEM}

_log = logging.getLogger(__package__)


@dataclass
class HermesSubAgent:
    session_key: str
    agent_id: str
    topics: list[str]
    subscribed_at: float
    auto_unsubscribe: bool = True

    def __post_init__(self) -> None:
        self._inbox = Router()
        self.mailbox = self._inbox.mailbox("**", capacity=CAPACITY, on_full="drop_oldest")
        """What came for an agent without a handler. `topic` and `payload` are what a handler would have been given."""


class HermesSessionsIntegration:
    def __init__(self) -> None:
        self.hermes, self.workflow = hermes, hermes_workflow
        self._lock = threading.RLock()
        self._sessions: dict[str, tuple[HermesSubAgent, SessionHandler]] = {}

    def on_agent_spawn(
        self,
        session_key: str | Mapping[str, Any],
        agent_id: str,
        hermes_topics: Iterable[str],
        message_handler: SessionHandler | None = None,
    ) -> HermesSubAgent:
        """Subscribe a sub-agent. `session_key` may also be the result of OpenClaw's `sessions_spawn`."""
        topics = [hermes_topics] if isinstance(hermes_topics, str) else list(hermes_topics)
        agent = HermesSubAgent(_key_of(session_key), check_id(agent_id, "agent_id"), topics, time.time())
        handler = partial(_keep_and_announce, agent) if message_handler is None else check_handler(message_handler)
        with Router() as trial:  # A bad topic must not leave the agent half subscribed.
            for topic in topics:
                trial.mailbox(_route(check_id(topic, "a topic"))[1])
        with self._lock:
            self.on_agent_exit(agent.session_key)
            self._sessions[agent.session_key] = agent, handler
            hermes.register_agent(agent_id)
            _subscribe(agent, handler)
        return agent

    def on_agent_exit(self, session_key: str | Mapping[str, Any]) -> None:
        """End the session's subscriptions, except those that another session of the same agent has too."""
        with self._lock:
            agent, _ = self._sessions.pop(_key_of(session_key), (None, None))
            if agent is None or not agent.auto_unsubscribe:
                return
            siblings = [session for session in self._sessions.values() if session[0].agent_id == agent.agent_id]
            for sibling in siblings:
                _subscribe(*sibling)
            for topic in set(agent.topics).difference(*(sibling.topics for sibling, _ in siblings)):
                hermes.unsubscribe(_route(topic)[1], agent.agent_id)
            if not (siblings or hermes.router._topics_of(agent.agent_id)):
                hermes.unregister_agent(agent.agent_id)

    def submit_task_to_agents(self, task_type: str, creator: str, session_id: str, payload: Any) -> str:
        return self.workflow.submit_task(task_type, creator, session_id, payload)

    def list_agents(self) -> list[HermesSubAgent]:
        with self._lock:
            return [agent for agent, _ in self._sessions.values()]

    def stats(self) -> dict[str, Any]:
        active = [{"session": a.session_key, "agent": a.agent_id, "topics": list(a.topics)} for a in self.list_agents()]
        return {
            "registered_agents": len(active),
            "active_subagents": active,
            "hermes": hermes.get_global_stats(),
            "workflow": self.workflow.stats(),
        }


def _key_of(given: str | Mapping[str, Any]) -> str:
    """A session's key, or the one in a result of `sessions_spawn`, which a model hands on as JSON text."""
    if isinstance(given, str) and given.lstrip().startswith("{"):
        given = parse_json(given, "the result of sessions_spawn")
    if not isinstance(given, Mapping):
        return check_id(given, "session_key")
    from hermes_synapse.transcripts.values import as_object, content_text

    # A tool's result has it as `details`, and as the text of its `content`.
    result = as_object(given.get("details")) or as_object(content_text(given.get("content"))) or given
    if (status := result.get("status", "accepted")) != "accepted":
        raise InputError(f"sessions_spawn started no agent: its status is {status!r}")
    return check_id(result.get("childSessionKey"), "the childSessionKey of a sessions_spawn result")


def _route(topic: str) -> tuple[str, str]:
    """The short prefix of a session's topic (empty for a plain one), and the router's pattern for it."""
    for short, full in _PREFIXES.items():
        if topic.startswith(short):
            return short, pattern(full, topic.removeprefix(short))
    return "", topic


def _subscribe(agent: HermesSubAgent, handler: SessionHandler) -> None:
    for short, full in map(_route, agent.topics):
        hermes.subscribe(agent.agent_id, full, partial(_receive, handler, short))


def _receive(handler: SessionHandler, short: str, message: HermesMessage) -> object:
    topic = short + message.topic.removeprefix(_PREFIXES.get(short, ""))
    return handler(topic, task_in(message) if short == "task:" else message.payload)


def _keep_and_announce(agent: HermesSubAgent, topic: str, value: Any) -> None:
    """The handler of an agent that has none. The log level decides what is logged, never what is delivered."""
    dropped = agent.mailbox.dropped
    agent._inbox.publish(topic, value, session_id=agent.session_key)
    notice: dict[str, Any] = {"topic": topic, "session": agent.session_key}
    if send := _sessions_send():
        send(agent.session_key, json.dumps({"hermes": notice | {"payload": value}}, ensure_ascii=False, default=_json))
        return
    if agent.mailbox.dropped > dropped == 0:
        _log.warning("The mailbox of %r is full, and is losing its oldest messages", agent.session_key)
    level = hermes_config.session_fallback_log_level
    if level == "full":
        from hermes_synapse.skills.intake import plain

        notice["payload"] = door(engine_config()).redact_data(plain(value))
    if level != "off":
        sys.stderr.write(json.dumps({"hermes": notice}, ensure_ascii=False) + "\n")


def _json(value: object) -> object:
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    return list(value) if isinstance(value, set | frozenset) else str(value)


def _sessions_send() -> Callable[[str, str], object] | None:
    try:
        send: Callable[[str, str], object] = import_module("sessions_send").sessions_send
    except ImportError:
        return None
    return send


hermes_sessions = HermesSessionsIntegration()
