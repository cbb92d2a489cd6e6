"""Who will read a brief, and so what it may draw on."""

from collections.abc import Iterable
from dataclasses import dataclass

from hermes_synapse.context.briefs.model import Section
from hermes_synapse.transcripts import Turn


@dataclass(frozen=True)
class Audience:
    owner: frozenset[str]
    peers: frozenset[str]
    """Whose conversations to draw on."""
    chat: str | None = None
    """A chat that others may read. It is then the only source, whoever spoke there."""

    def turns(self, turns: Iterable[Turn], agent: str) -> list[Turn]:
        """What people and `agent` said to each other that this audience may see."""
        if self.chat is not None:
            return [t for t in turns if (o := t.origin).chat == self.chat and o.agent == agent and not o.automated]
        peers = self.peers
        return [t for t in turns if (o := t.origin).peer in peers and o.agent == agent and not o.automated]

    def may_read(self, section: Section) -> bool:
        return self.chat in (None, section._chat) and not (section._owners_only and self.peers.isdisjoint(self.owner))

    def name(self, peer: str, speaker: str | None) -> str | None:
        """What to call a user. Nothing, if the brief is about one person."""
        several = self.chat is not None or len(self.peers - self.owner) + bool(self.peers & self.owner) > 1
        return speaker or (peer if several and peer not in self.owner else None)
