"""What a statement is about, without how much, how often or since when: "two cups of coffee a day" is coffee."""

import re
from functools import lru_cache
from typing import NamedTuple

from hermes_synapse.memory.extraction.grammar import NEGATING, Grammar, grammars, lower
from hermes_synapse.memory.extraction.statement import Statement

_VERB_OF_SLOT = {
    "consumes": "consume",
    "uses": "use",
    "studies": "learn",
    **dict.fromkeys(("has", "pet", "family", "setup", "my"), "have"),
}
# "I quit drinking" needs no object.
_IMPLIED_OBJECT = "alcohol"
_MARKS = re.compile("[\x01-\x05]+")
_BETWEEN_HAN = re.compile("(?<=[\u3400-\u9fff]) (?=[\u3400-\u9fff])")
_DOUBLED = re.compile(r"([a-z])\1$")


class Matter(NamedTuple):
    verb: str
    """What is done with the thing: a head of `[verbs]`, or nothing if that is not said."""
    thing: frozenset[str]
    """The stems of its words."""
    setting: frozenset[str]
    """The stems of whatever narrows the statement: "at work", "after lunch"."""
    kind: str
    """The kind of product that the thing is, such as `phone`, or nothing."""
    family: str
    """The name that covers it and some others of its kind, such as `android`, or nothing."""
    words: str
    """The thing as written, in lower case."""


@lru_cache(maxsize=1024)
def matter_of(statement: Statement) -> Matter:
    """Words that the language does not list stay part of the thing, so that what is not understood matches nothing."""
    grammar = grammars()[statement.language]
    slot, _, aspect = statement.slot.partition(":")
    if slot == "my":
        return Matter("have", stems(grammar, aspect), stems(grammar, statement.value), "", "", aspect)
    text = grammar["incidental"].sub(" ", lower(statement.value if statement.instead_of else statement.text))
    settings = (found[0] for found in grammar["setting"].finditer(text))
    setting = frozenset(stem for each in settings for stem in stems(grammar, each))
    marked = grammar.mark(grammar["setting"].sub(" ", text))
    if statement.positive and any(mark in marked for mark in NEGATING):  # A `detail` may be a denial in disguise.
        return Matter("", frozenset(), setting, "", "", "")
    words = _tidy(_MARKS.sub(" ", marked))
    verb = _VERB_OF_SLOT.get(slot, "")
    if grammar["drinking"].fullmatch(words):
        verb, words = "consume", _IMPLIED_OBJECT
    for name, pattern in grammar.table("verbs"):
        if (rest := _tidy(pattern.sub(" ", words, count=1))) not in (words, ""):
            verb, words = name, rest
            break
    kind, _, family = _product(grammar, words, verb).partition(" ")
    return Matter(verb, stems(grammar, words), setting, kind, family, words)


def stems(grammar: Grammar, words: str) -> frozenset[str]:
    """Alike for "run", "running" and "runner", and across languages for what the glossary has."""
    return frozenset(
        _DOUBLED.sub(r"\1", grammar["inflection"].sub("", word)) for word in grammar.topic(_tidy(words)).split()
    )


def _tidy(words: str) -> str:
    return _BETWEEN_HAN.sub("", " ".join(words.split())).strip(" ,.!，。！")


def _product(grammar: Grammar, words: str, verb: str) -> str:
    """The head in `[products]` of what `words` name. "A Tesla charger" is no car, but any Skoda that is driven is."""
    bare = grammar["product_noun"].sub("", words).strip()
    if not (found := grammar["product"].match(bare)):
        return ""
    if verb == "drive":
        return "car" if grammar["cars"].fullmatch(found["make"]) else ""
    heads = (head for head, pattern in grammar.table("products") if pattern.fullmatch(found["make"]))
    return next(heads, "") if found.end() == len(bare) else ""
