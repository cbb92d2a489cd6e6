"""Finds the one order of steps that many noisy runs have in common.

The consensus is a median string under insertions and deletions, found by local search: a step belongs at a place if
most runs match the consensus better with it there. Runs are compared by their longest common subsequence, a whole row
of its table at a time, in the bits of an integer.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from hermes_synapse.skills.model import Stage
from hermes_synapse.skills.noise import log_likelihood

MAX_ALIGNED = 200
"""The steps of a run past this many play no part in the procedure."""

_REQUIRED_SHARE = 0.8
_OPTIONAL_SHARE = 0.2
_MANY_RUNS = 10  # with fewer, where the search begins can decide a close vote


class Path:
    """The names of one run's steps."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names = names[:MAX_ALIGNED]
        self._places: dict[str, int] = {}
        self._matched: dict[tuple[str, ...], list[tuple[int, int]]] = {}
        for place, name in enumerate(self.names):
            self._places[name] = self._places.get(name, 0) | 1 << place

    def __contains__(self, name: str) -> bool:
        return name in self._places

    def common(self, steps: Sequence[str]) -> int:
        """How many of `steps` this run took, in their order."""
        return len(self.names) - self._rows(steps)[-1].bit_count()

    def matches(self, steps: Sequence[str]) -> list[tuple[int, int]]:
        """Those steps as (place in `steps`, place in this run)."""
        if (key := tuple(steps)) not in self._matched:
            self._matched = {key: self._trace_back(steps)}
        return self._matched[key]

    def _trace_back(self, steps: Sequence[str]) -> list[tuple[int, int]]:
        rows, pairs = self._rows(steps), []
        step, place = len(steps), len(self.names) - 1
        while step and place >= 0:
            if rows[step] >> place & 1:
                place -= 1
                continue
            step -= 1
            if rows[step] >> place & 1:
                pairs.append((step, place))
                place -= 1
        return pairs[::-1]

    def extras(self, steps: Sequence[str]) -> Iterator[tuple[range, Sequence[str]]]:
        """Each stretch that `steps` do not explain, with the places in `steps` at which it could be inserted."""
        last_step = last_place = -1
        for step, place in [*self.matches(steps), (len(steps), len(self.names))]:
            if place > last_place + 1:
                yield range(last_step + 1, step + 1), self.names[last_place + 1 : place]
            last_step, last_place = step, place

    def _rows(self, steps: Sequence[str]) -> list[int]:
        """For each prefix of `steps`, a zero bit at each place of this run where the common subsequence grows."""
        row = full = (1 << len(self.names)) - 1
        rows, places = [row], self._places
        for name in steps:
            hits = row & places.get(name, 0)
            row = ((row + hits) | (row - hits)) & full
            rows.append(row)
        return rows


