"""Derives the table of csrc/filter/prefilter.h from the automaton, so that no rule needs a list of keywords."""

import string
from array import array
from functools import cache, reduce
from math import prod
from operator import or_

from hermes_synapse.privacy.compiler.nfa import Nfa, Thread

_DEPTH = 8
_BUCKETS = 8
_SIZE = 8192
_ANY_PAIR = (1 << _SIZE) - 1

_Shape = tuple[int, ...]
"""For each distance from the start of a match, the pairs that can stand there: an int with a bit for each entry."""


def _pairs(firsts: bytes | list[int], seconds: bytes | list[int]) -> int:
    row = sum(1 << symbol for symbol in firsts)
    return sum(row << 256 * low_bits for low_bits in {symbol & 31 for symbol in seconds})


# Rough shares of pairs in prose, code and logs. They only steer which rules share a bucket.
_COMMON, _DIGITS, _ALL = b"etaoinsrlcd ", string.digits.encode(), bytes(range(256))
_SHARES = [
    (pairs, share / pairs.bit_count())
    for pairs, share in (
        (_pairs(_COMMON, _COMMON), 0.35),
        (_pairs(string.ascii_lowercase.encode() + b" ", _ALL), 0.35),
        (_pairs(_DIGITS, _DIGITS + b" .:-"), 0.15),
        (_ANY_PAIR, 0.15),
    )
]


def build_prefilter(nfa: Nfa, start: int) -> bytes:
    buckets = _fill_buckets(_shapes(nfa, start))
    # Spreading each bit of a set to a byte of its own turns eight sets into one column of the table.
    spread = bytes.maketrans(b"01", b"\1\0")
    table = array("B", bytes(_SIZE * _DEPTH))
    for distance in range(_DEPTH):
        column = 0
        for bit, shape in enumerate(buckets):
            column |= int.from_bytes(f"{shape[distance]:0{_SIZE}b}".encode().translate(spread), "big") << bit
        table[_DEPTH - 1 - distance :: _DEPTH] = array("B", column.to_bytes(_SIZE, "little"))
    return table.tobytes()


def _shapes(nfa: Nfa, start: int) -> list[_Shape]:
    """A shape for each way in which a rule can begin."""

    @cache
    def pairs_of(first: int, second: int) -> int:
        return _pairs(nfa.alphabet.symbols(first), nfa.alphabet.symbols(second))

    @cache
    def pairs_at(thread: Thread, distance: int) -> int:
        if thread.matched:
            return _ANY_PAIR
        followers = nfa.threads(thread.target)
        nfa.budget.spend(len(followers))
        if distance:
            return reduce(or_, (pairs_at(follower, distance - 1) for follower in followers), 0)
        masks = (nfa.alphabet.everything if follower.matched else follower.mask for follower in followers)
        return reduce(or_, (pairs_of(thread.mask, mask) for mask in masks), 0)

    shapes = (tuple(pairs_at(thread, distance) for distance in range(_DEPTH)) for thread in nfa.threads(start))
    return list(dict.fromkeys(shapes))


def _fill_buckets(shapes: list[_Shape]) -> list[_Shape]:
    """Puts each shape, the loosest first, where it lets the least more text through."""

    def passing(shape: _Shape) -> float:
        return prod(sum((pairs & group).bit_count() * weight for group, weight in _SHARES) for pairs in shape)

    buckets: list[_Shape] = [(0,) * _DEPTH] * _BUCKETS
    rates = [0.0] * _BUCKETS
    for shape in sorted(shapes, key=passing, reverse=True):
        joined = [tuple(map(or_, bucket, shape)) for bucket in buckets]
        joined_rates = [passing(bucket) for bucket in joined]
        best = min(range(_BUCKETS), key=lambda bucket: joined_rates[bucket] - rates[bucket])
        buckets[best], rates[best] = joined[best], joined_rates[best]
    return buckets
