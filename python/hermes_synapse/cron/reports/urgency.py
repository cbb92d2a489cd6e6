"""Tells urgent from routine by the cue words in `cues/`.

There, `urgent` counts unless it is part of something `calm` or closely follows a `negation` of the same language.
`open_urgent` and `closed` are statuses and priorities of tasks.
"""

import configparser
import re
import unicodedata
from collections.abc import Collection, Iterable
from functools import cache
from pathlib import Path

_CLAUSE = re.compile(r"[^.!?,;:\n。！？，；：]+")
_NEVER = "(?!)"
_ACCENTS = re.compile("[\u0300-\u036f]")
# What may stand between a negation and its cue: two words, or two Chinese characters.
_NEAR = r"(?:(?: [a-z']+){0,2} |[^\x00-\x7f]{0,2})"


def fold(text: str) -> str:
    return " ".join(_ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold())).replace("’", "'").split())


@cache
def _languages() -> list[dict[str, list[str]]]:
    languages = []
    for file in sorted(Path(__file__).with_name("cues").glob("*.ini")):
        parser = configparser.ConfigParser()
        parser.read(file, encoding="utf-8")
        languages.append({name: list(map(fold, words.split(","))) for name, words in parser["cues"].items()})
    return languages


@cache
def labels(name: str) -> frozenset[str]:
    """The folded words of the list `name` in all languages."""
    return frozenset(word for language in _languages() for word in language[name])


def _any_of(phrases: Collection[str]) -> str:
    """Whole words, except in scripts that have no spaces."""
    spaced = "|".join(re.escape(phrase) for phrase in phrases if phrase.isascii()) or _NEVER
    unspaced = "|".join(re.escape(phrase) for phrase in phrases if not phrase.isascii()) or _NEVER
    return rf"(?:(?<![a-z0-9])(?:{spaced})(?![a-z0-9])|{unspaced})"


class Urgency:
    def __init__(self, own_words: Iterable[str] = ()) -> None:
        self._cue = re.compile(_any_of([*labels("urgent"), *filter(None, map(fold, own_words))]))
        denials = (_any_of(each["negation"]) + _NEAR + _any_of(each["urgent"]) for each in _languages())
        self._calm = re.compile("|".join([_any_of(labels("calm")), *denials]))

    def find(self, text: str) -> int | None:
        """Where the first urgent clause of `text` begins."""
        if not self._cue.search(fold(text)):
            return None
        for clause in _CLAUSE.finditer(text):
            if self._cue.search(words := fold(clause[0])) and self._cue.search(self._calm.sub("|", words)):
                return clause.start()
        return None
