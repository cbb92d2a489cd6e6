"""The original's module `hermes`, over a `Router`."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, NamedTuple

from hermes_synapse.classic.lanes import Lanes
from hermes_synapse.errors import InputError, LimitError
from hermes_synapse.router import MailboxFullError, Router, Subscription

MOST_HELD = 10_000

_IMMUTABLE = frozenset({str, int, float, bool, bytes, type(None)})

_log = logging.getLogger(__package__)


@dataclass
class HermesMessage:
    topic: str
    from_agent: str
    session_id: str
    payload: Any
    trace_id: str
    sent_at: float


Handler = Callable[[HermesMessage], object]


class _Post(NamedTuple):
    """A message as it was when published. Each receiver gets a copy."""

    topic: str
    from_agent: str
    session_id: str
    copy_payload: Callable[[], Any]
    trace_id: str
    sent_at: float

    @classmethod
    def of(cls, topic: str, from_agent: str, session_id: str, payload: Any, trace_id: str) -> "_Post":
        kept = deepcopy(payload)
        is_flat = type(kept) is dict and _IMMUTABLE.issuperset(map(type, kept.values()))
        copy = kept.copy if is_flat else partial(deepcopy, kept)
        return cls(topic, from_agent, session_id, copy, trace_id, time.time())

    def hand_to(self, handler: Handler) -> object:
        topic, from_agent, session_id, copy_payload, trace_id, sent_at = self
        return handler(HermesMessage(topic, from_agent, session_id, copy_payload(), trace_id, sent_at))


@dataclass
class _Receiver:
    agent_id: str
    handler: Handler


class HermesRouter:
    """Each agent's handlers run off the publisher's thread, one at a time and in order.

    `max_workers` limits how many agents' handlers run at once.
    """

    def __init__(self, max_workers: int | None = None) -> None:
        self._lanes = Lanes(max_workers)
        self._router = Router()
        self._lock = threading.RLock()
        self._agents: dict[str, dict[str, tuple[Subscription, _Receiver]]] = {}
        self._held: dict[str, dict[str, _Post]] = {}
        self._published = self._delivered = 0

    def subscribe(self, topic: str, agent_id: str, handler: Handler) -> None:
        """`topic` may be a pattern of `Router`. A second handler for the same topic and agent replaces the first."""
        check_handler(handler)
        check_id(agent_id, "agent_id")
        with self._lock:
            if known := self._agents.get(agent_id, {}).get(topic):
                known[1].handler = handler
                return
            receiver = _Receiver(agent_id, handler)
            subscription = self._router.subscribe(topic, lambda call: call.payload.append(receiver), agent=agent_id)
            self._agents.setdefault(agent_id, {})[topic] = subscription, receiver
            for held in list(self._held):
                self._release(held)

    def unsubscribe(self, topic: str, agent_id: str) -> bool:
        """Whether there was such a subscription. What is already queued for it is still handled."""
        with self._lock:
            topics = self._agents.get(agent_id, {})
            if topic not in topics:
                return False
            topics.pop(topic)[0].close()
            if not topics:
                del self._agents[agent_id]
            return True

    def publish(self, topic: str, from_agent: str, session_id: str, payload: Any, trace_id: str = "") -> int:
        """Returns the number of deliveries queued. A sender skips itself."""
        receivers = self._receivers(topic, from_agent)
        with self._lock:
            self._published += 1
        return self._deliver(_Post.of(topic, from_agent, session_id, payload, trace_id), receivers) if receivers else 0

    def shutdown(self) -> None:
        """Wait for every queued delivery, and for those that their handlers publish. The router stays usable."""
        self._lanes.wait()

    def get_stats(self) -> dict[str, int]:
        with self._lock:
            topics = [topic for topics in self._agents.values() for topic in topics]
            return {
                "total_published": self._published,
                "total_delivered": self._delivered,
                "active_subscriptions": len(topics),
                "topics": len(set(topics)),
                "pool_size": self._lanes.threads,
            }

    def _topics_of(self, agent_id: str) -> list[str]:
        with self._lock:
            return list(self._agents.get(agent_id, ()))

    def _publish_task(self, topic: str, from_agent: str, session_id: str, payload: Any, task_id: str) -> None:
        """`publish`, but with nobody to hear it, the message is held for the first who subscribes."""
        post = _Post.of(topic, from_agent, session_id, payload, task_id)
        with self._lock:
            if not (receivers := self._receivers(topic, from_agent)):
                if sum(map(len, self._held.values())) >= MOST_HELD:
                    raise LimitError(f"{MOST_HELD:,} tasks already wait for a subscriber, which is the limit")
                if topic not in self._held:
                    _log.warning("Nobody subscribes to %r yet. Its tasks wait for as long as this process runs", topic)
                self._held.setdefault(topic, {})[task_id] = post
            self._published += 1
        self._deliver(post, receivers)

    def _held_tasks(self) -> set[str]:
        with self._lock:
            return {task_id for posts in self._held.values() for task_id in posts}

    def _drop_task(self, topic: str, task_id: str) -> None:
        with self._lock:
            if (posts := self._held.get(topic, {})).pop(task_id, None) and not posts:
                del self._held[topic]

    def _release(self, topic: str) -> None:
        if receivers := self._receivers(topic, next(iter(self._held[topic].values())).from_agent):
            for post in self._held.pop(topic).values():
                self._deliver(post, receivers)

    def _receivers(self, topic: str, from_agent: str) -> list[_Receiver]:
        """A roll call. Queueing is left to the publisher, since `Router` would keep a full mailbox's error from it."""
        present: list[_Receiver] = []
        self._router.publish(topic, present, sender=from_agent)
        return present

    def _deliver(self, post: _Post, receivers: Sequence[_Receiver]) -> int:
        refusals = []
        for receiver in receivers:
            try:
                self._lanes.put(receiver.agent_id, partial(post.hand_to, receiver.handler))
            except MailboxFullError as error:
                refusals.append(error)
        delivered = len(receivers) - len(refusals)
        with self._lock:
            self._delivered += delivered
        if refusals:
            refusals[0].delivered = delivered
            raise refusals[0]
        return delivered


