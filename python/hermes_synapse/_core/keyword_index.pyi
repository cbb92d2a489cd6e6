from array import array
from typing import final

from hermes_synapse._core.words import Batch

@final
class Index:
    def __len__(self) -> int: ...
    def add(self, batches: list[Batch], times: array[float]) -> int:
        """Appends a row for each text, and returns the number of the first."""

    def top(self, query: Batch, k: int, bm25: bool, now: float, half_life: float) -> list[tuple[int, float]]: ...
    def scores(self, query: Batch, bm25: bool, now: float, half_life: float) -> bytearray:
        """A C double for each row."""
