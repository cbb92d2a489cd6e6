"""The nightly job: take in new messages, derive, and dream where that is due."""

from dataclasses import dataclass

from hermes_synapse._base.files import StrPath
from hermes_synapse.app import histories
from hermes_synapse.app.memories import Synced, open_memory, sync
from hermes_synapse.config import Config
from hermes_synapse.memory import holdings
from hermes_synapse.transcripts import open_source


@dataclass(frozen=True)
class Consolidated:
    synced: Synced
    dreams: int
    """The number of people for whom a dream was due."""


def consolidate(
    source: StrPath | None = None, *, store: StrPath | None = None, config: Config | None = None
) -> Consolidated:
    """Sync `source` (default: the Hermes home) into the store, and then dream for each person for whom that is due."""
    config = histories.with_store(config or histories.config_for(open_source(source) if source else None), store)
    synced = sync(source, config=config)
    with open_memory(config) as memory:
        # The owner's identities share their facts, so they dream once.
        people = {(agent, config.owner[0] if peer in config.owner else peer) for agent, peer in holdings.people(memory)}
        return Consolidated(synced, sum(memory.dream(peer=peer, agent=agent).ran for agent, peer in sorted(people)))
