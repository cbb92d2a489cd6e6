"""Which agents are on the queue: ours, and those of other Dispatchers."""

import math
import threading
import time
from typing import TYPE_CHECKING

from hermes_synapse.dispatch.info import AgentStatus
from hermes_synapse.dispatch.roster import Roster, dump_rosters, load_rosters
from hermes_synapse.errors import StorageError

if TYPE_CHECKING:
    from hermes_synapse.dispatch.node import Node

_SHORTEST_TTL = 3.0
_FRESH = 0.25
"""Seconds for which what was last heard will do."""
_FEW_AGENTS = 32


class Presence:
    def __init__(self, node: "Node") -> None:
        self._node = node
        self._ttl = max(node.lease, _SHORTEST_TTL)
        self._telling = threading.Lock()
        self._told: bytes | None = None
        self._told_at = self._heard_at = -math.inf
        self._agents_told = 0

    def agents(self) -> dict[str, list[AgentStatus]]:
        """The live agents of every Dispatcher, by type."""
        ours, others = self._ours(), self._hear()
        return {type: (ours.get(type, Roster()) + others.get(type, Roster())).statuses(type) for type in ours | others}

    def listen(self) -> None:
        """Bring the crews' knowledge of other Dispatchers up to date. Only failures make that worth a trip."""
        if self._node.queue.shared and time.monotonic() - self._heard_at > _FRESH:
            try:
                self._hear()
            except StorageError as error:
                self._node.complain(error)

    def tell(self, *, joining: bool = False) -> None:
        """Announce our agents, if there is news or the last announcement is getting old."""
        if not self._node.queue.shared:
            return
        with self._telling:
            age = time.monotonic() - self._told_at
            if joining and self._agents_told > _FEW_AGENTS and age < _FRESH:
                return  # Each of a thousand agents would announce all before it. The keeper will tell the rest.
            ours = self._ours()
            news = dump_rosters(ours) if ours else None
            if news == self._told and (news is None or age < self._ttl / 3):
                return
            try:
                self._node.queue.announce(self._node.name, news, self._ttl)
            except StorageError as error:
                self._node.complain(error)
                return
            self._told, self._told_at = news, time.monotonic()
            self._agents_told = sum(len(roster.agents) for roster in ours.values())

    def _ours(self) -> dict[str, Roster]:
        return {type: roster for type, crew in list(self._node.crews.items()) if (roster := crew.roster()).agents}

    def _hear(self) -> dict[str, Roster]:
        self._heard_at = time.monotonic()
        others = load_rosters(data for name, data in self._node.queue.rosters().items() if name != self._node.name)
        for type, crew in list(self._node.crews.items()):
            crew.hear(others.get(type, Roster()))
        return others
