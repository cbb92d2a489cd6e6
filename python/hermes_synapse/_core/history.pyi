from collections.abc import Callable, Hashable, Iterable
from typing import Protocol, final

from hermes_synapse._core.words import Batch

class _Query(Protocol):
    @property
    def periods(self) -> tuple[tuple[float, float], ...]: ...
    @property
    def now(self) -> float: ...
    @property
    def is_sentence(self) -> bool: ...
    @property
    def asks_when(self) -> bool: ...

def rarity(holders: float, turns: float) -> float:
    """BM25's weight for a term that `holders` of `turns` hold."""

@final
class Ranker:
    """Immutable. Ranking releases the GIL."""

    def __init__(
        self,
        texts: Iterable[str],
        read: Callable[[list[str]], list[Batch]],
        sessions: Iterable[Hashable],
        times: Iterable[float],
        speakers: Iterable[str | None] | None,
        automated: Iterable[object] | None,
        positions: Iterable[int] | None,
    ) -> None:
        """`read` gives the terms of the texts that it is handed, in their order."""

    @property
    def speakers(self) -> dict[str | None, int]:
        """The number of each speaker."""

    def __len__(self) -> int: ...
    def holders(self, term: str) -> int: ...
    def relatives(self, term: str) -> list[str]:
        """A few of the indexed terms that begin with `term` or that it begins with."""

    def compounds(self, tail: str) -> list[str]:
        """A few of the indexed terms that may be German compounds and end in `tail`."""

    def rank(
        self,
        query: _Query,
        words: tuple[tuple[float, dict[str, float]], ...],
        importance: float,
        speakers: tuple[int, ...],
        extras: tuple[tuple[int, float], ...],
        k: int,
    ) -> list[tuple[int, float]]:
        """`words` are (weight, what a use of each form counts for); `extras` and the result are (row, score)."""
