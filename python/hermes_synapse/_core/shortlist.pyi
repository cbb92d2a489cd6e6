from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

PERIOD_WEIGHT: float
AUTOMATED_FACTOR: float
EXTRA_WEIGHT: float
KEY_SIZE: int
KEY_AUTOMATED: int
KEY_SPEAKER: int
KEY_TAG_BITS: int

def shortlist(
    matches: Iterable[tuple[NDArray[np.int64], float]],
    speakers: Iterable[int],
    head_starts: NDArray[np.float32] | None,
    limit: int,
) -> list[int]:
    """Up to `limit` rows, the most promising first. csrc/search/shortlist.h describes the arguments."""