class Alignment:
    """Successful runs, the latest first. Those without steps say nothing about a procedure, and are left out."""

    def __init__(self, runs: Iterable[Sequence[str]]) -> None:
        counts = Counter(tuple(run) for run in runs if run)
        self._paths = [(Path(names), count) for names, count in counts.most_common()]
        self.runs = counts.total()

    def consensus(self, guess: Sequence[str] = ()) -> list[str]:
        """A good `guess`, such as the consensus of nearly the same runs, saves most of the work."""
        if not self.runs:
            return []
        steps = list(guess if guess and self.runs >= _MANY_RUNS else self._paths[0][0].names)
        # Each change lowers the distance to the runs, or keeps it and shortens the steps, so this ends.
        while self._drop_minorities(steps) | self._add_majorities(steps):
            pass
        self._drop_filler(steps)
        self._add_doubtful(steps)
        return steps

    def edits(self, steps: Sequence[str]) -> float:
        """How many steps a run lacks or has in excess of `steps`, on average."""
        return (self._size(steps) - 2 * self._common(steps)) / self.runs

    def agreement(self, steps: Sequence[str]) -> float:
        """1 if every run took exactly `steps`, and 0 if none took any."""
        return 2 * self._common(steps) / self._size(steps) if self.runs else 1.0

    def procedure(self, steps: Sequence[str]) -> tuple[Stage, ...]:
        """`steps` with their repeats folded, and between them the steps that only some runs take."""
        usual = [(name, len(list(group))) for name, group in groupby(steps)]
        if not self.runs:
            return tuple(Stage(name, 1.0, True, repeats) for name, repeats in usual)
        stretches = [
            ([(name, len(list(group))) for name, group in groupby(path.names)], count) for path, count in self._paths
        ]
        folded = Alignment([name for name, _ in run] for run, count in stretches for _ in range(count))
        names = [name for name, _ in usual]
        least = max(2, _OPTIONAL_SHARE * self.runs)
        for name in folded._missing(names, least):
            if not folded._always_once(name) or name not in names:
                folded._insert(names, name, least)
        lengths: list[list[int]] = [[] for _ in names]
        for run, count in stretches:
            for step, place in Path([name for name, _ in run]).matches(names):
                lengths[step] += [run[place][1]] * count
        return tuple(self._stage(name, seen) for name, seen in zip(names, lengths, strict=True))

    def _stage(self, name: str, lengths: list[int]) -> Stage:
        share = len(lengths) / self.runs
        # The second longest, so that one run's stutter does not make a repeated step.
        repeats = sorted(lengths)[-2:][0] if lengths else 1
        return Stage(name, share, share >= _REQUIRED_SHARE or self._always_once(name), repeats)

    def _always_once(self, name: str) -> bool:
        return all(path.names.count(name) == 1 for path, _ in self._paths)

    def _common(self, steps: Sequence[str]) -> int:
        return sum(path.common(steps) * count for path, count in self._paths)

    def _size(self, steps: Sequence[str]) -> int:
        return sum((len(path.names) + len(steps)) * count for path, count in self._paths)

    def _drop_minorities(self, steps: list[str]) -> bool:
        taken: Counter[int] = Counter()
        for path, count in self._paths:
            for step, _ in path.matches(steps):
                taken[step] += count
        before, common = len(steps), taken.total()
        for step in reversed(range(before)):
            if 2 * taken[step] <= self.runs or steps.count(steps[step]) > 1:
                without = self._common(steps[:step] + steps[step + 1 :])
                if 2 * (common - without) <= self.runs:
                    del steps[step]
                    common = without
        return len(steps) < before

    def _add_majorities(self, steps: list[str]) -> bool:
        before, least = len(steps), self.runs // 2 + 1
        for name in self._missing(steps, least):
            while self._insert(steps, name, least):
                pass
        return len(steps) > before

    def _drop_filler(self, steps: list[str]) -> None:
        """A step that runs take at any point, such as `think`, wins a narrow majority somewhere by chance."""
        strays = self._unexplained(steps)
        for step in reversed(range(len(steps))):
            if strays[steps[step]]:
                trial = steps[:step] + steps[step + 1 :]
                is_narrow = 3 * (self._common(steps) - self._common(trial)) < 2 * self.runs
                if is_narrow and self._likelihood(trial) > self._likelihood(steps):
                    steps[:] = trial

    def _add_doubtful(self, steps: list[str]) -> None:
        """Add the steps that no place has a majority for, but that chance does not explain."""
        least = max(self.runs // 2, 1 if self.runs < 3 else 2)
        for name in self._missing(steps, least):
            if name in steps:
                continue
            if self._always_once(name):  # Every run needs it, and its place is free.
                self._insert(steps, name, 1)
            elif self._insert(trial := list(steps), name, least) and self._likelihood(trial) > self._likelihood(steps):
                steps[:] = trial

    def _likelihood(self, steps: Sequence[str]) -> float:
        return log_likelihood(steps, self.runs, self._common(steps), self._unexplained(steps))

    def _unexplained(self, steps: Sequence[str]) -> Counter[str]:
        strays: Counter[str] = Counter()
        for path, count in self._paths:
            for _, names in path.extras(steps):
                for name in names:
                    strays[name] += count
        return strays

    def _missing(self, steps: Sequence[str], least: float) -> list[str]:
        return [name for name, count in self._unexplained(steps).most_common() if count >= least]

    def _insert(self, steps: list[str], name: str, least: float) -> bool:
        """Put `name` where the most runs gain by it, if at least so many do."""
        votes: Counter[int] = Counter()
        for path, count in self._paths:
            for places, names in path.extras(steps) if name in path else ():
                if name in names:
                    votes.update(dict.fromkeys(places, count))
        # Votes come from one of several equally good alignments, so the likeliest places are tried in earnest.
        trials = [[*steps[:place], name, *steps[place:]] for place, count in votes.most_common(4) if 2 * count >= least]
        if not trials or len(steps) >= MAX_ALIGNED:
            return False
        best = max(trials, key=self._common)
        if self._common(best) - self._common(steps) < least:
            return False
        steps[:] = best
        return True
