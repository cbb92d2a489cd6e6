"""Groups the characters that no rule tells apart. A set of such classes is a mask: an int with a bit for each."""

from bisect import bisect_left
from collections.abc import Iterable
from functools import lru_cache

from hermes_synapse.errors import LimitError
from hermes_synapse.privacy.compiler.syntax import LAST_CHARACTER, Ranges

EDGE = 1
"""The mask of class 0, the start or end of the text."""
MARKER = 2
"""The mask of class 1, a marker. It hides the character that a look-around would test."""

_FIRST_CLASS = 2
_WIDE_SYMBOLS = 128
_MAX_WORK = 2_000_000


@lru_cache(maxsize=4096)
def members(mask: int) -> tuple[int, ...]:
    return tuple(bit for bit in range(mask.bit_length()) if mask >> bit & 1)


class Alphabet:
    def __init__(self, sets: Iterable[Ranges]) -> None:
        distinct = list(dict.fromkeys(sets))
        bounds = {bound for ranges in distinct for low, high in ranges for bound in (low, high + 1)}
        starts = sorted((bounds | set(range(129))) - {LAST_CHARACTER + 1})
        if len(distinct) * len(starts) > _MAX_WORK:
            raise LimitError("it has too many different characters and sets; split it in two")
        owners: list[list[int]] = [[] for _ in starts]
        for number, ranges in enumerate(distinct):
            for low, high in ranges:
                for stretch in range(bisect_left(starts, low), bisect_left(starts, high + 1)):
                    owners[stretch].append(number)

        classes: dict[tuple[int, ...], int] = {}
        class_at = [classes.setdefault(tuple(owner), _FIRST_CLASS + len(classes)) for owner in owners]
        wide = list(dict.fromkeys(class_at[128:]))
        self.size = _FIRST_CLASS + len(classes)
        if len(wide) > _WIDE_SYMBOLS or self.size > 255:
            raise LimitError(f"it tells apart more than {_WIDE_SYMBOLS - 1} non-ASCII characters; split it in two")

        self.everything = (1 << self.size) - 1
        self.class_of_symbol = class_at[:128] + wide
        self.wide_ranges = [(start, 128 + wide.index(c)) for start, c in zip(starts[128:], class_at[128:], strict=True)]
        """The first code point and the symbol of each stretch above ASCII."""
        self.masks = dict.fromkeys(distinct, 0)
        for owner, number in classes.items():
            for index in owner:
                self.masks[distinct[index]] |= 1 << number

    def symbol_of(self, character: str) -> int:
        code = ord(character)
        return code if code < 128 else self.wide_ranges[bisect_left(self.wide_ranges, (code + 1, 0)) - 1][1]

    def symbols(self, mask: int) -> list[int]:
        return [symbol for symbol, number in enumerate(self.class_of_symbol) if mask >> number & 1]
