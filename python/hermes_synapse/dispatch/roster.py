"""What Dispatchers on one queue tell each other about their agents."""

import json
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from hermes_synapse._core.weights import Weights
from hermes_synapse.dispatch.info import AgentStatus
from hermes_synapse.errors import StorageError

_VERSION = 1


@dataclass
class Roster:
    """The agents of one task type, as JSON values."""

    agents: list[dict[str, Any]] = field(default_factory=list)
    links: list[dict[str, Any]] = field(default_factory=list)
    usual_seconds: float = 0.0

    def __add__(self, other: "Roster") -> "Roster":
        usual = max(self.usual_seconds, other.usual_seconds)
        return Roster(self.agents + other.agents, self.links + other.links, usual)

    def statuses(self, type: str) -> list[AgentStatus]:
        # Speed is relative, so the weights are only comparable once all links are in one table.
        weights, now = Weights(), time.time()
        weights.merge(self.links)
        return [AgentStatus(**agent, weight=weights.strength(type, agent["name"], now)) for agent in self.agents]


def dump_rosters(rosters: Mapping[str, Roster]) -> bytes:
    return json.dumps({"v": _VERSION, "types": {type: vars(roster) for type, roster in rosters.items()}}).encode()


def load_rosters(documents: Iterable[bytes]) -> dict[str, Roster]:
    """The rosters of many Dispatchers, joined by type. Those of another version are left out."""
    joined: dict[str, Roster] = {}
    try:
        for document in map(json.loads, documents):
            for type, values in document["types"].items() if document["v"] == _VERSION else ():
                joined[type] = joined.get(type, Roster()) + Roster(**values)
    except (ValueError, KeyError, TypeError):
        raise StorageError("the queue's list of agents is damaged") from None
    return joined
