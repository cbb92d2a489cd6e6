"""Reads the cue words in `cues/`, and finds them in a text."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from configparser import ConfigParser
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from hermes_synapse.text.tokens import tokenize

_LANGUAGES = ("en", "pt", "de", "zh")
_SHORTEST_INFLECTED = 3
_OPENING_CHARACTERS = 40


@dataclass(slots=True)
class Cue:
    """All that one word or phrase stands for."""

    asks: set[str] = field(default_factory=set)
    """The themes that a question with it asks about."""
    joins: set[str] = field(default_factory=set)
    """The themes that a fact with it belongs to."""
    roles: set[str] = field(default_factory=set)
    """Its entries under `[roles]`, such as `filler`."""


class Match(NamedTuple):
    start: int
    end: int
    cue: Cue


def domain_of(theme: str) -> str:
    return theme.rpartition(".")[0]


def is_han(word: str) -> bool:
    return "\u3400" <= word[0] <= "\u9fff"


def maximal(matches: Iterable[Match]) -> Iterator[Match]:
    """Those of `Lexicon.scan`'s matches that lie inside no other: "for a living" says nothing of where one lives."""
    reach = 0
    for match in matches:
        if match.end > reach:
            reach = match.end
            yield match


class Lexicon:
    """The shipped cue words of all languages at once, since a short text rarely shows its language, and the user's."""

    def __init__(self, own: Sequence[tuple[str, tuple[str, ...]]]) -> None:
        texts = {
            code: Path(__file__).with_name("cues").joinpath(f"{code}.ini").read_text("utf-8") for code in _LANGUAGES
        }
        self.version = f"{zlib.crc32(ascii((texts, own)).encode()):08x}"
        self._files = {code: _parse(text) for code, text in texts.items()}
        self._cues: dict[tuple[str, ...], Cue] = defaultdict(Cue)
        self._slot_themes: dict[str, set[str]] = defaultdict(set)
        compounds = [word for file in self._files.values() for word in _entries(file, "forms", "compounds")]
        self._compound = re.compile(f"({'|'.join(tokenize(' '.join(compounds)))})(?:[ens]{{1,2}}$)?")
        for file in self._files.values():
            self._take_file(file)
        endings = [ending for file in self._files.values() for ending in _entries(file, "forms", "endings")]
        self.own_themes = frozenset(f"{domain}.own" for domain, _ in own)
        for domain, words in own:
            for cue in self._cues_for([domain], endings):
                cue.asks.add(f"{domain}.own")
            for cue in self._cues_for([domain, *words], endings):
                cue.joins.add(f"{domain}.own")
        shipped = (domain_of(name) for name in self._files["en"] if "." in name)
        self.domains = tuple(sorted({*shipped, *(domain for domain, _ in own)} - {"stance"}))
        self._openings = {tuple(self.words(text)) for file in self._files.values() for text in _openings(file)}
        self._longest: dict[str, int] = {}
        for phrase in self._cues:
            self._longest[phrase[0]] = max(len(phrase), self._longest.get(phrase[0], 0))

    def words(self, text: str) -> list[str]:
        """The folded words of `text`, with Chinese a character at a time and known compounds taken apart."""
        words = [word for word in tokenize(text) if len(word) == 1 or not is_han(word)]
        return [part for word in words for part in self._compound.split(word) if part]

    def scan(self, words: Sequence[str]) -> list[Match]:
        """Every cue in `words`, from left to right and the longest first."""
        return [
            Match(start, end, cue)
            for start, word in enumerate(words)
            for end in range(min(start + self._longest.get(word, 0), len(words)), start, -1)
            if (cue := self._cues.get(tuple(words[start:end])))
        ]

    def themes(self, words: Sequence[str]) -> set[str]:
        """The themes of a fact with these words."""
        cued = (match.cue.joins for match in maximal(m for m in self.scan(words) if m.cue.joins or m.cue.asks))
        return set().union(*cued)

    def slot_themes(self, slots: Iterable[str]) -> set[str]:
        return {theme for slot in slots for theme in self._slot_themes.get(slot, ())}

    def covered(self, words: Sequence[str], *roles: str) -> set[int]:
        """The positions in `words` of the cues that have one of `roles`."""
        matches = (match for match in self.scan(words) if not match.cue.roles.isdisjoint(roles))
        return {position for match in matches for position in range(match.start, match.end)}

    def describes_user(self, text: str) -> bool:
        """Whether a note opens as models write of the user: "The user is a nurse", "Prefers dark mode"."""
        words = tuple(self.words(text[:_OPENING_CHARACTERS]))
        return any(words[: end + 1] in self._openings for end in range(len(words)))

    def phrase(self, language: str, section: str, name: str) -> str:
        """An entry of a language's file as it is written, or nothing."""
        return self._files.get(language, self._files["en"]).get(section, name, fallback="").strip('"')

    def _take_file(self, file: ConfigParser) -> None:
        endings = _entries(file, "forms", "endings")
        for role in file["roles"]:
            for cue in self._cues_for(_entries(file, "roles", role), endings if role == "filler" else ()):
                cue.roles.add(role)
        for theme in (name for name in file if "." in name):
            names = _entries(file, theme, "names")
            for cue in self._cues_for(names + _entries(file, theme, "asks"), endings):
                cue.asks.add(theme)
            for cue in self._cues_for(names + _entries(file, theme, "members"), endings):
                cue.joins.add(theme)
            for slot in _entries(file, theme, "slots"):
                self._slot_themes[slot].add(theme)

    def _cues_for(self, phrases: Iterable[str], endings: Sequence[str]) -> Iterator[Cue]:
        for *lead, last in filter(None, map(self.words, phrases)):
            yield self._cues[(*lead, last)]
            for ending in endings if len(last) >= _SHORTEST_INFLECTED else ():
                old, _, new = ending.rpartition(">")
                if last.endswith(old):
                    yield self._cues[(*lead, last.removesuffix(old) + new)]


def lexicon(own: Mapping[str, tuple[str, ...]]) -> Lexicon:
    """The lexicon with the user's `own` cue words, by domain."""
    return _shared(tuple(sorted((domain.strip().lower(), words) for domain, words in own.items())))


_shared = lru_cache(maxsize=4)(Lexicon)


def _parse(text: str) -> ConfigParser:
    file = ConfigParser(interpolation=None)
    file.read_string(text)
    return file


def _openings(file: ConfigParser) -> list[str]:
    subjects, links, traits = (_entries(file, "notes", name) for name in ("subject", "link", "trait"))
    return [*traits, *(f"{subject} {verb}" for subject in subjects for verb in (*links, *traits))]


def _entries(file: ConfigParser, section: str, name: str) -> list[str]:
    return [entry.strip() for entry in file.get(section, name, fallback="").split(",") if entry.strip()]