class HermesAgent:
    """One agent's view of a router."""

    def __init__(self, agent_id: str, router: HermesRouter) -> None:
        self.agent_id = check_id(agent_id, "agent_id")
        self.router = router
        self.received_count = 0

    def subscribe(self, topic: str, handler: Handler) -> None:
        self.router.subscribe(topic, self.agent_id, partial(self._receive, check_handler(handler)))

    def unsubscribe(self, topic: str) -> bool:
        return self.router.unsubscribe(topic, self.agent_id)

    def publish(self, topic: str, session_id: str, payload: Any, trace_id: str = "") -> int:
        return self.router.publish(topic, self.agent_id, session_id, payload, trace_id)

    def stats(self) -> dict[str, Any]:
        topics = len(self.router._topics_of(self.agent_id))
        return {"agent_id": self.agent_id, "subscribed_topics": topics, "received_count": self.received_count}

    def _receive(self, handler: Handler, message: HermesMessage) -> object:
        self.received_count += 1  # No lock: one thread at a time serves an agent.
        return handler(message)


class OpenClawHermes:
    """The process's one router, and its agents. Every call of the class gives the same object."""

    _instance: ClassVar["OpenClawHermes"]
    router: HermesRouter
    _agents: dict[str, HermesAgent]

    def __new__(cls, max_workers: int | None = None) -> "OpenClawHermes":
        if not hasattr(cls, "_instance"):  # The first call is this module's own, so no other thread can race it.
            cls._instance = super().__new__(cls)
            cls._instance.router, cls._instance._agents = HermesRouter(max_workers), {}
        return cls._instance

    def register_agent(self, agent_id: str) -> HermesAgent:
        return self._agents.setdefault(agent_id, HermesAgent(agent_id, self.router))

    def unregister_agent(self, agent_id: str) -> None:
        """End all of the agent's subscriptions."""
        for topic in self.router._topics_of(agent_id):
            self.router.unsubscribe(topic, agent_id)
        self._agents.pop(agent_id, None)

    def subscribe(self, agent_id: str, topic: str, handler: Handler) -> None:
        """The agent comes first here, and second in `unsubscribe` and in `HermesRouter.subscribe`."""
        self.register_agent(agent_id).subscribe(topic, handler)

    def unsubscribe(self, topic: str, agent_id: str) -> bool:
        return self.router.unsubscribe(topic, agent_id)

    def publish(self, topic: str, from_agent: str, session_id: str, payload: Any, trace_id: str = "") -> int:
        return self.router.publish(topic, from_agent, session_id, payload, trace_id)

    def shutdown(self) -> None:
        self.router.shutdown()

    def get_global_stats(self) -> dict[str, Any]:
        agents = [agent.stats() for agent in list(self._agents.values())]
        return {"router": self.router.get_stats(), "total_agents": len(agents), "agents": agents}


def check_id(value: object, what: str) -> str:
    if not isinstance(value, str) or not value:
        raise InputError(f"{what} must be a text that is not empty, not {value!r}")
    return value


def check_handler(handler: Callable[..., object]) -> Callable[..., object]:
    if not callable(handler):
        raise TypeError(f"a handler must be callable, not {type(handler).__name__}")
    return handler


hermes = OpenClawHermes()
