"""Searching the store and whatever the host has beyond it."""

import math
from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from hermes_synapse._base.files import StrPath
from hermes_synapse.app import histories
from hermes_synapse.config import Config
from hermes_synapse.context.briefs.merged import COMPARED, rescale
from hermes_synapse.context.briefs.stored import search_without
from hermes_synapse.memory.holdings import stored_messages
from hermes_synapse.memory.messages import Hit, Scope
from hermes_synapse.memory.messages.model import scored
from hermes_synapse.privacy import Redactor, door
from hermes_synapse.text import ranking
from hermes_synapse.text.dates import Period, find_dates
from hermes_synapse.text.tokens import query_terms, terms, tokenize
from hermes_synapse.transcripts import Turn, open_source

if TYPE_CHECKING:
    from hermes_synapse.memory import Memory

_JOBS = 0.4  # the weight of a search whose best result is automated, which `rescale` cannot see
_SCANNED = 20_000  # the stored messages that are read for a phrase of stop words, which no index holds


class Found(NamedTuple):
    hits: list[Hit]
    """Best first, or for a question about a time, in the order said. The `row` of one that is not stored is 0."""
    notes: list[str]


def search(
    query: str,
    source: StrPath | None = None,
    *,
    limit: int = 10,
    peers: Iterable[str] | None = None,
    agent: str | None = None,
    since: histories.Since | None = None,
    store: StrPath | None = None,
    config: Config | None = None,
) -> Found:
    """The redacted messages that answer `query`.

    One that asks only about a time gets the latest of that period, and one of stop words the latest that quote it.
    """
    files = None if source is None else open_source(source)
    config = histories.with_store(config or histories.config_for(files), store)
    audience, start = histories.audience_of(config, peers), histories.start_of(since)
    with histories.existing_memory(config) or nullcontext() as memory:
        reading = histories.read(files or histories.default_source(config), memory, audience, config, agent)
        searcher = _Searcher(memory, reading, door(config), limit)
        scope = Scope(sorted(audience.peers), reading.agent, since=start)
        if period := _only_a_period(query):
            first, end = period
            return Found(searcher.latest(replace(scope, since=max(first, start or first), until=end)), reading.notes)
        if (words := tokenize(query)) and not query_terms(query):
            return Found(searcher.latest(scope, phrase=" ".join(words)), reading.notes)
        return Found(searcher.best(query, scope), reading.notes)


def _only_a_period(query: str) -> Period | None:
    """The period that `query` names, if it asks for nothing else."""
    asked = ranking.parse_query(query)
    of_dates = {term for mention in find_dates(query, asked.now) for term in terms(mention.phrase)}
    # A Chinese pair that begins in the date, as 日做 in 16日做了什么, is no word of its own.
    others = [term for term in asked.terms if (term if term.isascii() else term[0]) not in of_dates]
    return asked.periods[0] if asked.periods and not others else None


class _Searcher(NamedTuple):
    memory: "Memory | None"
    reading: histories.Reading
    redactor: Redactor
    limit: int

    def best(self, query: str, scope: Scope) -> list[Hit]:
        turns = self._turns(scope)
        origins = [turn.origin for turn in turns]
        history = ranking.History(
            self.redactor.redact_many([turn.text for turn in turns]),
            sessions=[origin.session for origin in origins],
            times=[turn.time for turn in turns],
            speakers=[origin.speaker for origin in origins],
            automated=[origin.automated for origin in origins],
        )
        groups = [[self._hit(turns[row], score) for row, score in history.rank(query, self.limit)]]
        if self.memory:
            groups.append(search_without(stored_messages(self.memory), query, scope, self.limit, self.reading.outdated))
        if len(groups := [hits for hits in groups if hits]) < 2:
            return groups[0] if groups else []
        tops = rescale(query, [[hit.text for hit in hits[:COMPARED]] for hits in groups])
        scaled = [
            replace(hit, score=hit.score * top / hits[0].score * (_JOBS if hits[0].automated else 1))
            for hits, top in zip(groups, tops, strict=True)
            for hit in hits
        ]
        return sorted(_distinct(scaled), key=lambda hit: -hit.score)[: self.limit]

    def latest(self, scope: Scope, phrase: str = "") -> list[Hit]:
        """What people said comes first; the output of jobs gets what room is left."""

        def fits(text: str) -> bool:
            return not phrase or f" {phrase} " in f" {' '.join(tokenize(text))} "

        chosen: list[Hit] = []
        depth = max(self.limit, _SCANNED) if phrase else self.limit
        for automated in (False, True):
            part, outdated = replace(scope, automated=automated), self.reading.outdated
            turns = sorted((turn for turn in self._turns(part) if fits(turn.text)), key=lambda turn: turn.time)
            stored = stored_messages(self.memory).latest(part, depth + len(outdated)) if self.memory else []
            hits = [scored(each, 1.0) for each in stored if each.row not in outdated and fits(each.text)]
            hits += [self._hit(turn, 1.0) for turn in turns[-self.limit :]]
            if room := self.limit - len(chosen):
                chosen += sorted(_distinct(hits), key=lambda hit: hit.time)[-room:]
        return sorted(chosen, key=lambda hit: hit.time)

    def _turns(self, scope: Scope) -> list[Turn]:
        peers, since, until = set(scope.peers or ()), scope.since or -math.inf, scope.until or math.inf
        return [
            turn
            for turn in self.reading.turns
            if (origin := turn.origin).peer in peers
            and origin.agent == scope.agent
            and scope.automated in (None, origin.automated)
            and since <= turn.time < until
        ]

    def _hit(self, turn: Turn, score: float) -> Hit:
        origin, redact = turn.origin, self.redactor.redact
        return Hit(
            *(0, turn.id, redact(turn.text), turn.time, origin.session, turn.role),
            *(origin.speaker and redact(origin.speaker), origin.agent, origin.peer, origin.chat),
            *(origin.group, origin.automated, origin.certain, score),
        )


def _distinct(hits: Sequence[Hit]) -> Iterable[Hit]:
    """The store may have the host's messages from a copy of its files."""
    return {(hit.session, hit.id, hit.text): hit for hit in hits}.values()
