"""Parses the part of Python's regular expressions that a finite automaton can match."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import NoReturn

from hermes_synapse.errors import InputError, LimitError

MAX_REPEAT = 1000
MAX_NESTING = 100
LAST_CHARACTER = 0x10FFFF
_LAST_CASED = 0x1E943  # of Adlam

Ranges = tuple[tuple[int, int], ...]
"""A set of code points: sorted, inclusive ranges that do not touch."""


@dataclass(frozen=True)
class Chars:
    ranges: Ranges


@dataclass(frozen=True)
class Look:
    """Holds if the next character (or the one `behind`) is in `ranges`, or if there is none and `at_edge` is set."""

    ranges: Ranges
    behind: bool
    at_edge: bool


@dataclass(frozen=True)
class Series:
    parts: tuple["Node", ...]


@dataclass(frozen=True)
class Choice:
    parts: tuple["Node", ...]


@dataclass(frozen=True)
class Repeat:
    part: "Node"
    least: int
    most: int | None


Node = Chars | Look | Series | Choice | Repeat


def _joined(ranges: Iterable[tuple[int, int]]) -> Ranges:
    joined: list[tuple[int, int]] = []
    for low, high in sorted(ranges):
        if joined and low <= joined[-1][1] + 1:
            joined[-1] = (joined[-1][0], max(high, joined[-1][1]))
        else:
            joined.append((low, high))
    return tuple(joined)


def _inverted(ranges: Ranges) -> Ranges:
    lows = [0, *(high + 1 for _, high in ranges)]
    highs = [*(low - 1 for low, _ in ranges), LAST_CHARACTER]
    return tuple((low, high) for low, high in zip(lows, highs, strict=True) if low <= high)


@cache
def _other_cases(block: int) -> list[tuple[int, int]]:
    """Each of 256 code points that has another case, with that one."""
    letters = map(chr, range(block << 8, block + 1 << 8))
    pairs = ((letter, other) for letter in letters for other in (letter.lower(), letter.upper()))
    return [(ord(letter), ord(other)) for letter, other in pairs if other != letter and len(other) == 1]


@lru_cache(maxsize=1024)
def _in_any_case(ranges: Ranges) -> Ranges:
    others = (
        (other, other)
        for low, high in ranges
        for block in range(low >> 8, (min(high, _LAST_CASED) >> 8) + 1)
        for letter, other in _other_cases(block)
        if low <= letter <= high and not low <= other <= high
    )
    return _joined([*ranges, *others])


def _only(character: str) -> Ranges:
    return ((ord(character), ord(character)),)


_WORD: Ranges = ((48, 57), (65, 90), (95, 95), (97, 122))
_SETS: dict[str, Ranges] = {"d": ((48, 57),), "w": _WORD, "s": ((9, 13), (32, 32))}
_SETS |= {name.upper(): _inverted(ranges) for name, ranges in _SETS.items()}
_CONTROLS = {"a": "\a", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v", "0": "\0"}
_HEX_DIGITS = {"x": 2, "u": 4, "U": 8}
_QUANTIFIERS = {"*": (0, None), "+": (1, None), "?": (0, 1)}


def _count(digits: str) -> int:
    return int(digits.lstrip("0")[:9] or 0)  # enough to know that it is too large


def _between(word_before: bool, word_after: bool) -> Node:
    sides = ((word_before, True), (word_after, False))
    return Series(tuple(Look(_SETS["w" if word else "W"], behind, not word) for word, behind in sides))


_ANCHORS: dict[str, Node] = {
    "^": Look(_only("\n") + _only("\r"), True, True),
    "$": Look(_only("\n") + _only("\r"), False, True),
    r"\A": Look((), True, True),
    r"\Z": Look((), False, True),
    r"\z": Look((), False, True),
    r"\b": Choice((_between(True, False), _between(False, True))),
    r"\B": Choice((_between(True, True), _between(False, False))),
}
_ANCHOR = re.compile("|".join(map(re.escape, _ANCHORS)))
_QUANTIFIER = re.compile(r"[*+?]|\{(?=[0-9,])([0-9]*)(,?)([0-9]*)\}")
_GLOBAL_FLAGS = re.compile(r"\(\?([aimsx]+)\)")
_GROUP = re.compile(r"\((?!\?)|\(\?(?:P?<\w+>|(?P<look><?[=!])|(?P<on>[aimsx]*)(?:-(?P<off>[imsx]+))?:)")
_LAYOUT = re.compile(r"(?:\s|#.*)*", re.ASCII)
_POSIX_CLASS = re.compile(r"\[:[a-z]+:\]")
_RANGE_DASH = re.compile(r"-(?=[^\]])")


def parse(pattern: str) -> Node:
    """Raises InputError, naming the place, for what is malformed or cannot be matched in linear time."""
    return _Parser(pattern).whole()


class _Parser:
    def __init__(self, pattern: str) -> None:
        self.pattern = pattern
        self.at = 0
        self.depth = 0
        self.flags: set[str] = set()

    def whole(self) -> Node:
        while flags := self.take(_GLOBAL_FLAGS):
            self.flags |= set(flags[1])
        node = self.choice()
        if self.at < len(self.pattern):
            self.fail("a ) has no (")
        return node

    def fail(self, reason: str) -> NoReturn:
        raise InputError(f"{reason}, at position {self.at}")

    def take(self, token: re.Pattern[str]) -> re.Match[str] | None:
        if match := token.match(self.pattern, self.at):
            self.at = match.end()
        return match

    def skip(self, text: str) -> bool:
        found = self.pattern.startswith(text, self.at)
        self.at += len(text) * found
        return found

    def peek(self) -> str:
        if "x" in self.flags:
            self.take(_LAYOUT)
        return self.pattern[self.at : self.at + 1]

    def next_character(self) -> str:
        if self.at == len(self.pattern):
            self.fail("the pattern ends too early")
        self.at += 1
        return self.pattern[self.at - 1]

    def choice(self) -> Node:
        parts = [self.series()]
        while self.skip("|"):
            parts.append(self.series())
        return parts[0] if len(parts) == 1 else Choice(tuple(parts))

    def series(self) -> Node:
        parts = []
        while self.peek() not in ("", "|", ")"):
            parts.append(self.repeated(self.atom()))
        return parts[0] if len(parts) == 1 else Series(tuple(parts))

    def repeated(self, part: Node) -> Node:
        if not (self.peek() and (quantifier := self.take(_QUANTIFIER))):
            return part
        if self.peek() in ("?", "+"):
            self.fail("lazy and possessive repeats are not supported: the longest match wins, so use a set like [^x]*")
        if quantifier[0] in _QUANTIFIERS:
            return Repeat(part, *_QUANTIFIERS[quantifier[0]])
        least = _count(quantifier[1])
        most = _count(quantifier[3]) if quantifier[3] else None if quantifier[2] else least
        if most is not None and most < least:
            self.fail("a repeat's maximum is below its minimum")
        if (most or least) > MAX_REPEAT:
            raise LimitError(f"a repeat may count to {MAX_REPEAT:,} at most, at position {self.at}")
        return Repeat(part, least, most)

    def atom(self) -> Node:
        if anchor := self.take(_ANCHOR):
            return _ANCHORS[anchor[0]]
        if self.peek() == "(":
            return self.group()
        if _QUANTIFIER.match(self.pattern, self.at):
            self.fail("there is nothing to repeat")
        if self.skip("."):
            return Chars(_inverted(() if "s" in self.flags else _only("\n")))
        return Chars(self.bracketed() if self.skip("[") else self.cased([self.member()]))

    def group(self) -> Node:
        opening = self.take(_GROUP)
        if not opening:
            self.fail("this kind of group is not supported")
        if self.depth == MAX_NESTING:
            raise LimitError(f"groups may nest {MAX_NESTING} deep at most")
        outer = self.flags
        self.flags = (outer | set(opening["on"] or "")) - set(opening["off"] or "")
        self.depth += 1
        node = self.choice()
        self.depth -= 1
        self.flags = outer
        if not self.skip(")"):
            self.fail("a ( has no )")
        if not (look := opening["look"]):
            return node
        if not isinstance(node, Chars):
            self.fail("look-ahead and look-behind can test only one character")
        negated = look.endswith("!")
        return Look(_inverted(node.ranges) if negated else node.ranges, look.startswith("<"), negated)

    def bracketed(self) -> Ranges:
        negated = self.skip("^")
        members: list[Ranges] = []
        while not (members and self.skip("]")):
            if _POSIX_CLASS.match(self.pattern, self.at):
                self.fail("POSIX classes such as [:digit:] are not supported")
            member = self.member()
            if self.take(_RANGE_DASH):
                ends = (*member, *self.member())
                if len(ends) != 2 or any(low != high for low, high in ends) or ends[0] > ends[1]:
                    self.fail("this is not a range of characters")
                member = ((ends[0][0], ends[1][0]),)
            members.append(member)
        return _inverted(self.cased(members)) if negated else self.cased(members)

    def cased(self, members: list[Ranges]) -> Ranges:
        if "i" in self.flags:
            members = [member if member in _SETS.values() else _in_any_case(member) for member in members]
        return _joined(span for member in members for span in member)

    def member(self) -> Ranges:
        if (character := self.next_character()) != "\\":
            return _only(character)
        letter = self.next_character()
        if letter in _SETS:
            return _SETS[letter]
        if letter in _HEX_DIGITS:
            digits = self.take(re.compile(f"[0-9a-fA-F]{{{_HEX_DIGITS[letter]}}}"))
            if not digits or int(digits[0], 16) > LAST_CHARACTER:
                self.fail(rf"\{letter} needs a code point of {_HEX_DIGITS[letter]} hexadecimal digits")
            return _only(chr(int(digits[0], 16)))
        if letter in "123456789" or (letter == "0" and self.peek().isdigit()):
            self.fail("back-references and octal escapes are not supported")
        if letter.isascii() and letter.isalpha() and letter not in _CONTROLS:
            self.fail(rf"\{letter} is not supported")
        return _only(_CONTROLS.get(letter, letter))
