"""The agents of one task type in this process, and which of them is offered the next task.

Among free agents, the choice follows the weights. Under a backlog every agent would get work as soon as it is free,
so one that fails more than its peers also rests after each task. Only its health counts for that, not its speed:
to idle a slow agent while work waits would help no one.
"""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from hermes_synapse._core.record import Offer
from hermes_synapse._core.weights import Weights
from hermes_synapse.dispatch.roster import Roster
from hermes_synapse.dispatch.task import Task

MAX_BUNDLE = 256
_BUNDLE_SECONDS = 0.005
_LONE_GROWTH, _GROWTH, _WARY_GROWTH = 1, 8, 32
"""The successes that add a task to a bundle: with no one to share with, among peers, and once one has been weak."""
_OUTCOMES_THAT_MATTER = 8
"""A link follows its last few outcomes, so the earlier ones of a bundle would change nothing."""

_HEALTHY = 0.8
"""The share of the best peer's health from which an agent needs no rest."""
_WEAK = 0.5
_UNBUNDLED_TASKS = 500
"""While an agent is weak, and for this long after, large bundles would leave it too few turns to recover in."""
_DISTRUSTED_TASKS = 32
"""Tasks that are slow or must be claimed alone tend to come together."""
_PEERS_SAMPLED = 3
_FEW_FREE = 8
_SHORTEST_TURN = 0.005
_LONGEST_GUESSED_TURN = 3.0
_LONGEST_REST = 30.0
# How often an agent passes over a task that it has just failed: for 0.6 s in all, or for 10 s if it is weak.
_PATIENCE, _PATIENCE_IF_WEAK = 6, 36


@dataclass(eq=False)
class Agent:
    name: str
    function: Callable[[Task], Any]
    is_async: bool
    concurrency: int
    running: int = 0
    succeeded: int = 0
    failed: int = 0
    pace: float = _BUNDLE_SECONDS
    """Seconds per task in its latest run."""
    share: float = 1.0
    """Its health against its best peer's, at its last outcome."""
    served: float = 0.0
    """The tasks that it claimed, each divided by its weight."""


class _Names:
    """A set with a list of its members, for `Weights.choose`."""

    def __init__(self) -> None:
        self.list: list[str] = []
        self._places: dict[str, int] = {}

    def set(self, name: str, member: bool) -> None:
        if member and name not in self._places:
            self._places[name] = len(self.list)
            self.list.append(name)
        elif not member and name in self._places:
            place, last = self._places.pop(name), self.list.pop()
            if last != name:
                self.list[place], self._places[last] = last, place


