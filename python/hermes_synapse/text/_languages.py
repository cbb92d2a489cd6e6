"""The word lists in `languages/`, and the stemmers."""

import threading
import zlib
from functools import cache
from pathlib import Path

from hermes_synapse._core import words

STEMMED = {"en": "english", "de": "german", "pt": "portuguese"}
"""In the order of their bits in the C core."""

CODES = (*STEMMED, "zh")

_CACHED_STEMS = 100_000


@cache
def _sections(code: str) -> dict[str, list[str]]:
    sections: dict[str, list[str]] = {}
    for line in Path(__file__).with_name("languages").joinpath(f"{code}.txt").read_text("utf-8").splitlines():
        if line.startswith("["):
            body = sections[line.strip("[]")] = []
        elif line and not line.startswith("#"):
            body.append(line)
    return sections


def lines(code: str, name: str) -> list[str]:
    """The lines under `[name]` in a language's file."""
    return _sections(code).get(name, [])


def section(code: str, name: str) -> list[str]:
    """The entries under `[name]`, which spaces separate."""
    return " ".join(lines(code, name)).split()


def pairs(code: str, name: str) -> dict[str, str]:
    """A section whose entries are `key:value`."""
    return dict(entry.split(":") for entry in section(code, name))


@cache
def folded(code: str, name: str) -> frozenset[str]:
    """The entries of a section as the tokeniser gives them."""
    # A Chinese pair comes with its two characters, which are not meant.
    return frozenset(max(words.tokenize(word), key=len) for word in section(code, name))


@cache
def listed(name: str) -> frozenset[str]:
    """The folded entries of a section in all languages."""
    return frozenset().union(*(folded(code, name) for code in CODES))


@cache
def telltale(code: str) -> frozenset[str]:
    """The words that show a text to be in this language."""
    shared = frozenset().union(*(folded(other, "stop") for other in CODES if other != code))
    return frozenset(word for word in (folded(code, "stop") | folded(code, "time")) - shared if len(word) > 1)


@cache
def vocabulary() -> words.Vocabulary:
    traits = dict.fromkeys(listed("stop"), words.STOP)

    def mark(marked: frozenset[str], bits: int) -> None:
        traits.update({word: traits.get(word, 0) | bits for word in marked})

    mark(listed("first person"), words.FIRST_PERSON)
    mark(listed("time"), words.TIME_WORD)
    for bit, code in enumerate(STEMMED):
        mark(telltale(code), 1 << bit)
        mark(folded(code, "weak"), 1 << bit << words.WEAK_SHIFT)
    return words.Vocabulary(traits)


class _Stemmer:
    def __init__(self, code: str) -> None:
        import Stemmer

        self._snowball = Stemmer.Stemmer(STEMMED[code], 0)
        self._forms = pairs(code, "forms")
        self._endings = pairs(code, "endings")
        self._suffixes = tuple(sorted(self._endings, key=len, reverse=True))
        self._known: dict[str, str] = {}
        self._lock = threading.Lock()

    def __call__(self, asked: list[str]) -> list[str]:
        with self._lock:
            known = self._known
            if len(known) > _CACHED_STEMS:
                known.clear()
            if new := [word for word in asked if word not in known]:
                plain = list(map(self._forms.get, new, new))
                if self._endings:
                    plain = [self._respelt(word) if word.endswith(self._suffixes) else word for word in plain]
                stems = [
                    stem if stem.isascii() else words.tokenize(stem)[0] for stem in self._snowball.stemWords(plain)
                ]
                known.update(zip(new, stems, strict=True))
            return [known[word] for word in asked]

    def _respelt(self, word: str) -> str:
        suffix = next(filter(word.endswith, self._suffixes))
        return word.removesuffix(suffix) + self._endings[suffix] if len(word) > len(suffix) + 1 else word


@cache
def _stemmer(language: int) -> _Stemmer:
    return _Stemmer(CODES[language])


def stem(asked: list[str], language: int) -> list[str]:
    """The stems of folded words in the language with this bit."""
    return _stemmer(language)(asked)


def fingerprint() -> str:
    """Changes with the stemmers and with each list that decides a text's terms."""
    import Stemmer

    lists = [section(code, name) for code in CODES for name in ("stop", "time", "forms", "endings")]
    return f"{zlib.crc32(repr(lists).encode()):08x}-snowball-{Stemmer.version()}"
