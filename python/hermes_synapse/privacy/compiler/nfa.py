"""A nondeterministic automaton, seen as the threads that can be alive between two characters."""

from collections.abc import Container, Iterator
from typing import NamedTuple

from hermes_synapse.errors import LimitError
from hermes_synapse.privacy.compiler.alphabet import EDGE, MARKER, Alphabet
from hermes_synapse.privacy.compiler.syntax import Chars, Choice, Look, Node, Ranges, Repeat, Series


class Thread(NamedTuple):
    """Waits for a character in `mask`, then goes to the place `target`. The place `~n` is the end of rule n."""

    mask: int
    target: int
    matched: bool = False
    """The rule has ended already, so the character only confirms the match and is no part of it."""


class _Fork(NamedTuple):
    """Leads to all its `targets` without reading, if the characters on both sides are in these masks."""

    behind: int
    ahead: int
    targets: list[int]


def character_sets(node: Node) -> Iterator[Ranges]:
    if isinstance(node, Chars | Look):
        yield node.ranges
    else:
        for part in (node.part,) if isinstance(node, Repeat) else node.parts:
            yield from character_sets(part)


class Budget:
    """Refuses a pattern that is too big before it has cost much time or memory."""

    def __init__(self, states: int) -> None:
        self.states = states
        self._work = states * 150

    def spend(self, work: int, states: int = 0) -> None:
        self._work -= work
        if self._work < 0 or states > self.states:
            raise LimitError(f"it is too complex for the limit of {self.states:,} states; use smaller repeat counts")


class Nfa:
    def __init__(self, alphabet: Alphabet, budget: Budget) -> None:
        self.alphabet = alphabet
        self.budget = budget
        self._places: list[Thread | _Fork] = []
        self._threads: dict[int, dict[Thread, int]] = {}

    def add_mode(self, rules: dict[int, Node], spares: Container[int]) -> int:
        """The place from which any of these numbered rules can match.

        Beside a marker, look-arounds hold in `spares` and fail in the rest, so a second pass never removes more.
        """
        return self._fork([self._build(node, ~number, MARKER * (number in spares)) for number, node in rules.items()])

    def threads(self, place: int) -> dict[Thread, int]:
        """The threads that arriving at `place` starts, each with the mask that the character before must be in."""
        if place in self._threads:
            return self._threads[place]
        found: dict[Thread, int] = {}
        todo = [(place, self.alphabet.everything, self.alphabet.everything)]
        seen = set(todo)
        while todo:
            at, behind, ahead = todo.pop()
            step = Thread(ahead, at, True) if at < 0 else self._places[at]
            if isinstance(step, _Fork):
                new = {(target, behind & step.behind, ahead & step.ahead) for target in step.targets} - seen
                seen |= new
                todo += sorted(new)
            elif behind and step.mask & ahead:
                thread = Thread(step.mask & ahead, step.target, step.matched)
                found[thread] = found.get(thread, 0) | behind
        self.budget.spend(len(seen) * 8)
        self._threads[place] = found
        return found

    def _add(self, place: Thread | _Fork) -> int:
        self.budget.spend(20)
        self._places.append(place)
        return len(self._places) - 1

    def _fork(self, targets: list[int]) -> int:
        return self._add(_Fork(self.alphabet.everything, self.alphabet.everything, targets))

    def _build(self, node: Node, then: int, at_marker: int) -> int:
        """The place from which `node` is matched before going on to `then`."""
        self.budget.spend(1)
        if isinstance(node, Chars):
            return self._add(Thread(self.alphabet.masks[node.ranges], then))
        if isinstance(node, Look):
            mask = self.alphabet.masks[node.ranges] | EDGE * node.at_edge | at_marker
            anything = self.alphabet.everything
            return self._add(_Fork(mask, anything, [then]) if node.behind else _Fork(anything, mask, [then]))
        if isinstance(node, Choice):
            return self._fork([self._build(part, then, at_marker) for part in node.parts])
        if isinstance(node, Series):
            for part in reversed(node.parts):
                then = self._build(part, then, at_marker)
            return then
        return self._build_repeat(node, then, at_marker)

    def _build_repeat(self, node: Repeat, then: int, at_marker: int) -> int:
        place, least = then, node.least
        if node.most is None:
            targets = [then]
            place = self._fork(targets)
            targets.append(self._build(node.part, place, at_marker))
            if least:  # Entering the loop saves a copy of the part, which nested repeats would double at each level.
                place, least = targets[1], least - 1
        else:
            for _ in range(node.most - node.least):
                place = self._fork([self._build(node.part, place, at_marker), then])
        for _ in range(least):
            place = self._build(node.part, place, at_marker)
        return place
