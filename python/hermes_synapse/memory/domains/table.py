"""Cues by their phrase, in any of its inflected forms."""

from collections.abc import Iterable
from typing import NamedTuple

_SHORTEST_INFLECTED = 3


class Cue(NamedTuple):
    """All that one word or phrase stands for."""

    asks: frozenset[str] = frozenset()
    """The themes that a question with it asks about."""
    joins: frozenset[str] = frozenset()
    """The themes that a fact with it belongs to."""
    roles: frozenset[str] = frozenset()
    """Its entries under `[roles]`, such as `filler`."""
    hints: frozenset[str] = frozenset()
    """The themes that a fact with it may belong to, if nothing else says what it is about."""


class CueTable:
    """Cues by their phrase, to be found with any of these `endings` too."""

    def __init__(self, endings: Iterable[str]) -> None:
        self.cues: dict[str, Cue] = {}
        self._endings = [(old, new) for old, _, new in (ending.rpartition(">") for ending in endings)]

    def add(self, phrases: Iterable[str], cue: Cue) -> None:
        added = dict.fromkeys(phrases, cue)
        added.update((phrase, merged(self.cues[phrase], cue)) for phrase in added.keys() & self.cues.keys())
        self.cues.update(added)

    def inflected(self, phrase: str) -> list[Cue]:
        """The cues of which `phrase` is another form."""
        plain = (phrase.removesuffix(new) + old for old, new in self._endings if phrase.endswith(new))
        return [self.cues[each] for each in plain if each in self.cues and _inflects(each)]


def merged(one: Cue, other: Cue) -> Cue:
    return Cue(one.asks | other.asks, one.joins | other.joins, one.roles | other.roles, one.hints | other.hints)


def _inflects(phrase: str) -> bool:
    return len(phrase.rpartition(" ")[2]) >= _SHORTEST_INFLECTED


def beginnings(*tables: CueTable) -> set[str]:
    """What the phrases of several words begin with: "a" and "a b" of "a b c"."""
    found: set[str] = set()
    longer: Iterable[str] = (phrase for table in tables for phrase in table.cues)
    while longer := {phrase.rpartition(" ")[0] for phrase in longer if " " in phrase}:
        found.update(longer)
    return found
