"""What the scorers need to know of one turn: its terms, and the cue phrases in it."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from hermes_synapse.text.tokens import keywords, query_terms

# People announce a change at the start of a turn and ask at its end; the middle of a long one is pasted material.
_EDGE = 400
_FIRST_HAN = "\u2e80"
_REDACTED = re.compile(r"\[REDACTED:[^\]\s]{1,64}\]")
_ACCENTS = re.compile("[\u0300-\u036f]")
_ASKS = re.compile(r"\?|[吗嗎呢]\W*$")


@dataclass(frozen=True)
class Reading:
    keywords: tuple[str, ...]
    """Each once, in order."""
    terms: frozenset[str]
    cues: frozenset[str]
    """The sections of `cues/*.txt` that matched, and `question`."""


def read_turn(text: str) -> Reading:
    text = _REDACTED.sub(" ", text)
    edges = _fold(text if len(text) <= 2 * _EDGE else f"{text[:_EDGE]} {text[-_EDGE:]}")
    cues = {name for name, pattern in _cue_patterns().items() if pattern.search(edges)}
    if _ASKS.search(edges):
        cues.add("question")
    # Unrelated Chinese sentences often share a single character.
    terms = frozenset(term for term in query_terms(text) if len(term) > 1 or term < _FIRST_HAN)
    return Reading(tuple(dict.fromkeys(keywords(text))), terms, frozenset(cues))


def _fold(text: str) -> str:
    return " ".join(_ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold())).replace("’", "'").split())


@cache
def _cue_patterns() -> dict[str, re.Pattern[str]]:
    phrases: dict[str, list[str]] = {}
    for file in sorted(Path(__file__).with_name("cues").glob("*.txt")):
        for name, body in re.findall(r"^\[(\w+)\]([^\[]*)", file.read_text("utf-8"), re.MULTILINE):
            phrases.setdefault(name, []).extend(_fold(phrase) for phrase in body.split(","))
    return {name: _any_of(group) for name, group in phrases.items()}


def _any_of(phrases: list[str]) -> re.Pattern[str]:
    """Phrases that need the same surroundings share one test of them, which makes the search several times faster."""
    groups: dict[tuple[str, str], list[str]] = {}
    for phrase in phrases:
        edge = r"\b" if phrase.isascii() else ""  # Chinese has no word boundaries
        around = "^" if phrase.startswith("^") else edge, " ?(?:[.,!?。]|$)" if phrase.endswith("$") else edge
        groups.setdefault(around, []).append(re.escape(phrase.strip("^$")))
    return re.compile(
        "|".join(f"{left}(?:{'|'.join(words)}){right}" for (left, right), words in groups.items()), re.ASCII
    )


def word_count(terms: Iterable[str]) -> float:
    """Chinese terms are overlapping pairs of characters, so there are about two to a word."""
    return sum(0.5 if term >= _FIRST_HAN else 1.0 for term in terms)
