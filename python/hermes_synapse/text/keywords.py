"""Keyword similarity: of two texts, and of a query to many."""

import math
import operator
import sys
from array import array
from collections.abc import Iterable
from time import time as clock
from typing import TYPE_CHECKING, Literal

from hermes_synapse._base.times import Time, to_seconds
from hermes_synapse._core.keyword_index import Index
from hermes_synapse._core.words import Batch
from hermes_synapse.errors import InputError
from hermes_synapse.text._languages import vocabulary
from hermes_synapse.text.tokens import read_batches

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Method = Literal["jaccard", "bm25"]


def jaccard(first: str, second: str) -> float:
    """The share of the two texts' keywords that both have, from 0 to 1. It is 0 when neither has any."""
    return Batch(vocabulary(), (first, second)).jaccard()


class KeywordIndex:
    """Texts with times, in memory, scored against a query by their keywords. Safe to use from many threads."""

    def __init__(self) -> None:
        self._index = Index()

    def __len__(self) -> int:
        return len(self._index)

    def add(self, text: str, time: Time | None = None) -> int:
        """Adds a text, by default with the present time, and returns its row number. Rows count from 0."""
        seconds = clock() if time is None else to_seconds(time)
        return self._index.add([Batch(vocabulary(), (text,))], array("d", (seconds,)))

    def add_many(self, texts: Iterable[str], times: Iterable[Time] | None = None) -> range:
        """Adds texts, with a time for each or all at the present time, and returns their row numbers."""
        if isinstance(texts, str):
            raise InputError("add_many takes many texts; use add for one")
        texts = list(texts)
        seconds = array("d", (clock(),)) * len(texts) if times is None else array("d", map(to_seconds, times))
        if len(seconds) != len(texts):
            raise InputError(f"there are {len(texts)} texts but {len(seconds)} times")
        first = self._index.add(read_batches(texts, as_terms=False), seconds)
        return range(first, first + len(texts))

    def top(
        self,
        query: str,
        k: int = 10,
        *,
        now: Time | None = None,
        half_life: float | None = None,
        method: Method = "jaccard",
    ) -> list[tuple[int, float]]:
        """The best `k` of the rows that share a keyword with `query`, as (row, score). Ties go to the lower row.

        With `half_life`, in seconds, a score is halved for each that passed between its text's time and `now`.
        """
        if not hasattr(k, "__index__") or k < 0:
            raise InputError(f"k must be a whole number from 0 up, not {k!r}")
        limit = min(operator.index(k), sys.maxsize)
        return self._index.top(Batch(vocabulary(), (query,)), limit, *_scoring(method, now, half_life))

    def scores(
        self, query: str, *, now: Time | None = None, half_life: float | None = None, method: Method = "jaccard"
    ) -> "NDArray[np.float64]":
        """The score of every row, as `top` computes it."""
        import numpy as np

        return np.frombuffer(self._index.scores(Batch(vocabulary(), (query,)), *_scoring(method, now, half_life)))


def _scoring(method: str, now: Time | None, half_life: float | None) -> tuple[bool, float, float]:
    if method not in ("jaccard", "bm25"):
        raise InputError(f"method must be 'jaccard' or 'bm25', not {method!r}")
    if half_life is None:
        half_life = math.inf
    elif not hasattr(half_life, "__float__") or not half_life > 0:
        raise InputError(f"half_life must be a positive number of seconds, not {half_life!r}")
    return method == "bm25", clock() if now is None else to_seconds(now, "now"), half_life
