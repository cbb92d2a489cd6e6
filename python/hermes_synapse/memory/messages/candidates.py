"""Picks, from the indexes alone, the few messages of a large store that are worth reading and ranking."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.typing import NDArray

from hermes_synapse._core.history import rarity
from hermes_synapse.memory.messages import index
from hermes_synapse.memory.messages.schema import indexed_rows, last_row, numbers, period_of
from hermes_synapse.memory.messages.vectors import Likeness
from hermes_synapse.memory.messages.view import View
from hermes_synapse.text.ranking import MOST_TERMS, NEIGHBOURS, Corpus, Query

Numbers = NDArray[np.int64]
Word = tuple[str, ...]
"""Its stems."""
Match = tuple[Numbers, float]
"""Keys of the index, and what each is worth."""

# A rough copy of the ranker's signals, in which rows that arrived together stand in for neighbours and sessions.
_WINDOW, _STRETCH, _SPEAKER, _BEFORE_SPEAKER, _PERIOD, _LIKENESS, _AUTOMATED = 1.4, 0.5, 1.1, 0.8, 2.5, 2.0, 0.4
_STRETCH_BITS = 5
_NEAR = np.arange(-NEIGHBOURS, NEIGHBOURS + 1)[:, None]
_BY_SIZE = np.array([1.1, 1.1, 1.05, 1.0, 0.9, 0.75, 0.6, 0.4], dtype=np.float32)

# Whatever more messages than this share, be it terms, a speaker or a period, narrows a search too little to pay for
# its look-up. The ranker still counts it.
_COMMON_SHARE, _COMMON_FLOOR = 0.15, 10_000
_SAMPLED = 500

# A word that few messages hold is also sought as the start of others, as Garten in Gartentor.
_FEW, _SHORTEST_START, _RELATIVE = 30, 4, 0.4


class Finder:
    """Serves one search. Its arrays are indexed by row."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._connection = view.connection
        self._rows = last_row(view.connection) + NEIGHBOURS + 1
        self._common = max(int(_COMMON_SHARE * self._rows), _COMMON_FLOOR)
        self._turns, self._visible = self._visibility()

    def find(self, query: Query, limit: int, likeness: Likeness | None) -> tuple[list[int], Query, Corpus]:
        """Up to `limit` rows, the most promising first, with what the ranker needs to judge them."""
        minor = set(query.minor_terms)
        matches, holders = self._look_up([word for word in query.words if word[0] not in minor], limit)
        cut = replace(query, words=tuple(word for word in query.words if word in holders or word[0] in minor))
        corpus = Corpus(self._turns, {stem: count for word, count in holders.items() for stem in word})
        scores = np.zeros(self._rows, np.float32)
        dated = self._dated(query)
        if len(dated) < self._common or not matches:
            scores[dated] = _PERIOD
        if likeness:
            rows, relevance = likeness.among(self._visible)
            scores[rows] += _LIKENESS * relevance
        if matches:
            self._add_matches(scores, matches, self._spoken(query))
        rows = np.flatnonzero(scores > 0)[::-1]  # Of equals, the newest goes first.
        if len(rows) > limit:
            rows = rows[scores[rows] >= np.partition(scores[rows], -limit)[-limit]]
        return rows[np.argsort(-scores[rows], kind="stable")[:limit]].tolist(), cut, corpus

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

    def _look_up(self, words: Sequence[Word], enough: int) -> tuple[list[Match], dict[Word, int]]:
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
                stem = min(word, key=len)
                if count < _FEW and not is_long and len(stem) >= _SHORTEST_START and stem.isalpha():
                    self._match(matches, index.begun_by(stem), _RELATIVE)
            if len(holders) == MOST_TERMS:
                break
        return matches, holders

    def _match(self, matches: list[Match], match: str, share: float) -> int:
        """Adds to `matches` the visible messages that the FTS5 query `match` finds, and returns their number."""
        keys = _parsed(index.holders(self._connection, match))
        if self._visible is not None:
            keys = keys[self._visible[keys >> index.TAG_BITS]]
        if len(keys):
            matches.append((keys, share * rarity(len(keys), self._turns)))
        return len(keys)

    def _add_matches(self, scores: NDArray[np.float32], matches: Sequence[Match], spoken: Numbers) -> None:
        own, window, by_speaker = np.zeros((3, self._rows), np.float32)
        stretch = np.zeros((self._rows >> _STRETCH_BITS) + 1, np.float32)
        for keys, weight in matches:
            rows = keys >> index.TAG_BITS
            own[rows] += weight
            window[rows + _NEAR] += weight  # A row that is listed twice gains once.
            stretch[rows >> _STRETCH_BITS] += weight
        by_speaker[spoken - 1] = _BEFORE_SPEAKER
        by_speaker[spoken] = _SPEAKER
        keys = np.concatenate([keys for keys, _ in matches])
        rows, by_size = keys >> index.TAG_BITS, _BY_SIZE[keys & index.SIZE_MASK]
        total = scores[rows] + by_speaker[rows]
        signals = own[rows] * by_size, window[rows] * by_size, stretch[rows >> _STRETCH_BITS]
        for share, values in zip((1.0, _WINDOW, _STRETCH), signals, strict=True):
            total += values * (share / values.max())
        scores[rows] = np.where(keys & index.AUTOMATED, _AUTOMATED * total, total)

    def _spoken(self, query: Query) -> Numbers:
        """The rows of the speakers that the query names."""
        named = {
            number: voice.messages for number, voice in self._view.voices.items() if voice.speaker in query.speakers
        }
        listed = numbers(named) if sum(named.values()) <= 2 * self._common else ""
        return self._select(f"FROM messages WHERE voice IN ({listed})")

    def _dated(self, query: Query) -> Numbers:
        """The rows of the periods that the query names, until they prove common."""
        scope, found = self._view.scope, np.empty(0, np.int64)
        since, until = period_of(scope)
        for start, end in query.periods:
            source, parameters = indexed_rows(replace(scope, since=max(start, since), until=min(end, until)))
            limited = f"FROM (SELECT row {source} LIMIT {self._common - len(found)})"
            found = np.concatenate([found, self._select(limited, parameters)])
        return found

    def _select(self, source: str, parameters: Sequence[object] = ()) -> Numbers:
        return _parsed(self._connection.execute(f"SELECT group_concat(row) {source}", parameters).fetchone()[0] or "")


def _parsed(listed: str) -> Numbers:
    return np.fromstring(listed, np.int64, sep=",")
