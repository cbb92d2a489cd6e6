"""The subset construction."""

from collections.abc import Iterable
from dataclasses import dataclass

from hermes_synapse.privacy.compiler.nfa import Nfa, Thread

_Threads = frozenset[int]
"""Threads by number. A negative member `~n` says that rule n matched before the last character."""
_Moves = list[tuple[int, _Threads]]
"""The threads that follow a character, by its mask."""


Row = list[tuple[int, int]]
"""A state's successors other than the dead state, as (mask, state), sorted."""


@dataclass(frozen=True)
class Dfa:
    """State 0 is dead. A state accepts one step late, when it has seen the character after the match."""

    rows: list[Row]
    matched: list[int | None]
    """The rule that each state accepts."""
    starts: list[Row]
    """For each mode, the first state by the class of the character before."""


def determinise(nfa: Nfa, modes: list[int]) -> Dfa:
    """One automaton with a start for each of the places in `modes`. Of two rules that match, the first wins."""
    return _Builder(nfa).build(modes)


def _disjoint(moves: Iterable[tuple[int, _Threads]]) -> _Moves:
    by_mask: dict[int, list[_Threads]] = {}
    for mask, threads in moves:
        by_mask.setdefault(mask, []).append(threads)
    blocks: _Moves = []
    covered = 0
    for mask, groups in by_mask.items():
        threads = groups[0].union(*groups[1:]) if len(groups) > 1 else groups[0]
        if mask & covered:
            for index in range(len(blocks)):
                other, others = blocks[index]
                if shared := other & mask:
                    blocks[index] = (shared, others | threads)
                    if shared != other:
                        blocks.append((other ^ shared, others))
        if mask & ~covered:
            blocks.append((mask & ~covered, threads))
            covered |= mask
    return blocks


class _Builder:
    def __init__(self, nfa: Nfa) -> None:
        self.nfa = nfa
        self.thread_numbers: dict[Thread, int] = {}
        self.threads: list[Thread] = []
        self.moves: dict[int, _Moves] = {}
        self.state_numbers: dict[_Threads, int] = {frozenset(): 0}
        self.states: list[_Threads] = [frozenset()]

    def build(self, modes: list[int]) -> Dfa:
        starts = [self.row(self.arrivals(place, self.nfa.alphabet.everything)) for place in modes]
        rows = []
        for state in self.states:  # grows as it is read
            rows.append(self.row(move for thread in state if thread >= 0 for move in self.moves_of(thread)))
        lowest = (min(state, default=0) for state in self.states)
        return Dfa(rows, [~thread if thread < 0 else None for thread in lowest], starts)

    def arrivals(self, place: int, mask: int) -> _Moves:
        """What follows when a character in `mask` leads to `place`."""
        moves = []
        for thread, behind in self.nfa.threads(place).items():
            if thread not in self.thread_numbers:
                self.thread_numbers[thread] = len(self.threads)
                self.threads.append(thread)
            if mask & behind:
                moves.append((mask & behind, frozenset([self.thread_numbers[thread]])))
        self.nfa.budget.spend(len(moves))
        return _disjoint(moves)

    def moves_of(self, number: int) -> _Moves:
        if number not in self.moves:
            mask, target, matched = self.threads[number]
            self.moves[number] = [(mask, frozenset([target]))] if matched else self.arrivals(target, mask)
        return self.moves[number]

    def row(self, moves: Iterable[tuple[int, _Threads]]) -> Row:
        listed = list(moves)
        blocks = _disjoint(listed)
        self.nfa.budget.spend(sum(len(threads) for _, threads in listed + blocks), len(self.states))
        masks: dict[int, int] = {}
        for mask, threads in blocks:
            state = self.state_number(threads)
            masks[state] = masks.get(state, 0) | mask
        return sorted((mask, state) for state, mask in masks.items())

    def state_number(self, threads: _Threads) -> int:
        if threads not in self.state_numbers:
            state = threads.difference(sorted(thread for thread in threads if thread < 0)[:-1])
            if state not in self.state_numbers:
                self.state_numbers[state] = len(self.states)
                self.states.append(state)
            self.state_numbers[threads] = self.state_numbers[state]
        return self.state_numbers[threads]
