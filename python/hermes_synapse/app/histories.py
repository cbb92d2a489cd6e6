"""What briefs and searches read: a host's files and the store, for one audience."""

import time
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import TYPE_CHECKING

from hermes_synapse._base.files import StrPath, user_path
from hermes_synapse._base.times import Time, to_seconds
from hermes_synapse.config import SETTINGS_FILE, Config, parse_peer
from hermes_synapse.context.briefs import Audience
from hermes_synapse.errors import InputError
from hermes_synapse.text.dates import parse_since
from hermes_synapse.transcripts import Source, Turn, open_home
from hermes_synapse.transcripts.model import MAIN_AGENT

if TYPE_CHECKING:
    from hermes_synapse.memory import Memory

Since = Time | timedelta | str
People = Mapping[tuple[str, str], int]
"""The number of messages of each agent and peer."""

STORE_FILE = "insights.db"

_NAMED_PEERS = 8


@dataclass
class Reading:
    """One agent's history at one moment."""

    agent: str
    turns: list[Turn] = field(default_factory=list)
    """Everybody's that the store lacks or holds in an older state. Not redacted."""
    outdated: frozenset[int] = frozenset()
    """The rows of the store that they replace, or that the host has deleted."""
    notes: list[str] = field(default_factory=list)


def config_for(source: Source | None) -> Config:
    """The settings of the Hermes home that holds `source` if it has any, and otherwise those of the default home."""
    has_own = source is not None and source.home is not None and (source.home / SETTINGS_FILE).is_file()
    return Config.load(source.home if source and has_own else None)


def with_store(config: Config, store: StrPath | None) -> Config:
    """A folder switches persistence on."""
    return config if store is None else replace(config, store=user_path(store))


def default_source(config: Config) -> Source | None:
    return open_home(config.home) if config.home.is_dir() else None


def existing_memory(config: Config) -> "Memory | None":
    """The store, if persistence is on and something has made its file."""
    path = config.store_path(STORE_FILE)
    if path is None or not path.exists():
        return None
    from hermes_synapse.app.erasing import Memory  # A brief without a store should not wait for these imports.

    return Memory(path, config=config)


def audience_of(config: Config, peers: Iterable[str] | None, chat: str | None = None) -> Audience:
    chosen = config.owner if peers is None else [peers] if isinstance(peers, str) else list(peers)
    if not all(isinstance(peer, str) for peer in chosen):
        raise InputError("a peer is text: `local` or `platform:user_id`, such as telegram:1001")
    return Audience(
        frozenset(config.owner), frozenset(map(parse_peer, chosen)), None if chat is None else parse_peer(chat)
    )


def start_of(since: Since | None) -> float | None:
    if isinstance(since, timedelta):
        return time.time() - since.total_seconds()
    return parse_since(since) if isinstance(since, str) else None if since is None else to_seconds(since, "since")


def read(
    source: Source | None, memory: "Memory | None", audience: Audience, config: Config, agent: str | None = None
) -> Reading:
    """Writes nothing. The agent is by default the source's."""
    reading = Reading(source.agent if source else MAIN_AGENT)
    people: Counter[tuple[str, str]] = Counter()
    if memory is not None:
        from hermes_synapse.memory import holdings
        from hermes_synapse.memory.sync.mirror import Mirror

        people = holdings.people(memory)
        if source is not None:
            reading.turns, reading.outdated = Mirror(memory, source).unsynced()
    elif source is not None:
        reading.turns = source.turns()
    else:
        reading.notes.append(
            f"there is no Hermes home at {config.home}, so there is no history; name one with --from PATH"
        )
    people.update((origin.agent, origin.peer) for turn in reading.turns if not (origin := turn.origin).automated)
    reading.agent = agent or present_agent(reading.agent, people)
    reading.notes += [*(source.notes if source else ()), *left_out(people, audience, reading.agent, config)]
    return reading


def present_agent(agent: str, people: People) -> str:
    """`agent`, unless only others have spoken, as in the copy of a profile's database away from its folder."""
    if not people or any(name == agent for name, _ in people):
        return agent
    return max(people, key=people.__getitem__)[0]


def left_out(people: People, audience: Audience, agent: str, config: Config) -> list[str]:
    """Notes on whom the audience does not see, and on those whom it asked for in vain."""
    if audience.chat is not None:
        return []
    notes = []
    counts = Counter({peer: count for (name, peer), count in people.items() if name == agent})
    if others := [peer for peer, _ in counts.most_common() if peer not in audience.peers]:
        more = f" and {len(others) - _NAMED_PEERS} more" if len(others) > _NAMED_PEERS else ""
        notes.append(f"left out the conversations of {', '.join(others[:_NAMED_PEERS])}{more}")
        if audience.peers == audience.owner:
            notes[0] += f". See --peer, or `owner:` in {config.home / SETTINGS_FILE}"
    if agents := sorted({name for name, _ in people} - {agent}):
        notes.append(f"left out the conversations with other agents: {', '.join(agents)}")
    absent = audience.peers - audience.owner - counts.keys()
    return notes + [f"there are no conversations of {peer}" for peer in sorted(absent)]
