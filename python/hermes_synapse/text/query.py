"""What a query asks for: terms, speakers and periods."""

import time
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import tzinfo
from functools import cache, lru_cache

from hermes_synapse.text._languages import CODES, folded, section
from hermes_synapse.text.dates import Period, find_dates
from hermes_synapse.text.tokens import query_terms, terms, tokenize

__all__ = ["Query", "parse_query"]


@dataclass(frozen=True)
class Query:
    terms: tuple[str, ...]
    """What to look up. Each is free of spaces, quotes and other ASCII punctuation."""
    minor_terms: tuple[str, ...]
    """Speakers' names, relative dates and vague words: they add a little, and are not worth a look-up of their own."""
    speakers: tuple[str, ...]
    """The speakers that it names, the first named first. Their turns rank higher."""
    periods: tuple[Period, ...]
    """Turns from these periods rank higher, and are found even if they share no term with the query."""
    is_sentence: bool
    """False for bare keywords, which ask for the turns that hold them and not for an answer."""
    asks_when: bool
    now: float


@cache
def _vague_terms() -> frozenset[str]:
    return frozenset(terms(" ".join(word for code in CODES for word in section(code, "vague") if code == "zh"))) | {
        term
        for code, frame in (("en", "the"), ("de", "das"), ("pt", "que"))
        for term in terms(" ".join([frame, *section(code, "vague")]))
    }


@cache
def _listed(name: str) -> frozenset[str]:
    return frozenset().union(*(folded(code, name) for code in CODES))


@lru_cache(maxsize=4096)
def _call_name(speaker: str) -> str | None:
    """The word that names a speaker in a query: a first name, or the last two characters of a Chinese name."""
    words = tokenize(speaker)
    if not words:
        return None
    word = words[-2] if len(words) > 2 and len(words[0]) == 1 and not words[0].isascii() else words[0]
    return None if word in _listed("roles") or word in _listed("stop") else word


def parse_query(text: str, speakers: Iterable[str] = (), now: float | None = None, zone: tzinfo | None = None) -> Query:
    """Reads any text as a query. `speakers` are the names that it might mention; `now` anchors relative dates."""
    now = time.time() if now is None else now
    asked = query_terms(text)
    words = tokenize(text[:4000])
    present = set(words)
    named = sorted(
        (name for name in speakers if _call_name(name) in present), key=lambda n: words.index(_call_name(n) or "")
    )
    mentions = find_dates(text, now, zone)
    aside = [*named, *(mention.phrase for mention in mentions if mention.relative)]
    minor = _vague_terms().union(*map(terms, aside))
    main = tuple(term for term in asked if term not in minor)
    periods = tuple(period for mention in mentions for period in mention.periods)
    if not main and not periods:
        main, minor = tuple(asked), frozenset()
    return Query(
        terms=main,
        minor_terms=tuple(term for term in asked if term in minor),
        speakers=tuple(named),
        periods=periods,
        is_sentence="?" in text or "？" in text or not present.isdisjoint(_listed("stop")),
        asks_when=not present.isdisjoint(_listed("when")),
        now=now,
    )
