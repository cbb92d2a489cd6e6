"""Cuts a long text down to the parts that bear on a query."""

import math
import re
from collections import deque
from collections.abc import Collection

from hermes_synapse.text.budget import count_tokens, truncate
from hermes_synapse.text.tokens import joined_terms

# A sentence if one ends soon enough, and otherwise as many whole words as fit.
_SENTENCES = re.compile(r".{20,160}?(?:[.!?]\s+|[\n。！？；])|.{1,160}\Z|.{40,160}[\s，、]|.{1,160}", re.DOTALL)
_WORDS = re.compile(r"[^\s\u2e80-\uffff]{1,40}\s*|.{1,2}", re.DOTALL)
_GAP = " … "
_GAP_TOKENS = count_tokens(_GAP)


class Passages:
    """A text in pieces, indexed once so that each excerpt costs little however long the text is."""

    def __init__(self, text: str, pattern: re.Pattern[str] = _SENTENCES) -> None:
        self._text, self._pattern = text, pattern
        self._pieces: list[str] = pattern.findall(text)
        self._terms = joined_terms(self._pieces)
        self._places: dict[str, list[int]] = {}
        for place, terms in enumerate(self._terms):
            for term in set(terms.split()):
                self._places.setdefault(term, []).append(place)

    def held(self, terms: frozenset[str]) -> frozenset[str]:
        """Those of `terms` that the text holds. An excerpt depends on no others."""
        return frozenset(self._places.keys() & terms)

    def excerpt(self, terms: Collection[str], tokens: int) -> str:
        """At most `tokens` of the text: the pieces that hold `terms`, and then what surrounds them."""
        anchors = self._anchors(terms)
        if not anchors:
            return truncate(self._text, tokens)
        left = tokens - _GAP_TOKENS
        if count_tokens(best := self._pieces[anchors[0]]) + _GAP_TOKENS > left:
            if self._pattern is _WORDS:
                return ""
            return Passages(best, _WORDS).excerpt(terms, tokens)

        chosen: set[int] = set()
        waiting = deque((place, _GAP_TOKENS) for place in anchors)
        while waiting:
            place, extra = waiting.popleft()
            if place in chosen or not 0 <= place < len(self._pieces):
                continue
            if (cost := count_tokens(self._pieces[place]) + extra) <= left:
                left -= cost
                chosen.add(place)
                waiting += ((place + 1, 0), (place - 1, 0))
        return self._join(sorted(chosen))

    def _anchors(self, terms: Collection[str]) -> list[int]:
        """A few pieces that hold all the terms between them, the weightiest first."""
        places = self._places
        weights = {term: math.log(1 + len(self._pieces) / len(places[term])) for term in terms if term in places}
        # The first and last holders of a common term stand for the rest.
        candidates = sorted({place for term in weights for place in (*places[term][:8], *places[term][-8:])})
        held = {place: weights.keys() & self._terms[place].split() for place in candidates}
        anchors: list[int] = []
        while weights and len(anchors) < 8:
            anchors.append(max(held, key=lambda place: math.fsum(weights.get(term, 0) for term in held[place])))
            weights = {term: weight for term, weight in weights.items() if term not in held[anchors[-1]]}
        return anchors

    def _join(self, places: list[int]) -> str:
        text, expected = "", 0
        for place in places:
            text = (text if place == expected else text.rstrip() + _GAP) + self._pieces[place]
            expected = place + 1
        return (text if expected == len(self._pieces) else text.rstrip() + _GAP).strip()
