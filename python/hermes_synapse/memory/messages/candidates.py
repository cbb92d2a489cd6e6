"""Picks, from the index alone, the few messages that are worth reading and ranking."""

import sqlite3
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from hermes_synapse._core.history import rarity
from hermes_synapse.memory.messages import index
from hermes_synapse.memory.messages.model import Scope
from hermes_synapse.memory.messages.schema import indexed_rows, last_row, numbers, period_of, voice_condition
from hermes_synapse.text.ranking import MOST_TERMS, NEIGHBOURS, Corpus, Query

Rows = NDArray[np.int64]

# A rough copy of the ranker's signals. Rows that arrived together stand in for neighbours and sessions.
_WINDOW, _STRETCH, _SPEAKER, _PERIOD, _AUTOMATED = 1.4, 0.5, 1.1, 2.5, 0.4
_STRETCH_BITS = 5
_NEAR = np.arange(-NEIGHBOURS, NEIGHBOURS + 1)
_BY_SIZE = np.array([1.1, 1.1, 1.05, 1.0, 0.9, 0.75, 0.6, 0.4], dtype=np.float32)

_SELECTIVE = 12_000
_PROBED = 1000


class Finder:
    """Serves one search, within one read transaction."""

    def __init__(self, connection: sqlite3.Connection, scope: Scope) -> None:
        self._connection = connection
        self._scope = scope
        condition, parameters = voice_condition(scope)
        found = connection.execute(
            f"SELECT voice, speaker, automated, messages FROM voices WHERE {condition}", parameters
        )
        self.voices = {voice: (name, automated, messages) for voice, name, automated, messages in found}
        self._size = last_row(connection) + NEIGHBOURS + 1
        self._turns = sum(messages for _, _, messages in self.voices.values())
        self.visible = self._visible_rows(condition, parameters)

    def find(self, query: Query, limit: int) -> tuple[list[int], Corpus]:
        keys = {term: self._holders(term) for term in self._rarest(query.terms)}
        corpus = Corpus(self._turns, {term: len(found) for term, found in keys.items()})
        dated = self._dated(query)
        matches = [found for found in keys.values() if len(found)]
        scores = np.zeros(self._size, np.float32)
        if len(dated) < _SELECTIVE or not matches:
            scores[dated] = _PERIOD
        if matches:
            self._add_matches(scores, matches, self._spoken(query))
        rows = np.flatnonzero(scores > 0)[::-1]
        if len(rows) > limit:
            rows = rows[scores[rows] >= np.partition(scores[rows], -limit)[-limit]]
        return rows[np.argsort(-scores[rows], kind="stable")[:limit]].tolist(), corpus

    def _add_matches(self, scores: NDArray[np.float32], matches: Sequence[Rows], spoken: Rows) -> None:
        own, window = np.zeros((2, self._size), np.float32)
        stretch = np.zeros((self._size >> _STRETCH_BITS) + 1, np.float32)
        for keys in matches:
            rows, weight = keys >> index.TAG_BITS, np.float32(rarity(len(keys), self._turns))
            own[rows] += weight
            window[rows[:, None] + _NEAR] += weight
            stretch[rows >> _STRETCH_BITS] += weight
        keys = np.concatenate(matches)
        rows = keys >> index.TAG_BITS
        by_speaker = np.zeros(self._size, np.float32)
        by_speaker[spoken - 1] = 0.7 * _SPEAKER
        by_speaker[spoken] = _SPEAKER
        by_size = _BY_SIZE[keys & index.SIZE_MASK]
        signals = (
            (1, own[rows] * by_size),
            (_WINDOW, window[rows] * by_size),
            (_STRETCH, stretch[rows >> _STRETCH_BITS]),
        )
        total = scores[rows] + by_speaker[rows] + sum(values * (weight / values.max()) for weight, values in signals)
        scores[rows] = np.where(keys & index.AUTOMATED, _AUTOMATED * total, total)

    def _rarest(self, terms: Sequence[str]) -> Sequence[str]:
        if len(terms) <= MOST_TERMS:
            return terms
        counts = {term: index.count_holders(self._connection, term, _PROBED) for term in terms}
        return sorted(filter(counts.get, counts), key=counts.__getitem__)[:MOST_TERMS]

    def _holders(self, term: str) -> Rows:
        keys = _parsed(index.holders(self._connection, term))
        return keys if self.visible is None else keys[self.visible[keys >> index.TAG_BITS]]

    def _visible_rows(self, condition: str, parameters: list[object]) -> NDArray[np.bool_] | None:
        (stored,) = self._connection.execute("SELECT total(messages) FROM voices").fetchone()
        if self._scope.since is None and self._scope.until is None and 2 * self._turns > stored:
            if self._turns == stored:
                return None
            visible = np.ones(self._size, np.bool_)
            others = f"FROM messages WHERE voice IN (SELECT voice FROM voices WHERE NOT ({condition}))"
            visible[self._rows(others, parameters)] = False
            return visible
        rows = self._rows(*indexed_rows(self._scope))
        self._turns = len(rows)
        visible = np.zeros(self._size, np.bool_)
        visible[rows] = True
        return visible

    def _spoken(self, query: Query) -> Rows:
        voices = {voice: messages for voice, (name, _, messages) in self.voices.items() if name in query.speakers}
        return self._rows(
            f"FROM messages WHERE voice IN ({numbers(voices if sum(voices.values()) < 4 * _SELECTIVE else ())})", ()
        )

    def _dated(self, query: Query) -> Rows:
        since, until = period_of(self._scope)
        found = np.empty(0, np.int64)
        for start, end in query.periods:
            source, parameters = indexed_rows(replace(self._scope, since=max(start, since), until=min(end, until)))
            limited = f"FROM (SELECT row {source} LIMIT {_SELECTIVE - len(found)})"
            found = np.concatenate([found, self._rows(limited, parameters)])
        return found

    def _rows(self, source: str, parameters: Sequence[object]) -> Rows:
        return _parsed(self._connection.execute(f"SELECT group_concat(row) {source}", parameters).fetchone()[0] or "")


def _parsed(listed: str) -> Rows:
    return np.fromstring(listed, np.int64, sep=",")
