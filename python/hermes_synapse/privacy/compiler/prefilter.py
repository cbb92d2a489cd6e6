"""Derives the table of csrc/filter/prefilter.h from the automaton, so that no rule needs a list of keywords."""

from functools import cache, reduce
from itertools import product
from math import log, prod
from operator import or_

from hermes_synapse.privacy.compiler.alphabet import EDGE
from hermes_synapse.privacy.compiler.frequencies import FREQUENCIES
from hermes_synapse.privacy.compiler.nfa import Nfa, Thread

_DEPTH = 8
_BUCKETS = 16
_ROUNDS = 2
_SIZE = 8192
_ANY_PAIR = (1 << _SIZE) - 1

_Shape = tuple[int, ...]
"""For each distance from the start of a match, the pairs that can stand there: an int with a bit for each entry."""


def _pairs(firsts: list[int], seconds: list[int]) -> int:
    row = sum(1 << low_bits for low_bits in {symbol & 31 for symbol in seconds})
    return sum(row << 32 * symbol for symbol in set(firsts))


@cache
def _tiers() -> list[tuple[int, float]]:
    """The entries of the table in groups of about the same frequency."""
    tiers: dict[float, int] = {}
    for low_bits in range(32):
        second = sum(FREQUENCIES[low_bits::32])
        for symbol, first in enumerate(FREQUENCIES):
            weight = 4.0 ** round(log(first * second, 4))
            tiers[weight] = tiers.get(weight, 0) | 1 << (32 * symbol + low_bits)
    return [(pairs, weight) for weight, pairs in tiers.items()]


def build_prefilter(nfa: Nfa, start: int) -> bytes:
    buckets = _fill_buckets(_shapes(nfa, start))
    # Spreading each bit of a set to a byte of its own turns eight sets into one column of the table.
    spread = bytes.maketrans(b"01", b"\1\0")
    table = bytearray(_SIZE * 2 * _DEPTH)
    for word, distance in product(range(2), range(_DEPTH)):
        column = 0
        for bit, shape in enumerate(buckets[8 * word : 8 * word + 8]):
            column |= int.from_bytes(f"{shape[distance]:0{_SIZE}b}".encode().translate(spread), "big") << bit
        table[8 * word + 7 - distance :: 2 * _DEPTH] = column.to_bytes(_SIZE, "little")
    return bytes(table)


def _shapes(nfa: Nfa, start: int) -> list[_Shape]:
    """A shape for each way in which a rule can begin."""

    @cache
    def pairs_of(first: int, second: int) -> int:
        # The scanner pads the end of a text with NULs.
        return _pairs(*(nfa.alphabet.symbols(mask) + [0] * (mask & EDGE) for mask in (first, second)))

    @cache
    def pairs_at(thread: Thread, distance: int) -> int:
        if thread.matched:
            return _ANY_PAIR if distance else pairs_of(thread.mask, nfa.alphabet.everything)
        followers = nfa.threads(thread.target)
        nfa.budget.spend(len(followers))
        if distance:
            return reduce(or_, (pairs_at(follower, distance - 1) for follower in followers), 0)
        return reduce(or_, (pairs_of(thread.mask, follower.mask) for follower in followers), 0)

    shapes = (tuple(pairs_at(thread, distance) for distance in range(_DEPTH)) for thread in nfa.threads(start))
    return list(dict.fromkeys(shapes))


def _fill_buckets(shapes: list[_Shape]) -> list[_Shape]:
    """Shares the shapes out so that the buckets let little text through."""

    @cache
    def share(pairs: int) -> float:
        return sum((pairs & tier).bit_count() * weight for tier, weight in _tiers())

    whole = share(_ANY_PAIR)

    def passing(shape: _Shape) -> float:
        return prod(share(pairs) / whole for pairs in shape)

    def union(group: list[_Shape]) -> _Shape:
        return tuple(reduce(or_, (shape[distance] for shape in group), 0) for distance in range(_DEPTH))

    # A short shape allows anything after its end, and so blunts its whole bucket. Begin with like lengths together.
    shapes = sorted(shapes, key=lambda shape: (shape.count(_ANY_PAIR), passing(shape)), reverse=True)
    groups = [
        shapes[len(shapes) * n**2 // _BUCKETS**2 : len(shapes) * (n + 1) ** 2 // _BUCKETS**2] for n in range(_BUCKETS)
    ]
    buckets = [union(group) for group in groups]
    for shape in shapes * _ROUNDS:
        old = next(n for n, group in enumerate(groups) if shape in group)
        groups[old].remove(shape)
        buckets[old] = union(groups[old])
        joined = [tuple(map(or_, bucket, shape)) for bucket in buckets]
        best = min(range(_BUCKETS), key=lambda n: passing(joined[n]) - passing(buckets[n]))
        groups[best].append(shape)
        buckets[best] = joined[best]
    return buckets
