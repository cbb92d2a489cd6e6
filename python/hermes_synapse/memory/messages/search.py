"""One search: gathers the turns that are worth ranking, and hands them to the ranker."""

import sqlite3
from collections import Counter
from typing import TYPE_CHECKING

from hermes_synapse.memory.messages.model import Scope
from hermes_synapse.memory.messages.view import REPEATS, Turn, View
from hermes_synapse.text.ranking import Corpus, History, Query, parse_query

if TYPE_CHECKING:
    from hermes_synapse.memory.messages.vectors import Likeness, Vectors

_RANKED_WHOLE = 1000
"""Up to this many messages, reading them all takes no longer than choosing among them."""
_CANDIDATES = 30
_SPARE_CANDIDATES = 300
"""To take the place of repeats."""


def search(
    connection: sqlite3.Connection, text: str, scope: Scope, k: int, now: float | None, vectors: "Vectors | None"
) -> dict[int, float]:
    """The scores of the best `k` rows, best first."""
    view = View(connection, scope)
    query = parse_query(text, {voice.speaker for voice in view.voices.values() if voice.speaker}, now)
    likeness = vectors.likeness(connection, text, query.speakers) if vectors else None
    corpus = None
    turns = view.everything() if view.size <= _RANKED_WHOLE else None
    if turns is None:
        turns, query, corpus = _candidates(view, query, k, likeness)
    if not turns:
        return {}

    rows, threads, positions, voices, times, texts = zip(*sorted(turns), strict=True)
    speakers, flags, _ = zip(*map(view.voices.__getitem__, voices), strict=True)
    copies = Counter(texts)
    automated = [flag or copies[text] >= REPEATS for flag, text in zip(flags, texts, strict=True)]
    history = History(texts, sessions=threads, positions=positions, times=times, speakers=speakers, automated=automated)
    hits = history.rank(query, k, corpus=corpus, extra=likeness.relevance(rows) if likeness else None)
    return {rows[hit.row]: hit.score for hit in hits}


def _candidates(view: View, query: Query, k: int, likeness: "Likeness | None") -> tuple[list[Turn], Query, Corpus]:
    from hermes_synapse.memory.messages.candidates import Finder  # Only a large store is worth loading numpy for.

    wanted = _CANDIDATES + 2 * k
    rows, query, corpus = Finder(view).find(query, wanted + _SPARE_CANDIDATES, likeness)
    turns = view.first(rows, wanted, k)
    return turns + view.neighbours(turns), query, corpus
