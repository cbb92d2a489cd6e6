"""Briefs from a host's files and the store, wired to the configuration."""

import weakref
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache, partial
from typing import TYPE_CHECKING

from hermes_synapse._base.files import StrPath
from hermes_synapse.app import histories
from hermes_synapse.app.histories import Since, config_for
from hermes_synapse.app.skills import Cards
from hermes_synapse.config import Config
from hermes_synapse.context.briefs import Brief, BriefSettings, Composer, Section, TranscriptHistory
from hermes_synapse.errors import InputError
from hermes_synapse.privacy import door
from hermes_synapse.transcripts import Curated, open_source

if TYPE_CHECKING:
    from hermes_synapse.skills import Skills

__all__ = ["Briefer", "brief", "config_for"]


def brief(
    query: str | None = None,
    source: StrPath | None = None,
    *,
    peers: Iterable[str] | None = None,
    tokens: int | None = None,
    since: Since | None = None,
    store: StrPath | None = None,
) -> Brief:
    """What the conversations in `source` hold for `query`. For many queries, make one `Briefer`."""
    return Briefer(source, peers=peers, tokens=tokens, since=since, store=store).brief(query)


class Briefer:
    """Reads a history once, and composes any number of briefs from it, on any number of threads.

    `source` is a Hermes home or database, or an OpenClaw folder, database or transcript; by default the Hermes home.
    `peers` are those whose conversations count; by default the owner. `tokens` is each brief's budget; by default the
    setting `brief.tokens`, or 1,500. `since` is a time, a `timedelta`, or a text such as `24h` or `yesterday`.
    With `chat`, such as `telegram:-100200`, the briefs are for that chat's members and draw on nothing else.
    `store` is the folder of a store to draw on too; by default the configured one, if persistence is on.
    A brief carries the matching card of that store, or of `skills`.
    """

    def __init__(
        self,
        source: StrPath | None = None,
        *,
        peers: Iterable[str] | None = None,
        tokens: int | None = None,
        since: Since | None = None,
        chat: str | None = None,
        store: StrPath | None = None,
        skills: "Skills | None" = None,
        config: Config | None = None,
    ) -> None:
        files = None if source is None else open_source(source)
        config = histories.with_store(config or config_for(files), store)
        settings = config.section("brief", BriefSettings)
        settings = settings if tokens is None else replace(settings, tokens=tokens)
        audience, start, redactor = histories.audience_of(config, peers, chat), histories.start_of(since), door(config)

        files = files or histories.default_source(config)
        curated = files.curated() if files else Curated()
        sections = (Section("About the user", curated.user), Section("Memory", curated.memory))
        if memory := histories.existing_memory(config):
            weakref.finalize(self, memory.close)
        reading = histories.read(files, memory, audience, config)
        self.notes: list[str] = reading.notes
        """What the user should be told, such as whose conversations were left out."""
        turns = audience.turns(reading.turns, reading.agent)
        if start is not None:
            turns = [turn for turn in turns if turn.time >= start]
        history = TranscriptHistory(turns, audience, redactor)
        if memory is None:
            compose = Composer(history, audience, redactor, settings).compose
        else:
            from hermes_synapse.context.briefs.stored import StoreComposer

            unsynced = history if turns else None
            compose = StoreComposer(
                memory, audience, redactor, settings, reading.agent, start, unsynced, reading.outdated
            ).compose
        self._compose = lru_cache(maxsize=128)(lambda query, card: compose(query, card + sections))  # tasks share goals
        self._cards = Cards(config, skills)

    def brief(self, query: str | None = None, *, task_type: str | None = None) -> Brief:
        """The card of `task_type` or of a like goal, memory, what bears on `query`, and the latest turns."""
        if not isinstance(query, str | None):
            raise InputError(f"a brief's query must be text or None, not {type(query).__name__}")
        return self._cards.brief(partial(self._compose, query), query, task_type)
