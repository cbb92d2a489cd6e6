"""Briefs from a host's files, wired to the configuration."""

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import lru_cache

from hermes_synapse._base.files import StrPath
from hermes_synapse._base.times import Time, to_seconds
from hermes_synapse.config import SETTINGS_FILE, Config, parse_peer
from hermes_synapse.context.briefs import Audience, Brief, BriefSettings, Composer, Section, TranscriptHistory
from hermes_synapse.errors import InputError
from hermes_synapse.privacy import door
from hermes_synapse.text.dates import parse_since
from hermes_synapse.transcripts import Curated, Source, Turn, open_home, open_source

Since = Time | timedelta | str

_NAMED_PEERS = 8


def brief(
    query: str | None = None,
    source: StrPath | None = None,
    *,
    peers: Iterable[str] | None = None,
    tokens: int | None = None,
    since: Since | None = None,
) -> Brief:
    """What the conversations in `source` hold for `query`. For many queries, make one `Briefer`."""
    return Briefer(source, peers=peers, tokens=tokens, since=since).brief(query)


class Briefer:
    """Reads a history once, and composes any number of briefs from it, on any number of threads.

    `source` is a Hermes home or database, or an OpenClaw folder, database or transcript; by default the Hermes home.
    `peers` are those whose conversations count; by default the owner. `tokens` is each brief's budget; by default the
    setting `brief.tokens`, or 1,500. `since` is a time, a `timedelta`, or a text such as `24h` or `yesterday`.
    With `chat`, such as `telegram:-100200`, the briefs are for that chat's members and draw on nothing else.
    """

    def __init__(
        self,
        source: StrPath | None = None,
        *,
        peers: Iterable[str] | None = None,
        tokens: int | None = None,
        since: Since | None = None,
        chat: str | None = None,
        config: Config | None = None,
    ) -> None:
        files = None if source is None else open_source(source)
        config = config or config_for(files)
        settings = config.section("brief", BriefSettings)
        settings = settings if tokens is None else replace(settings, tokens=tokens)
        audience = _audience(config, peers, chat)
        start = None if since is None else _start(since)

        self.notes: list[str] = []
        """What the user should be told, such as whose conversations were left out."""
        files = files or _default_source(config, self.notes)
        turns, curated = _read(files, audience, config, self.notes) if files else ([], Curated())
        if start is not None:
            turns = [turn for turn in turns if turn.time >= start]
        redactor = door(config)
        composer = Composer(TranscriptHistory(turns, audience, redactor), audience, redactor, settings)
        sections = (Section("About the user", curated.user), Section("Memory", curated.memory))
        self._compose = lru_cache(maxsize=128)(lambda query: composer.compose(query, sections))  # tasks share goals

    def brief(self, query: str | None = None) -> Brief:
        """The curated memory, the exchanges that bear on `query`, and the latest turns."""
        if not isinstance(query, str | None):
            raise InputError(f"a brief's query must be text or None, not {type(query).__name__}")
        return self._compose(query)


def config_for(source: Source | None) -> Config:
    """The settings of the Hermes home that holds `source` if it has any, and otherwise those of the default home."""
    has_own = source is not None and source.home is not None and (source.home / SETTINGS_FILE).is_file()
    return Config.load(source.home if source and has_own else None)


def _default_source(config: Config, notes: list[str]) -> Source | None:
    if config.home.is_dir():
        return open_home(config.home)
    notes.append(f"there is no Hermes home at {config.home}, so the brief is empty; name a history with --from PATH")
    return None


def _audience(config: Config, peers: Iterable[str] | None, chat: str | None) -> Audience:
    chosen = config.owner if peers is None else [peers] if isinstance(peers, str) else list(peers)
    if not all(isinstance(peer, str) for peer in chosen):
        raise InputError("a peer is text: `local` or `platform:user_id`, such as telegram:1001")
    return Audience(
        frozenset(config.owner), frozenset(map(parse_peer, chosen)), None if chat is None else parse_peer(chat)
    )


def _start(since: Since) -> float:
    if isinstance(since, timedelta):
        return time.time() - since.total_seconds()
    return parse_since(since) if isinstance(since, str) else to_seconds(since, "since")


def _read(source: Source, audience: Audience, config: Config, notes: list[str]) -> tuple[list[Turn], Curated]:
    everything, curated = source.turns(), source.curated()
    notes += source.notes
    agent = source.agent
    if everything and not any(turn.origin.agent == agent for turn in everything):
        agent = everything[-1].origin.agent  # the copy of a profile's database, away from its folder
    turns = audience.turns(everything, agent)
    if audience.chat is None and len(turns) < len(everything):
        notes += _left_out(everything, audience, agent, config)
    if guests := audience.peers - audience.owner:
        absent = guests - {turn.origin.peer for turn in turns}
        notes += [f"there are no conversations of {peer}" for peer in sorted(absent)]
    return turns, curated


def _left_out(turns: Sequence[Turn], audience: Audience, agent: str, config: Config) -> list[str]:
    peers = audience.peers
    others = [o for turn in turns if ((o := turn.origin).peer not in peers or o.agent != agent) and not o.automated]
    notes = []
    if counts := Counter(origin.peer for origin in others if origin.agent == agent):
        names = [peer for peer, _ in counts.most_common(_NAMED_PEERS)]
        more = f" and {len(counts) - len(names)} more" if len(counts) > len(names) else ""
        notes.append(f"left out the conversations of {', '.join(names)}{more}")
        if peers == audience.owner:
            notes[0] += (
                f". If one of them is you, link it: write `owner: [PEER]` in {config.home / SETTINGS_FILE}. "
                "To use one just this time, pass --peer PEER"
            )
    if agents := sorted({origin.agent for origin in others} - {agent}):
        notes.append(f"left out the conversations with other agents: {', '.join(agents)}")
    return notes
