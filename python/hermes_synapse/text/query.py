"""What a query asks for: terms, speakers and periods."""

import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import tzinfo
from functools import lru_cache

from hermes_synapse.text._languages import STEMMED, folded, listed, telltale
from hermes_synapse.text.dates import Period, find_dates
from hermes_synapse.text.tokens import compound_tail, joined_terms, keywords, query_terms, terms, tokenize

__all__ = ["Query", "parse_query"]

_READ = 4000
"""Characters at the start of a query in which names and cue words are looked for."""

_EDGE = 100_000
"""Characters that are read at each end of a longer query. A request stands before or after what was pasted."""

_FEW_WORDS = 64
"""More are stemmed together, and so do not crowd the usual ones out of the cache."""

_terms = lru_cache(maxsize=8192)(terms)
_tail = lru_cache(maxsize=8192)(compound_tail)


@dataclass(frozen=True)
class Query:
    terms: tuple[str, ...]
    """What to look up. Each is free of spaces, quotes and other ASCII punctuation."""
    minor_terms: tuple[str, ...]
    """Speakers' names, relative dates and vague words: they add a little, and are not worth a look-up of their own."""
    words: tuple[tuple[str, ...], ...]
    """The same terms by the word that they are stems of. Two texts that hold the same word share the first."""
    tails: Mapping[tuple[str, ...], str]
    """For those of `words` that may be German, how the term of a compound that they close would end."""
    speakers: tuple[str, ...]
    """The speakers that it names, the first named first. Their turns rank higher."""
    periods: tuple[Period, ...]
    """Turns from these periods rank higher, and are found even if they share no term with the query."""
    shows_language: bool
    """If not, a word's further stems are guesses: `redis` is no form of `red`, unless it is German."""
    is_sentence: bool
    """False for keywords or a quotation, which ask for the turns that hold them and not for an answer."""
    asks_when: bool
    now: float


@lru_cache(maxsize=4096)
def _call_name(speaker: str) -> str:
    """The word that names a speaker in a query: a first name, or the last two characters of a Chinese name."""
    words = tokenize(speaker) or [""]
    is_chinese = len(words) > 2 and len(words[0]) == 1 and not words[0].isascii()
    word = words[-2] if is_chinese else words[0]
    return "" if word in listed("roles") or word in listed("stop") else word


def _named(speakers: Iterable[str], words: list[str]) -> tuple[str, ...]:
    """Of two speakers with one first name, a query that spells out one of them names only that one."""
    present = set(words)
    called = [name for name in speakers if _call_name(name) in present]
    in_full = {name: _call_name(name) for name in called if present.issuperset(tokenize(name))}
    named = (name for name in called if name in in_full or _call_name(name) not in in_full.values())
    return tuple(sorted(named, key=lambda name: (words.index(_call_name(name)), name)))


def _by_word(text: str, asked: set[str]) -> dict[str, tuple[str, ...]]:
    words = dict.fromkeys(keywords(text))
    stemmed = [word for word in words if word.isascii()]
    lines = map(_terms, stemmed) if len(stemmed) <= _FEW_WORDS else map(str.split, joined_terms(stemmed))
    found = {word: tuple(filter(asked.__contains__, stems)) for word, stems in zip(stemmed, lines, strict=True)}
    return found | {word: (word,) for word in words if not word.isascii()}


def _filler(words: list[str], dates: list[str]) -> frozenset[str]:
    """The weak stop words of a question that asks about a date and nothing else, as `war` in "was war am 1. Mai"."""
    rest = set(words).difference(*map(tokenize, dates))
    for code in STEMMED if dates else ():
        weak = folded(code, "weak")
        if rest & folded(code, "asking") and rest <= folded(code, "stop") | weak | folded(code, "vague"):
            return weak & rest
    return frozenset()


def parse_query(text: str, speakers: Iterable[str] = (), now: float | None = None, zone: tzinfo | None = None) -> Query:
    """Reads any text as a query. `speakers` are the names that it might mention; `now` anchors relative dates."""
    now = time.time() if now is None else now
    if isinstance(text, str) and len(text) > 2 * _EDGE:
        text = f"{text[:_EDGE]}\n{text[-_EDGE:]}"
    asked = query_terms(text)
    words = tokenize(text[:_READ])
    named = _named(speakers, words)
    mentions = find_dates(text, now, zone)
    periods = tuple(period for mention in mentions for period in mention.periods)
    relative = (mention.phrase for mention in mentions if mention.relative)
    vague = listed("vague").intersection(words) | _filler(words, [mention.phrase for mention in mentions])
    aside = {term for phrase in (*named, *relative, *vague) for term in _terms(phrase)}
    # A Chinese pair that straddles two minor words, as 天做 in 昨天做了, is no word at all.
    signs = {sign for sign in aside | listed("stop").intersection(words) if len(sign) == 1 and not sign.isascii()}
    minor = {term for term in asked if term in aside or signs.issuperset(term)}
    if len(minor) == len(asked) and not periods:
        minor.clear()
    stemmed = _by_word(text, set(asked))
    shown = [code for code in STEMMED if not telltale(code).isdisjoint(words)]
    german = [word for word in words if word in stemmed] if "de" in shown or not shown else []
    return Query(
        terms=tuple(term for term in asked if term not in minor),
        minor_terms=tuple(term for term in asked if term in minor),
        words=tuple({stems[0]: stems for stems in stemmed.values()}.values()),
        tails={stemmed[word]: tail for word in german if (tail := _tail(word))},
        speakers=named,
        periods=periods,
        shows_language=bool(shown),
        is_sentence="?" in text or "？" in text or not listed("asking").isdisjoint(words),
        asks_when=not listed("when").isdisjoint(words),
        now=now,
    )
