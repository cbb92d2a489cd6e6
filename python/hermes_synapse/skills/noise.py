"""How well chance explains what runs do apart from a procedure. It settles the votes that are close.

A run drops each step, and adds a stray one after it, with a small probability. Nobody knows how many names the strays
have, so the runs decide: where all of them are called `think`, a third `think` is a stray, and a new name is a step.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

_SLIP = 0.1
# What might be so, all equally likely: the number of the strays' own names, and the share that is named like a step.
_VOCABULARIES = (1, 2, 3, 5, 10, 30, 10_000)
_SHARES = (0.001, 0.5, 0.999)


def log_likelihood(steps: Sequence[str], runs: int, taken: int, strays: Counter[str]) -> float:
    """Of `runs` that together have `taken` so many of `steps`, and the `strays` besides. Up to a constant."""
    chances = 2 * runs * len(steps)
    slips = runs * len(steps) - taken + strays.total()
    return slips * math.log(_SLIP) + (chances - slips) * math.log(1 - _SLIP) + _naming(set(steps), strays)


def _naming(names: set[str], strays: Counter[str]) -> float:
    foreign = [count for name, count in strays.items() if name not in names]
    others, kinds = sum(foreign), len(foreign)
    alike = strays.total() - others
    split = _log_sum(alike * math.log(share) + others * math.log(1 - share) for share in _SHARES)
    drawn = _log_sum(
        math.lgamma(size + 1) - math.lgamma(size - kinds + 1) - others * math.log(size)
        for size in _VOCABULARIES
        if size >= kinds
    )
    return split + drawn - alike * math.log(len(names) or 1)


def _log_sum(logarithms: Iterable[float]) -> float:
    *rest, largest = sorted(logarithms)
    return largest + math.log1p(sum(math.exp(each - largest) for each in rest))
