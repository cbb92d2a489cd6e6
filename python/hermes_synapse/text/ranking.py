"""The one ranker of conversation turns: over a whole history in memory, or over candidates from a store."""

import math
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from heapq import nlargest, nsmallest
from typing import NamedTuple

from hermes_synapse._core.history import Ranker, rarity
from hermes_synapse.text.query import Query, parse_query
from hermes_synapse.text.tokens import read_batches

__all__ = ["MOST_TERMS", "NEIGHBOURS", "Corpus", "History", "Hit", "Query", "parse_query", "term_weight"]

NEIGHBOURS = 2
"""Turns on each side of a turn that count towards its score."""

MOST_TERMS = 32
"""A longer query is cut to its rarest terms."""

# The weights of terms. Those of the signals are in csrc/text/weights.h.
_MINOR = 0.4
_INFLECTED = 0.9
_GUESSED = 0.5
_RARITY_POWER = 1.3

_WORDS_KEPT = 8192


def term_weight(holders: int, turns: int) -> float:
    """What a match is worth when `holders` of so many `turns` have the term."""
    return math.pow(rarity(holders, turns), _RARITY_POWER)


class Hit(NamedTuple):
    row: int
    score: float


_as_hit = partial(tuple.__new__, Hit)  # `Hit._make` without its Python frame


class _Word(NamedTuple):
    weight: float
    importance: float
    shares: dict[str, float]


@dataclass(frozen=True)
class Corpus:
    """Statistics of the whole store that candidates were drawn from."""

    turns: int
    holders: Mapping[str, int]
    """How many turns hold each term; an estimate will do. A term left out is judged by the candidates."""


class History:
    """Turns, given as columns and indexed once. Immutable, so any number of threads can rank at a time.

    The turns of a session must come in the order in which they were said; sessions may be interleaved. To rank
    candidates from a store, pass the turns that matched and the `NEIGHBOURS` on each side of them, with `positions`.
    """

    def __init__(
        self,
        texts: Sequence[str],
        *,
        sessions: Sequence[Hashable],
        times: Sequence[float],
        speakers: Sequence[str | None] | None = None,
        automated: Sequence[object] | None = None,
        positions: Sequence[int] | None = None,
    ) -> None:
        """`automated` is true for cron output and the like. `positions` number the turns of each session from 0:
        turns are neighbours only if their numbers are. Without it, no turn of a session is missing.
        """
        read = partial(read_batches, as_terms=True)
        self._ranker = Ranker(texts, read, sessions, times, speakers, automated, positions)
        self._speakers = {name: number for name, number in self._ranker.speakers.items() if name}
        self._weighed: dict[Hashable, _Word | None] = {}

    def __len__(self) -> int:
        return len(self._ranker)

    def rank(
        self,
        query: Query | str,
        k: int = 10,
        *,
        now: float | None = None,
        corpus: Corpus | None = None,
        extra: Mapping[int, float] | None = None,
    ) -> list[Hit]:
        """The best `k` turns, best first, with positive scores that compare within this one result.

        A turn is found if it or a neighbour holds a term, if it lies in a named period, or if it is in `extra`.
        `extra` maps rows to a further relevance from 0 to 1, such as rescaled embedding similarity. `now` is for
        a query given as text.
        """
        if not isinstance(query, Query):
            query = parse_query(query, self._speakers, now)
        speakers = tuple(self._speakers[name] for name in query.speakers if name in self._speakers)
        extras = tuple(extra.items()) if extra else ()
        limit = max(min(k, len(self)), 0)
        words = self._words(query, corpus)
        importance = max((word.importance for word in words), default=0.0)
        weighed = tuple((word.weight, word.shares) for word in words)
        return list(map(_as_hit, self._ranker.rank(query, weighed, importance, speakers, extras, limit)))

    def _words(self, query: Query, corpus: Corpus | None) -> list[_Word]:
        """The weightiest of the query's words of which some turn holds a form."""
        asked: Sequence[tuple[str, ...]] = query.words
        if len(asked) > 2 * MOST_TERMS:  # Spares a pasted document the work below for each of its words.
            holders, known = self._ranker.holders, corpus.holders if corpus else {}
            counts = {stems: known.get(stems[0], count) for stems in asked if (count := max(map(holders, stems)))}
            asked = nsmallest(2 * MOST_TERMS, counts, key=counts.__getitem__)

        if len(self._weighed) > _WORDS_KEPT:
            self._weighed = {}  # not cleared, since another thread may be reading it
        weighed = {} if corpus else self._weighed
        minor, words = set(query.minor_terms), []
        for stems in asked:
            key = stems, query.tails.get(stems), stems[0] in minor, query.shows_language
            if key not in weighed:
                weighed[key] = self._weigh(*key, corpus)
            words.append(weighed[key])
        return nlargest(MOST_TERMS, filter(None, words), key=lambda word: word.weight)

    def _weigh(
        self, stems: tuple[str, ...], tail: str | None, is_minor: bool, shows_language: bool, corpus: Corpus | None
    ) -> _Word | None:
        holders, known = self._ranker.holders, corpus.holders if corpus else {}
        turns = max(len(self), corpus.turns if corpus else 0)

        def weight(term: str) -> float:
            return term_weight(min(max(holders(term), known.get(term, 0)), turns), turns)

        sure = [stem for stem in (stems if shows_language else stems[:1]) if holders(stem)]
        guessed = [*filter(holders, stems), *(() if is_minor else self._relatives(stems, tail))]
        if not guessed:
            return None
        full = min(map(weight, sure)) if sure else max(map(weight, guessed))
        shares = {term: _GUESSED * min(weight(term) / full, 1) for term in guessed}
        shares |= {stem: 1.0 if stem == stems[0] else _INFLECTED for stem in sure}
        importance = _MINOR if is_minor else 1.0
        return _Word(importance * full, importance, shares)

    def _relatives(self, stems: tuple[str, ...], tail: str | None) -> list[str]:
        return self._ranker.relatives(min(stems, key=len)) + (self._ranker.compounds(tail) if tail else [])
