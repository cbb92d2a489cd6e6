"""Turns and entries in the form that a brief shows, whole or cut."""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from hermes_synapse._base.times import local_time
from hermes_synapse._core.draft import Line
from hermes_synapse.context.briefs.excerpts import Passages
from hermes_synapse.context.briefs.model import Quote
from hermes_synapse.privacy import Redactor
from hermes_synapse.text.budget import count_tokens, truncate
from hermes_synapse.text.printing import printable
from hermes_synapse.text.tokens import terms
from hermes_synapse.transcripts import UNDATED

_SHORTEST_CUT = 6  # tokens; less of a text says nothing


class Entry(NamedTuple):
    text: str
    tokens: int
    terms: frozenset[str]


class Texts:
    """The briefs of a batch draw on the same texts again and again, so this remembers what it has made of each."""

    def __init__(self, redactor: Redactor) -> None:
        self._redactor = redactor
        self.entry = lru_cache(maxsize=1024)(self._entry)
        self._passages = lru_cache(maxsize=256)(Passages)
        self._cut = lru_cache(maxsize=256)(self._new_cut)

    def cut(self, line: Line, tokens: int, terms: frozenset[str]) -> Line | None:
        """The parts of `line` that bear on `terms`, in at most `tokens`. None if that leaves too little."""
        return self._cut(line, tokens, terms and self._passages(line.quote.text).held(terms))

    def excerpt(self, text: str, tokens: int, terms: frozenset[str]) -> str:
        return self._passages(text).excerpt(terms, tokens) if terms else truncate(text, tokens)

    def _new_cut(self, line: Line, tokens: int, terms: frozenset[str]) -> Line | None:
        room = tokens - count_tokens(f"{_label(line.quote)}\n")
        if room < _SHORTEST_CUT:
            return None
        # On one line, because the indent of further lines would cost tokens of its own.
        text = " ".join(self.excerpt(line.quote.text, room, terms).split())
        return _line(replace(line.quote, text=text)) if text else None

    def _entry(self, text: str) -> Entry:
        text = printable(self._redactor.redact(text))
        return Entry(text, count_tokens(text), frozenset(terms(text)))


def whole_line(quote: Quote) -> Line:
    text = printable(quote.text)
    return _line(quote if text is quote.text else replace(quote, text=text))


def _line(quote: Quote) -> Line:
    # Indented, so that no text can pass for another turn or a heading.
    return Line(quote, _label(quote) + quote.text.replace("\n", "\n  "), _day(quote.time // 900))


def _label(quote: Quote) -> str:
    return f"{quote.role} ({' '.join(printable(quote.speaker).split())}): " if quote.speaker else f"{quote.role}: "


@lru_cache(maxsize=16384)
def _day(quarter_hour: float) -> str:
    return "" if quarter_hour == UNDATED else f"[{local_time(quarter_hour * 900).date()}]"
