"""Picks, from the indexes alone, the few messages of a large store that are worth reading and ranking."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from hermes_synapse._core.shortlist import AUTOMATED_FACTOR, EXTRA_WEIGHT, KEY_TAG_BITS, PERIOD_WEIGHT, shortlist
from hermes_synapse.memory.messages import index
from hermes_synapse.memory.messages.schema import indexed_rows, last_row, numbers, period_of
from hermes_synapse.memory.messages.vectors import Likeness
from hermes_synapse.memory.messages.view import View
from hermes_synapse.text.ranking import MOST_TERMS, Corpus, Query, term_weight

Numbers = NDArray[np.int64]
Word = tuple[str, ...]
"""Its stems."""
Match = tuple[Numbers, float]
"""Keys of the index, and what each is worth."""

# Words or a period that more messages than this share narrow a search too little to pay for their look-up.
# The ranker still counts them.
_COMMON_SHARE, _COMMON_FLOOR = 0.15, 10_000
_SAMPLED = 250

# A word that few messages hold is also sought as the start or end of others: Garten in Gartentor, Vorgarten.
_FEW, _SHORTEST_START, _RELATIVE = 30, 4, 0.4


class Finder:
    """Serves one search. Its arrays are indexed by row."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._connection = view.connection
        self._rows = last_row(view.connection) + 1
        self._common = max(int(_COMMON_SHARE * self._rows), _COMMON_FLOOR)
        self._turns, self._visible = self._visibility()

    def find(self, query: Query, limit: int, likeness: Likeness | None) -> tuple[list[int], Query, Corpus]:
        """Up to `limit` rows, the most promising first, with what the ranker needs to judge them."""
        minor = set(query.minor_terms)
        matches, holders = self._look_up([word for word in query.words if word[0] not in minor], query.tails, limit)
        cut = replace(query, words=tuple(word for word in query.words if word in holders or word[0] in minor))
        corpus = Corpus(self._turns, {stem: count for word, count in holders.items() for stem in word})
        head_starts = self._head_starts(query, likeness, has_matches=bool(matches))
        rows = shortlist(matches, map(index.voice_tag, query.speakers), head_starts, min(limit, self._rows))
        return rows, cut, corpus

    def _visibility(self) -> tuple[int, NDArray[np.bool_] | None]:
        """The number of messages in the scope and which they are (None: all), read from whichever side is smaller."""
        view = self._view
        (stored,) = self._connection.execute("SELECT total(messages) FROM voices").fetchone()
        if view.scope.since is not None or view.scope.until is not None or 2 * view.size <= stored:
            rows = self._select(*indexed_rows(view.scope))
            visible = np.zeros(self._rows, np.bool_)
            visible[rows] = True
            return len(rows), visible
        if view.size == stored:
            return view.size, None
        others = f"SELECT voice FROM voices WHERE voice NOT IN ({numbers(view.voices)})"
        visible = np.ones(self._rows, np.bool_)
        visible[self._select(f"FROM messages WHERE voice IN ({others})")] = False
        return view.size, visible

    def _look_up(
        self, words: Sequence[Word], tails: Mapping[Word, str], enough: int
    ) -> tuple[list[Match], dict[Word, int]]:
        """The matches of the rarer words, and how many messages hold each word that the ranker should use."""
        estimate = partial(index.estimate_holders, self._connection, sample=_SAMPLED, rows=self._rows)
        estimates = {word: estimate(index.any_of(word)) for word in words}
        is_long = len(words) > MOST_TERMS
        matches: list[Match] = []
        holders: dict[Word, int] = {}
        read = 0
        for word in sorted(filter(estimates.get, words) if is_long else words, key=estimates.__getitem__):
            read += estimates[word]
            if read > self._common and len(matches) >= 2 and sum(len(keys) for keys, _ in matches) >= enough:
                holders[word] = estimates[word] * self._turns // self._rows
            elif (count := self._match(matches, index.any_of(word), 1.0)) or not is_long:
                holders[word] = count
                if count < _FEW and not is_long and (relatives := _relatives(min(word, key=len), tails.get(word))):
                    self._match(matches, relatives, _RELATIVE)
            if len(holders) == MOST_TERMS:
                break
        return matches, holders

    def _match(self, matches: list[Match], match: str, share: float) -> int:
        """Adds to `matches` the visible messages that the FTS5 query `match` finds, and returns their number."""
        keys = _parsed(index.holders(self._connection, match))
        if self._visible is not None:
            keys = keys[self._visible[keys >> KEY_TAG_BITS]]
        if len(keys):
            matches.append((keys, share * term_weight(len(keys), self._turns)))
        return len(keys)

    def _head_starts(self, query: Query, likeness: Likeness | None, *, has_matches: bool) -> NDArray[np.float32] | None:
        """What each row earns without holding a word: by lying in a named period, and by its meaning."""
        if not query.periods and likeness is None:
            return None
        scores = np.zeros(self._rows, np.float32)
        for automated in {bool(voice.automated) for voice in self._view.voices.values()}:
            dated = self._dated(query, automated, newest=not has_matches)
            if len(dated) < self._common or not has_matches:
                scores[dated] = PERIOD_WEIGHT * (AUTOMATED_FACTOR if automated else 1)
        if likeness is not None:
            rows, relevance = likeness.among(self._visible)
            scores[rows] += EXTRA_WEIGHT * relevance
        return scores

    def _dated(self, query: Query, automated: bool, *, newest: bool) -> Numbers:
        """The rows of the periods that the query names, until they prove common."""
        scope, found = replace(self._view.scope, automated=automated), np.empty(0, np.int64)
        since, until = period_of(scope)
        order = "ORDER BY time DESC" if newest else ""
        for start, end in query.periods:
            source, parameters = indexed_rows(replace(scope, since=max(start, since), until=min(end, until)))
            limited = f"FROM (SELECT row {source} {order} LIMIT {self._common - len(found)})"
            found = np.concatenate([found, self._select(limited, parameters)])
        return found

    def _select(self, source: str, parameters: Sequence[object] = ()) -> Numbers:
        return _parsed(self._connection.execute(f"SELECT group_concat(row) {source}", parameters).fetchone()[0] or "")


def _relatives(stem: str, tail: str | None) -> str:
    """An FTS5 query for the longer words that hold a word, or nothing."""
    starts = [index.begun_by(stem)] if len(stem) >= _SHORTEST_START and stem.isalpha() else []
    return " OR ".join([*starts, index.ended_by(tail)] if tail else starts)


def _parsed(listed: str) -> Numbers:
    return np.fromstring(listed, np.int64, sep=",")
