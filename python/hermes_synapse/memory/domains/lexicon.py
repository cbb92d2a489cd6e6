"""Finds the cue words of `cues/` in a text."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, reduce
from pathlib import Path
from typing import NamedTuple

from hermes_synapse.memory.domains.cue_files import CueFile, entries, openings, parse
from hermes_synapse.memory.domains.table import Cue, CueTable, beginnings, merged
from hermes_synapse.text.tokens import keywords, tokenize

_LANGUAGES = ("en", "pt", "de", "zh")
_COMPOUNDING = "de"
_OPENING_CHARACTERS = 40
_NO_PARTS = ("minor", "ambiguous", "whole")
_INFLECTED_ROLES = ("filler", "minor", "ambiguous", "telling", "whole")
# These say who, when and how gladly, and leave open what a fact is about.
_OPEN_DOMAINS, _OPEN_THEMES = ("stance", "social"), ("biography.routine",)
_DIGITS = "0123456789"
_CACHED_WORDS = 2**14
_HAN_PAIR = re.compile("[\u3400-\u9fff][^ ] ")
# A word that stands for the commas of a list, so that the list can be folded in one piece.
_COMMA = " 0comma0 "
_SHORTEST_REST, _SHORTEST_PART, _SURE_START = 3, 4, 5
# A shorter part may be chance, unless the text shows itself to be German: "sport" of "passport".
_SURE_PART = 7
_LONGEST_COMPOUND = 40


class Match(NamedTuple):
    start: int
    end: int
    cue: Cue


def domain_of(theme: str) -> str:
    return theme.rpartition(".")[0]


def is_han(word: str) -> bool:
    return "\u3400" <= word[0] <= "\u9fff"


def function_words(words: Sequence[str]) -> set[str]:
    """Those of `words` that are stop words only in the language of this text: German "die", Portuguese "os"."""
    spelt = [word for word in words if word.isascii()]
    return set(filter(_can_be_keyword, set(spelt).difference(keywords(" ".join(spelt)))))


@lru_cache(maxsize=1024)
def _can_be_keyword(word: str) -> bool:
    return bool(keywords(word))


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
        self.version = f"{zlib.crc32(''.join([*texts.values(), ascii(own)]).encode()):08x}"
        self._files = {code: parse(text) for code, text in texts.items()}
        files = self._files.values()
        compounds = tokenize(" ".join(word for file in files for word in entries(file, "forms", "compounds")))
        self._compound = re.compile(f"({'|'.join(compounds)})(?:[ens]{{1,2}}(?= ))?")
        themes = {name: section for name, section in self._files["en"].items() if "." in name}
        self.broader = {name: section["within"] for name, section in themes.items() if "within" in section}
        """The theme that each narrow one lies within."""
        self.narrower: dict[str, list[str]] = defaultdict(list)
        for narrow, broad in self.broader.items():
            self.narrower[broad].append(narrow)
        self.details = frozenset(name for name, section in themes.items() if "detail" in section)
        """The themes for which no related fact will do."""
        self._slot_themes: dict[str, set[str]] = defaultdict(set)
        for theme in themes:
            for slot in entries(self._files["en"], theme, "slots"):
                self._slot_themes[slot].add(theme)
        self.own_themes = frozenset(f"{domain}.own" for domain, _ in own)
        self.domains = tuple(sorted({*map(domain_of, themes), *(domain for domain, _ in own)} - {"stance"}))
        self._openings = {phrase for file in files for phrase in self._phrases(",".join(openings(file)))}

        self._fixed = CueTable(())
        self._suffixes = CueTable(())
        self._shipped = {code: self._read(file) for code, file in self._files.items()}
        self._own = CueTable(ending for file in files for ending in entries(file, "forms", "endings"))
        for domain, words in own:
            its = frozenset([f"{domain}.own"])
            self._own.add([" ".join(self.words(word)) for word in words], Cue(joins=its))
            self._own.add([" ".join(self.words(domain))], Cue(its, its))
        self._any_suffix = tuple(self._suffixes.cues)
        self._signs, self._prefixes, self.glue = (
            frozenset(tokenize(" ".join(word for file in files for word in entries(file, "forms", name))))
            for name in ("signs", "prefixes", "glue")
        )
        self._beginnings = beginnings(self._fixed, self._own, *self._shipped.values())
        self._cue = lru_cache(_CACHED_WORDS)(self._look_up)
        self._parts = lru_cache(_CACHED_WORDS)(self._take_apart)

    def words(self, text: str) -> list[str]:
        """The folded words of `text`, with Chinese a character at a time and known compounds taken apart."""
        return self._compound.sub(r" \1 ", _HAN_PAIR.sub("", " ".join([*tokenize(text), ""]))).split()

    def scan(self, words: Sequence[str]) -> list[Match]:
        """Every cue in `words`, from left to right and the longest first."""
        matches: list[Match] = []
        for start, phrase in enumerate(words):
            first = len(matches)
            for end in range(start + 1, len(words) + 1):
                if cue := self._cue(phrase):
                    matches.insert(first, Match(start, end, cue))
                if end == len(words) or phrase not in self._beginnings:
                    break
                phrase = f"{phrase} {words[end]}"
        return matches

    def themes(self, words: Sequence[str]) -> set[str]:
        """The themes of a fact with these words."""
        return self.themes_and_hints(words)[0]

    def themes_and_hints(self, words: Sequence[str]) -> tuple[set[str], set[str]]:
        """The themes of a fact, and those that it only hints at: "I take Eliquis", but not "I take the bus"."""
        matches = self.scan(words)
        cued = [
            cue
            for start, end, cue in maximal(match for match in matches if match.cue.joins or match.cue.asks)
            if end - start > 1 or "doubtful" not in cue.roles or words[start] not in function_words(words)
        ]
        sure = self.has_compounds(words)
        cued += [part for word in words if len(word) >= _SURE_PART for part in self.parts(word, sure=sure)]
        themes: set[str] = set().union(*(cue.joins for cue in cued))
        is_open = all(domain_of(theme) in _OPEN_DOMAINS or theme in _OPEN_THEMES for theme in themes)
        return themes, set().union(*(match.cue.hints for match in matches if is_open))

    def has_compounds(self, words: Sequence[str]) -> bool:
        """Whether `words` show themselves to be German, which writes a compound as one word."""
        return not self._signs.isdisjoint(words)

    def parts(self, word: str, *, sure: bool) -> tuple[Cue, ...]:
        """The cues that end and begin a compound which is no cue itself. `sure` is what `has_compounds` says."""
        shortest = _SHORTEST_PART if sure else _SURE_PART
        return self._parts(word, shortest) if shortest + _SHORTEST_REST <= len(word) <= _LONGEST_COMPOUND else ()

    def pieces(self, word: str) -> list[str]:
        """Every start and end of `word` that could be a telling part of it, if it is a compound."""
        cuts = self._cuts(word, _SHORTEST_PART) if len(word) <= _LONGEST_COMPOUND else ()
        pieces = [*(word[at:] for at in cuts), *(word[:at] for at in cuts if at >= _SHORTEST_PART)]
        # Not through the cache, which these would flood.
        return [piece for piece in pieces if not (cue := self._look_up(piece)) or cue.roles <= {"ambiguous", "telling"}]

    def slot_themes(self, slots: Iterable[str]) -> set[str]:
        return {theme for slot in slots for theme in self._slot_themes.get(slot, ())}

    def covered(self, words: Sequence[str], *roles: str) -> set[int]:
        """The positions in `words` of the cues that have one of `roles`."""
        matches = (match for match in self.scan(words) if not match.cue.roles.isdisjoint(roles))
        return {position for match in matches for position in range(match.start, match.end)}

    def describes_user(self, text: str) -> bool:
        """Whether a note opens as models write of the user: "The user is a nurse", "Prefers dark mode"."""
        words = self.words(text[:_OPENING_CHARACTERS])
        return any(" ".join(words[: end + 1]) in self._openings for end in range(len(words)))

    def phrase(self, language: str, section: str, name: str) -> str:
        """An entry of a language's file as it is written, or nothing."""
        return self._files.get(language, self._files["en"]).get(section, {}).get(name, "").strip('"')

    def _read(self, file: CueFile) -> CueTable:
        table = CueTable(entries(file, "forms", "endings"))
        for role, listed in file["roles"].items():
            holder = table if role in _INFLECTED_ROLES else self._fixed
            holder.add(self._phrases(listed), Cue(roles=frozenset([role])))
        for theme, section in file.items():
            asks, joins = frozenset([theme]), frozenset([theme, self.broader.get(theme, theme)])
            member = Cue(joins=joins)
            cues = {"asks": Cue(asks), "names": Cue(asks, joins), "members": member, "hints": Cue(hints=asks)}
            for name in cues.keys() & section.keys():
                table.add(self._phrases(section[name]), cues[name])
            if "suffixes" in section:
                self._suffixes.add(self._phrases(section["suffixes"]), member)
        return table

    def _phrases(self, listed: str) -> list[str]:
        return " ".join(self.words(listed.replace(",", _COMMA))).split(_COMMA)

    def _look_up(self, phrase: str) -> Cue | None:
        tables = self._shipped.values()
        found = [table.cues[phrase] for table in tables if phrase in table.cues]
        # A word that is listed under a theme is not read as a form of another: "training" of "train".
        if phrase[-1].isascii() and not any(cue.asks or cue.joins for cue in found):
            found += [cue for table in tables for cue in table.inflected(phrase)]
        found += [table.cues[phrase] for table in (self._fixed, self._own) if phrase in table.cues]
        found += self._own.inflected(phrase) if self._own.cues else ()
        return reduce(merged, found) if found else self._guess(phrase)

    def _guess(self, phrase: str) -> Cue | None:
        """What the shape of an unlisted word shows: "20mg", "iphone15", "enalapril"."""
        if (bare := phrase.strip(_DIGITS)) != phrase and bare[-1:].isalpha() and bare[0] != " ":
            cue = self._look_up(bare)
            return Cue(joins=cue.joins) if cue and cue.joins else None
        if " " in phrase or not phrase.endswith(self._any_suffix):
            return None
        return next((cue for end, cue in self._suffixes.cues.items() if phrase[_SHORTEST_REST:].endswith(end)), None)

    def _take_apart(self, word: str, shortest: int) -> tuple[Cue, ...]:
        if self._cue(word):
            return ()
        cut, last = next(((at, cue) for at in self._cuts(word, shortest) if (cue := self._part(word[at:]))), (0, None))
        # A short start counts only before a known end: "Auto" of "Autoschlüssel", not of "Automatisierung".
        cuts = range(len(word) - _SHORTEST_PART, max(shortest, _SURE_START) - 1, -1)
        first = next(filter(None, (self._part(word[:at]) for at in (cut, *cuts))), None)
        return tuple(cue for cue in (last, first) if cue and cue.roles.isdisjoint(_NO_PARTS))

    def _cuts(self, word: str, shortest: int) -> list[int]:
        """Where the last part of a compound may begin. "Vortrag" is none."""
        return [at for at in range(_SHORTEST_REST, len(word) - shortest + 1) if word[:at] not in self._prefixes]

    def _part(self, letters: str) -> Cue | None:
        table = self._shipped[_COMPOUNDING]
        cues = [table.cues[letters]] if letters in table.cues else table.inflected(letters)
        return next(
            (cue for cue in cues if "filler" not in cue.roles and "stance" not in map(domain_of, cue.asks)), None
        )


def lexicon(own: Mapping[str, tuple[str, ...]]) -> Lexicon:
    """The lexicon with the user's `own` cue words, by domain."""
    return _shared(tuple(sorted((domain.strip().lower(), words) for domain, words in own.items())))


_shared = lru_cache(maxsize=4)(Lexicon)
