"""Packs an automaton's transitions in the way that csrc/filter/automaton.h describes."""

from array import array
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from hermes_synapse.errors import LimitError
from hermes_synapse.privacy.compiler.alphabet import Alphabet, members
from hermes_synapse.privacy.compiler.dfa import Dfa, Row
from hermes_synapse.privacy.compiler.frequencies import FREQUENCIES

_GROUPING_BITS = 14
_WIDTH = 256
_LATER_MODE = 0.02  # runs in each other mode, for one in the search
_SURVIVAL = 0.8  # of a run, at each step


@dataclass(frozen=True)
class Transitions:
    stopping: int
    accepting: int
    targets: bytes
    starts: bytes
    grouping_count: int
    groupings: bytes


def pack(dfa: Dfa, alphabet: Alphabet) -> Transitions:
    busiest = _busiest_first(dfa, alphabet)
    # Dead, then accepting and stopping, then accepting, then the rest: one comparison tells them apart.
    ranks = [3 if rule is None else 2 if row else 1 for row, rule in zip(dfa.rows, dfa.matched, strict=True)]
    order = [0, *sorted(busiest, key=ranks.__getitem__)]
    masks_of = [tuple(mask for mask, _ in row) for row in dfa.rows]
    groupings = {masks: number for number, masks in enumerate(dict.fromkeys(masks_of[n] for n in (0, *busiest)))}
    handles = [0] * len(order)
    ends = [0] * 4
    size = 0
    for state in order:
        pair = (size + (dfa.matched[state] is not None) + 1) // 2
        handles[state] = pair << _GROUPING_BITS | groupings[masks_of[state]]
        size = 2 * pair + 1 + len(dfa.rows[state])
        ends[ranks[state] if state else 0] = pair + 1
    if len(groupings) > 1 << _GROUPING_BITS or max(ends) >= 1 << (32 - _GROUPING_BITS):
        raise LimitError("it is too complex for the size of the scanner's tables; split it in two")

    def successors(row: Row) -> list[int]:
        return [0, *(handles[state] for _, state in row)]

    targets, starts = array("I"), array("I")
    for state in order:
        # The number of the rule stands just before the successors, and may fill the gap as well.
        targets.extend([dfa.matched[state] or 0] * (2 * (handles[state] >> _GROUPING_BITS) - len(targets)))
        targets.extend(successors(dfa.rows[state]))
    for row in dfa.starts:
        starts.extend(map(successors(row).__getitem__, _grouping(mask for mask, _ in row)))
    # By class and then by grouping, so that the busiest states, which come first, share cache lines.
    by_grouping = b"".join(map(_grouping, groupings))
    return Transitions(
        stopping=max(ends[:2]) << _GROUPING_BITS,
        accepting=max(ends[:3]) << _GROUPING_BITS,
        targets=targets.tobytes(),
        starts=starts.tobytes(),
        grouping_count=len(groupings),
        groupings=b"".join(by_grouping[number::_WIDTH] for number in range(alphabet.size)),
    )


def _busiest_first(dfa: Dfa, alphabet: Alphabet) -> list[int]:
    """The live states by a guess at how often ordinary text visits them. Stored in this order, they suit the cache."""
    of_class = [min(FREQUENCIES)] * alphabet.size
    for symbol, number in enumerate(alphabet.class_of_symbol):
        of_class[number] += FREQUENCIES[symbol]
    visits = [0.0] * len(dfa.rows)

    @cache
    def frequency(mask: int) -> float:
        return sum(of_class[number] for number in members(mask))

    def share_out(row: Row, runs: float) -> None:
        # Among the successors alone: a word that has begun like a cue tends to go on like one.
        whole = sum(frequency(mask) for mask, _ in row)
        for mask, state in row:
            visits[state] += runs * frequency(mask) / whole

    for mode, row in enumerate(dfa.starts):
        share_out(row, _LATER_MODE if mode else 1)
    for state, row in enumerate(dfa.rows):  # breadth first, so most of a state's visits are known by its turn
        share_out(row, visits[state] * _SURVIVAL)
    return sorted(range(1, len(visits)), key=visits.__getitem__, reverse=True)


def _grouping(masks: Iterable[int]) -> bytearray:
    """For each class, which of the masks holds it, counting from 1."""
    groups = bytearray(_WIDTH)
    for group, mask in enumerate(masks, 1):
        for number in members(mask):
            groups[number] = group
    return groups