class Team:
    """Not thread-safe: its crew holds a lock."""

    def __init__(self, type: str) -> None:
        self._type = type
        self.agents: dict[str, Agent] = {}
        self._weights, self._health = Weights(), Weights()
        self._free, self._peers = _Names(), _Names()
        self._remote: set[str] = set()
        self._slots = self._outcomes = self._streak = 0
        self._growth = _GROWTH
        self._usual_bundle = 1.0
        self._resting: dict[str, tuple[float, float]] = {}
        """The count of outcomes and the time, of which the first to be reached ends each rest."""
        self._usual = self._usual_elsewhere = 0.0
        """Seconds that a successful task takes."""
        self._first_start = 0.0

    def add(self, agent: Agent) -> None:
        self.agents[agent.name] = agent
        self._slots += agent.concurrency
        self._place(agent.name)

    def remove(self, agent: Agent) -> None:
        if self.agents.get(agent.name) is agent:
            del self.agents[agent.name]
            self._slots -= agent.concurrency
            self._weights.forget(agent.name)
            self._place(agent.name)
            self._wake(list(self._resting))  # They may be all that is left.

    def hear(self, others: Roster) -> None:
        """Take in the agents that other Dispatchers have for this type."""
        before, self._remote = self._remote, {agent["name"] for agent in others.agents}
        for name in before ^ self._remote:
            self._place(name)
        self._health.merge({**link, "slowness": 0.0} for link in others.links if link["agent"] not in self.agents)
        self._usual_elsewhere = others.usual_seconds

    def roster(self) -> Roster:
        fields = ("name", "concurrency", "running", "succeeded", "failed")
        agents = [{field: getattr(agent, field) for field in fields} for agent in self.agents.values()]
        # The strength fades by the second, and would make every roster news.
        links = [{**link, "strength": 0.0} for link in self._weights.snapshot(time.time())]
        return Roster(agents, links, self._usual)

    def _place(self, name: str) -> None:
        agent = self.agents.get(name)
        self._free.set(name, bool(agent and agent.running < agent.concurrency and name not in self._resting))
        self._peers.set(name, bool(agent) or name in self._remote)
        if not agent and name not in self._remote:
            self._health.forget(name)

    def _wake(self, names: list[str]) -> None:
        for name in names:
            del self._resting[name]
            self._place(name)

    def rest_left(self) -> float:
        """Seconds until time alone frees an agent."""
        return min((until for _, until in self._resting.values()), default=math.inf) - time.monotonic()

    def pick(self, target: str) -> tuple[Agent, Agent | None] | None:
        """A free agent for a lane, and another to stand in for it on a task that it has just failed."""
        if target:
            agent = self.agents.get(target)
            return (agent, None) if agent and agent.running < agent.concurrency else None
        if self._resting:
            clock = time.monotonic()
            self._wake([name for name, (n, until) in self._resting.items() if n <= self._outcomes or until <= clock])
        free, now = self._free.list, time.time()
        if len(free) < 2:
            return (self.agents[free[0]], None) if free else None
        # Whoever has had least of its due goes, of all or of two drawn: chance is uneven over a few large bundles.
        drawn = free if len(free) <= _FEW_FREE else [self._weights.choose(self._type, free, now) for _ in range(2)]
        first = min(map(self.agents.__getitem__, drawn), key=attrgetter("served"))
        return first, self.agents[self._weights.choose(self._type, free, now, (first.name,))]

    def charge(self, agent: Agent, rival: Agent | None, tasks: int) -> None:
        """Note that `agent` got work. Being away earns no more credit over a `rival` than four of the usual turns."""
        self._usual_bundle = max(tasks, 0.95 * self._usual_bundle)
        strength = self._weights.strength(self._type, agent.name, time.time())
        if rival:
            agent.served = max(agent.served, rival.served - 4 * self._usual_bundle / strength)
        agent.served += tasks / strength

    def offer(self, agent: Agent, stand_in: Agent | None, lease: float, most: int) -> tuple[Offer, int]:
        """The agent's bid, and for how many tasks: one, unless they have long been both quick and successful."""
        fit = 1 if agent.share < _HEALTHY or agent.is_async else int(_BUNDLE_SECONDS / max(agent.pace, 1e-9))
        alone = len(self._peers.list) < 2
        limit = max(1, min(fit, self._streak // (_LONE_GROWTH if alone else self._growth), most))
        patience = 0 if alone else _PATIENCE_IF_WEAK if agent.share < _WEAK else _PATIENCE
        name = stand_in.name if stand_in else ""
        bundled = limit > 1 and lease < math.inf  # Without a lease, nothing is at stake.
        return Offer(agent.name, lease, bundled=bundled, stand_in=name, patience=patience), limit

    def occupy(self, agent: Agent, slots: int) -> None:
        """Take a slot (1) or give it back (-1)."""
        agent.running += slots
        self._first_start = self._first_start or time.monotonic()
        if agent.running + (slots < 0) == agent.concurrency:  # It has just become full, or stopped being so.
            self._place(agent.name)

    def distrust(self) -> None:
        """Claim tasks one at a time for a while."""
        self._streak = min(self._streak, -_DISTRUSTED_TASKS)

    def learn(self, agent: Agent, attempts: list[Task]) -> None:
        failures = [task._result for task in attempts].count(None)
        agent.succeeded += len(attempts) - failures
        agent.failed += failures
        self._outcomes += len(attempts)
        streak = self._streak // 2 if failures else self._streak + len(attempts)
        self._streak = min(streak, MAX_BUNDLE * self._growth)

        latest, now = attempts[-_OUTCOMES_THAT_MATTER:], time.time()
        agent.pace = sum(task._seconds for task in latest) / len(latest)
        # A permanent error is the task's fault, and says nothing about the agent.
        telling = [task for task in latest if not task._permanent]
        if not telling or self.agents.get(agent.name) is not agent:
            return
        for task in telling:
            self._weights.record(self._type, agent.name, task._result is not None, task._seconds, now)
            self._health.record(self._type, agent.name, task._result is not None, 0.0, now)
        if not failures:
            self._usual += (agent.pace - self._usual) / (8 if self._usual else 1)
        if failures or agent.share < 1:
            self._judge(agent, now)

    def _judge(self, agent: Agent, now: float) -> None:
        health, type = self._health, self._type
        peers = (health.choose(type, self._peers.list, now, (agent.name,)) for _ in range(_PEERS_SAMPLED))
        best = max(health.strength(type, peer, now) for peer in peers)
        agent.share = min(1.0, health.strength(type, agent.name, now) / best)
        if agent.share >= _HEALTHY:
            return
        if agent.share < _WEAK and len(self.agents) > 1:
            self._streak, self._growth = -_UNBUNDLED_TASKS, _WARY_GROWTH
        # A turn is over when each other slot has done a task or, where we cannot see that, when one usually would be.
        turns, clock = (1 / agent.share - 1) / agent.concurrency, time.monotonic()
        turn = max(self._usual, self._usual_elsewhere) or min(clock - self._first_start, _LONGEST_GUESSED_TURN)
        count, until = self._resting.get(agent.name, (self._outcomes, clock))
        count += turns * (self._slots - agent.concurrency) or math.inf
        self._resting[agent.name] = (count, min(until + turns * max(turn, _SHORTEST_TURN), clock + _LONGEST_REST))
        self._place(agent.name)
