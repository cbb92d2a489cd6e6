"""Packs an automaton's transitions in the way that csrc/filter/automaton.h describes."""

from array import array
from collections.abc import Iterable
from dataclasses import dataclass

from hermes_synapse.errors import LimitError
from hermes_synapse.privacy.compiler.alphabet import members
from hermes_synapse.privacy.compiler.dfa import Dfa, Row

_GROUPING_BITS = 13
_WIDTH = 256


@dataclass(frozen=True)
class Transitions:
    stopping: int
    accepting: int
    targets: bytes
    starts: bytes
    grouping_count: int
    groupings: bytes


def pack(dfa: Dfa, classes: int) -> Transitions:
    # Dead, then accepting and stopping, then accepting, then the rest: one comparison tells them apart.
    ranks = [3 if rule is None else 2 if row else 1 for row, rule in zip(dfa.rows, dfa.matched, strict=True)]
    order = [0, *sorted(range(1, len(ranks)), key=ranks.__getitem__)]
    masks_of = [tuple(mask for mask, _ in row) for row in dfa.rows]
    groupings = {masks: number for number, masks in enumerate(dict.fromkeys(masks_of))}
    handles = [0] * len(order)
    ends = [0] * 4
    size = 0
    for state in order:
        size += dfa.matched[state] is not None
        handles[state] = size << _GROUPING_BITS | groupings[masks_of[state]]
        size += 1 + len(dfa.rows[state])
        ends[ranks[state] if state else 0] = size
    if len(groupings) > 1 << _GROUPING_BITS or size >= 1 << (32 - _GROUPING_BITS):
        raise LimitError("it is too complex for the size of the scanner's tables; split it in two")

    def successors(row: Row) -> list[int]:
        return [0, *(handles[state] for _, state in row)]

    targets, starts = array("I"), array("I")
    for state in order:
        if (rule := dfa.matched[state]) is not None:
            targets.append(rule)
        targets.extend(successors(dfa.rows[state]))
    for row in dfa.starts:
        starts.extend(map(successors(row).__getitem__, _grouping(mask for mask, _ in row)))
    # By class and then by grouping, so that the states near a start, which come first, share cache lines.
    by_grouping = b"".join(map(_grouping, groupings))
    return Transitions(
        stopping=max(ends[:2]) << _GROUPING_BITS,
        accepting=max(ends[:3]) << _GROUPING_BITS,
        targets=targets.tobytes(),
        starts=starts.tobytes(),
        grouping_count=len(groupings),
        groupings=b"".join(by_grouping[number::_WIDTH] for number in range(classes)),
    )


def _grouping(masks: Iterable[int]) -> bytearray:
    """For each class, which of the masks holds it, counting from 1."""
    groups = bytearray(_WIDTH)
    for group, mask in enumerate(masks, 1):
        for number in members(mask):
            groups[number] = group
    return groups
