"""The agents of one task type in this process, and which of them is offered the next task."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from hermes_synapse.dispatch.info import AgentStatus
from hermes_synapse.dispatch.task import Task

_MAX_BUNDLE = 256
_BUNDLE_SECONDS = 0.005
_SUCCESSES_PER_BUNDLED_TASK = 16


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


class Team:
    """Not thread-safe: its crew holds a lock."""

    def __init__(self) -> None:
        self.agents: dict[str, Agent] = {}
        self._free: dict[str, Agent] = {}
        self._streak = 0

    def add(self, agent: Agent) -> None:
        self.agents[agent.name] = self._free[agent.name] = agent

    def remove(self, agent: Agent) -> None:
        if self.agents.get(agent.name) is agent:
            del self.agents[agent.name]
            self._free.pop(agent.name, None)

    def pick(self, besides: Agent | None = None) -> Agent | None:
        """An agent with a free slot."""
        return next((agent for agent in self._free.values() if agent is not besides), None)

    def free(self, name: str) -> Agent | None:
        return self._free.get(name)

    def occupy(self, agent: Agent, slots: int) -> None:
        """Take a slot (1) or give it back (-1)."""
        agent.running += slots
        if self.agents.get(agent.name) is agent:
            self._free.pop(agent.name, None)
            if agent.running < agent.concurrency:
                self._free[agent.name] = agent

    def bundle(self, agent: Agent) -> int:
        """How many tasks to claim at once: one, unless they have long been both quick and successful."""
        if agent.is_async:
            return 1
        fit = int(_BUNDLE_SECONDS / max(agent.pace, 1e-9))
        return max(1, min(fit, self._streak // _SUCCESSES_PER_BUNDLED_TASK))

    def distrust(self) -> None:
        self._streak = 0

    def learn(self, agent: Agent, attempts: list[Task]) -> None:
        failures = sum(task._result is None for task in attempts)
        agent.succeeded += len(attempts) - failures
        agent.failed += failures
        agent.pace = sum(task._seconds for task in attempts) / len(attempts)
        streak = self._streak // 2 if failures else self._streak + len(attempts)
        self._streak = min(streak, _MAX_BUNDLE * _SUCCESSES_PER_BUNDLED_TASK)

    def roster(self) -> list[AgentStatus]:
        return [
            AgentStatus(
                name=agent.name,
                concurrency=agent.concurrency,
                running=agent.running,
                weight=1.0,
                succeeded=agent.succeeded,
                failed=agent.failed,
            )
            for agent in self.agents.values()
        ]
