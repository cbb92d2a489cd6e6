"""The store's turns and those that only the host has so far, as one history."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from heapq import merge

from hermes_synapse.context.briefs.history import History
from hermes_synapse.context.briefs.model import Quote
from hermes_synapse.text import ranking

COMPARED = 10
"""Of each search's best results, when their scales are matched."""

_NEWER = 1 << 48  # added to the numbers of the newer history


def rescale(query: str, best: Sequence[Sequence[str]]) -> list[float]:
    """Scores compare only within one search. Ranks the best texts of several together, and returns each one's top."""
    texts = [text for group in best for text in group]
    groups = [number for number, group in enumerate(best) for _ in group]
    hits = ranking.History(texts, sessions=range(len(texts)), times=[0.0] * len(texts)).rank(query, len(texts))
    # A search may have found its turns by their date or their meaning, which the bare texts do not show.
    least = min((score for _, score in hits), default=1.0) / 2
    return [max((score for row, score in hits if groups[row] == number), default=least) for number in range(len(best))]


class MergedHistory:
    """A `History` of two that share no turn."""

    def __init__(self, older: History, newer: History) -> None:
        self._older, self._newer = older, newer

    def search(self, query: str, limit: int) -> Sequence[tuple[int, float]]:
        older = self._older.search(query, limit)
        newer = [(number + _NEWER, score) for number, score in self._newer.search(query, limit)]
        if not (older and newer):
            return older or newer
        tops = rescale(query, [[self._text(number) for number, _ in hits[:COMPARED]] for hits in (newer, older)])
        scaled = [
            (number, score * top / hits[0][1])
            for hits, top in zip((newer, older), tops, strict=True)
            for number, score in hits
        ]
        return sorted(scaled, key=lambda hit: -hit[1])[:limit]

    def latest(self) -> Iterator[int]:
        newer = (number + _NEWER for number in self._newer.latest())
        return merge(newer, self._older.latest(), key=lambda number: self.exchange(number)[0].time, reverse=True)

    def exchange(self, number: int) -> tuple[Quote, Quote | None]:
        if number < _NEWER:
            return self._older.exchange(number)
        quote, partner = self._newer.exchange(number - _NEWER)
        return _renumbered(quote), partner and _renumbered(partner)

    def _text(self, number: int) -> str:
        return "\n".join(quote.text for quote in self.exchange(number) if quote)


def _renumbered(quote: Quote) -> Quote:
    previous = None if quote._previous is None else quote._previous + _NEWER
    return replace(quote, _number=quote._number + _NEWER, _previous=previous)
