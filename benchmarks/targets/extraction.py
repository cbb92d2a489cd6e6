"""What `extract_facts` costs for one message. Its quality is measured by benchmarks.quality.extraction."""

from collections.abc import Iterator
from functools import partial

from benchmarks.measure import Row, best_times, duration
from benchmarks.suite.extraction import MESSAGES, read_all

REPEATS = 100


def rows() -> Iterator[Row]:
    times = best_times(**{kind: partial(read_all, texts * REPEATS) for kind, texts in MESSAGES.items()})
    for kind, seconds in times.items():
        yield Row(f"extract_facts, one message: {kind}", duration(seconds / (len(MESSAGES[kind]) * REPEATS)))
