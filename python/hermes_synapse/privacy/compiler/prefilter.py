"""Derives the table of csrc/filter/prefilter.h from the automaton, so that no rule needs a list of keywords."""

from collections.abc import Iterable
from functools import cache, reduce
from itertools import pairwise, product
from math import log, prod
from operator import and_, or_
from pathlib import Path

from hermes_synapse.privacy.compiler.alphabet import EDGE, Alphabet
from hermes_synapse.privacy.compiler.frequencies import FREQUENCIES
from hermes_synapse.privacy.compiler.nfa import Nfa, Thread

_DEPTH = 8
_BUCKETS = 16
_ROUNDS = 3
_SIZE = 8192
_ANY_PAIR = (1 << _SIZE) - 1
_SAMPLE = Path(__file__).with_name("sample.txt")  # ordinary text, which steers speed alone

_Shape = tuple[int, ...]
"""For each distance from the start of a match, the pairs that can stand there: an int with a bit for each entry."""
_Bucket = tuple[_Shape, tuple[int, ...]]
"""A union of shapes, and for each distance the starts in the sample that it allows."""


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
    shapes = _shapes(nfa, start)
    spare = _BUCKETS - len(shapes)
    buckets = shapes + [(0,) * _DEPTH] * spare if spare >= 0 else _fill_buckets(shapes, nfa.alphabet)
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


def _sample_places(alphabet: Alphabet) -> dict[int, int]:
    """For each entry of the table, where the sample has its pair: an int with a bit for each character."""
    symbols = [alphabet.symbol_of(character) for character in _SAMPLE.read_text(encoding="utf-8")]
    places: dict[int, int] = {}
    for place, (first, second) in enumerate(pairwise(symbols)):
        entry = 32 * first + second % 32
        places[entry] = places.get(entry, 0) | 1 << place
    return places


def _fill_buckets(shapes: list[_Shape], alphabet: Alphabet) -> list[_Shape]:
    """Shares the shapes out so that the buckets let little text through.

    Mixed shapes spell words that none of them holds. The sample shows which of those are common, and the frequencies
    stand for all the text that it lacks.
    """
    places = _sample_places(alphabet)
    in_sample = sum(1 << entry for entry in places)
    sample_size = max(places.values()).bit_length()
    whole = sum(tier.bit_count() * weight for tier, weight in _tiers())

    @cache
    def share(pairs: int) -> float:
        return sum((pairs & tier).bit_count() * weight for tier, weight in _tiers()) / whole

    @cache
    def found(pairs: int) -> int:
        left, where = pairs & in_sample, 0
        while left:
            entry = left.bit_length() - 1
            where |= places[entry]
            left ^= 1 << entry
        return where

    def bucket_of(group: list[_Shape]) -> _Bucket:
        shape = tuple(reduce(or_, (member[distance] for member in group), 0) for distance in range(_DEPTH))
        return shape, tuple(found(pairs) >> distance for distance, pairs in enumerate(shape))

    def passing(shape: Iterable[int], starts: Iterable[int]) -> float:
        return prod(map(share, shape)) + reduce(and_, starts).bit_count() / sample_size

    # A short shape allows anything after its end, and so blunts its whole bucket. Begin with like lengths together.
    shapes = sorted(shapes, key=lambda shape: (shape.count(_ANY_PAIR), prod(map(share, shape))), reverse=True)
    groups = [
        shapes[len(shapes) * n**2 // _BUCKETS**2 : len(shapes) * (n + 1) ** 2 // _BUCKETS**2] for n in range(_BUCKETS)
    ]
    buckets = [bucket_of(group) for group in groups]
    costs = [passing(*bucket) for bucket in buckets]

    def refresh(n: int) -> None:
        buckets[n] = bucket_of(groups[n])
        costs[n] = passing(*buckets[n])

    for shape in shapes * _ROUNDS:
        old = next(n for n, group in enumerate(groups) if shape in group)
        groups[old].remove(shape)
        refresh(old)
        _, starts = bucket_of([shape])
        joined = [passing(map(or_, others, shape), map(or_, theirs, starts)) for others, theirs in buckets]
        best = min(range(_BUCKETS), key=lambda n: joined[n] - costs[n])
        groups[best].append(shape)
        refresh(best)
    return [shape for shape, _ in buckets]
