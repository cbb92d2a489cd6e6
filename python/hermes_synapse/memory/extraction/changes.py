"""Changes that are told in other words than the fact they outdate: a stop, a switch, a reversal or a life event.

To replace what still holds is worse than to keep what does not, so each of these asks for the same thing in the same
setting. "I quit coffee" leaves "I love coffee cake", and "I use Linux at home now" leaves "I use Windows at work".
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from hermes_synapse.memory.extraction.grammar import grammars, lower
from hermes_synapse.memory.extraction.matter import Matter, matter_of, stems
from hermes_synapse.memory.extraction.statement import Statement

_PRACTICES = frozenset({"consumes", "does", "uses", "has", "pet", "studies"})
_CAN_END = _PRACTICES | {"likes", "trait", "health", "family", "detail", "setup", "my"}
_TASTES = frozenset({"likes", "trait", "uses", "does", "instruction"})
_HOLDING = frozenset({"have", "use", "drive"})
# Whoever "quit football" may still watch it, and still has the ball.
_OUTLASTS_QUITTING = frozenset({"watch", "have"})
_COVERS = {"alcohol": ("beer", "wine", "red wine", "whisky"), "meat": ("beef", "pork")}


class Keys(NamedTuple):
    """One statement outdates another only if the `ends` of either meet the `holds` of the other."""

    holds: frozenset[str]
    ends: frozenset[str]


class _Side(NamedTuple):
    """One side of a choice between two, such as dark or light mode."""

    choice: str
    side: str
    rest: frozenset[str]


def outdates(new: Statement, old: Statement) -> bool:
    if not _marks(new, "events").isdisjoint(_marks(old, "states")):
        return True
    if not old.positive:
        return _resumes(new, old)
    return _stops(new, old) or _switches(new, old) or _reverses(new, old)


def is_narrower(new: Statement, old: Statement) -> bool:
    """Whether `new` denies a practice only in a setting that `old` does not speak of: no coffee in the evening."""
    return not new.positive and new.slot in _PRACTICES and not matter_of(new).setting <= matter_of(old).setting


@lru_cache(maxsize=256)
def change_keys(statement: Statement) -> Keys:
    holds, ends = set(_marks(statement, "states")), set(_marks(statement, "events"))
    if _slot(statement) in _CAN_END:
        matter = matter_of(statement)
        if statement.positive:
            holds.update(_key(matter.thing), _key(_name(matter.kind)))
        if _is_stop(statement) or (statement.slot == "likes" and not statement.positive):
            ends.update(*map(_key, _covered(matter)), *(_key(matter.thing - {word}) for word in matter.thing))
        if _is_stop(statement) or _is_switch(statement):
            ends.update(_key(_name(matter.kind)), _key(_left_behind(statement)))
    for choice, side, rest in _sides(statement):
        holds.add(f"{choice} {side} {sorted(rest)}")
        ends.add(f"{choice} {'b' if side == 'a' else 'a'} {sorted(rest)}")
    return Keys(frozenset(holds), frozenset(ends))


def _stops(new: Statement, old: Statement) -> bool:
    if new.positive or _slot(old) not in _CAN_END:
        return False
    stop, held = matter_of(new), matter_of(old)
    if new.slot == old.slot == "likes":
        return bool(stop.thing) and stop[:3] == held[:3]
    if not _is_stop(new) or not stop.setting <= held.setting or not _verb_ends(stop.verb, held.verb):
        return False
    if old.slot == "likes" and not (new.ended and held.verb):
        return False
    if held.kind and held.verb and (stop.thing == _name(held.kind) or (stop.kind and stop.thing <= held.thing)):
        return True
    # "My dog Rex died" names what "a dog called Rex" has in its setting.
    named = held.thing < stop.thing <= held.thing | held.setting and len(stop.thing - held.thing) == 1
    return bool(held.thing) and (named or held.thing in _covered(stop))


def _resumes(new: Statement, old: Statement) -> bool:
    if not new.positive or not (new.slot in _PRACTICES or new.slot == old.slot == "likes"):
        return False
    return _stops(old, new) and matter_of(new).thing == matter_of(old).thing


def _switches(new: Statement, old: Statement) -> bool:
    if _slot(old) not in _CAN_END or old.slot == "likes" or not _is_switch(new):
        return False
    taken, held = matter_of(new), matter_of(old)
    if held.thing and held.thing == _left_behind(new):
        return held.verb != "watch"
    if not taken.kind or taken.kind != held.kind or taken.setting != held.setting or held.verb not in _HOLDING:
        return False
    # Fedora is no change from Linux, nor is an iPhone from an iPhone 13.
    is_kin = taken.family == held.family and taken.family in (taken.words, held.words)
    return not is_kin and not taken.thing <= held.thing


def _reverses(new: Statement, old: Statement) -> bool:
    return any(
        (one.choice, one.rest) == (other.choice, other.rest) and one.side != other.side and not _says(new, "besides")
        for one in _sides(new)
        for other in _sides(old)
    )


def _is_stop(statement: Statement) -> bool:
    return not statement.positive and (statement.slot in _PRACTICES or (statement.ended and statement.slot in _CAN_END))


def _is_switch(statement: Statement) -> bool:
    if not statement.positive or statement.slot == "likes" or _slot(statement) not in _CAN_END:
        return False
    told = bool(statement.instead_of) or _slot(statement) == "setup" or _says(statement, "switching")
    return told and matter_of(statement).verb in _HOLDING and not _says(statement, "besides")


def _verb_ends(stopped: str, held: str) -> bool:
    if stopped == "have":
        return held in _HOLDING
    return held in (stopped, "") if stopped else held not in _OUTLASTS_QUITTING


def _covered(stop: Matter) -> list[frozenset[str]]:
    """The things that go with a stop: beer with alcohol."""
    return [stop.thing, *(_name(each) for name, some in _COVERS.items() if _name(name) == stop.thing for each in some)]


def _left_behind(statement: Statement) -> frozenset[str]:
    return stems(grammars()[statement.language], statement.instead_of)


@lru_cache(maxsize=1024)
def _sides(statement: Statement) -> tuple[_Side, ...]:
    """One can like both of two `alternatives`, but prefer only one. Two `opposites` do not go together at all."""
    if not statement.positive or statement.slot not in _TASTES:
        return ()
    grammar, matter = grammars()[statement.language], matter_of(statement)
    sections = ("opposites", "alternatives") if _says(statement, "preferring") else ("opposites",)
    return tuple(
        _Side(choice, str(found.lastgroup), stems(grammar, pattern.sub(" ", matter.words, count=1)) | matter.setting)
        for section in sections
        for choice, pattern in grammar.table(section)
        if (found := pattern.search(matter.words))
    )


@lru_cache(maxsize=1024)
def _marks(statement: Statement, section: str) -> frozenset[str]:
    """The `states` that a statement tells of, or those that its `events` end. One of the `standings` is both."""
    if statement.slot == "note":  # It may say more than the one thing that a pattern finds in it.
        return frozenset()
    marks = frozenset(_matching(statement, section))
    return frozenset() if marks and section == "events" and _says(statement, "long_ago") else marks


def _matching(statement: Statement, section: str) -> Iterator[str]:
    grammar = grammars()[statement.language]
    line = f"{_slot(statement)}{'+' if statement.positive else '-'} {lower(statement.text)}"
    for state, pattern in (*grammar.table(section), *grammar.table("standings")):
        if found := pattern.match(line):
            yield f"{state}:{found.groupdict().get('whose', '')}"


@lru_cache(maxsize=64)
def _name(english: str) -> frozenset[str]:
    return stems(grammars()["en"], english)


def _key(thing: Iterable[str]) -> list[str]:
    return [words] if (words := " ".join(sorted(thing))) else []


def _says(statement: Statement, words: str) -> bool:
    return bool(grammars()[statement.language][words].search(lower(statement.text)))


def _slot(statement: Statement) -> str:
    return statement.slot.partition(":")[0]
