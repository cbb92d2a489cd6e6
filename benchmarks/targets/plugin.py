"""What the plugin adds to a turn, beside one FTS5 OR query for the same message over the same 100,000."""

import sqlite3
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median, quantiles

from benchmarks.measure import Row, at_most, duration
from benchmarks.suite.briefs import goals
from benchmarks.suite.plugin import Terminal
from benchmarks.targets.search import fill_plain, search_plain

_TURNS = 40


def timed(times: list[float], work: Callable[[], object]) -> object:
    start = time.perf_counter()
    result = work()
    times.append(time.perf_counter() - start)
    return result


def p95(times: list[float]) -> float:
    return quantiles(times, n=20, method="inclusive")[-1]


def rows() -> Iterator[Row]:
    first, ours, plain, background, crowded = ([] for _ in range(5))
    opening, *asked = goals(1 + 2 * _TURNS)
    with tempfile.TemporaryDirectory() as folder, closing(Terminal(folder, 100_000)) as terminal:
        with closing(sqlite3.connect(terminal.database)) as db:
            fill_plain(Path(folder, "plain.db"), db.execute("SELECT content FROM messages").fetchall())
        terminal.store(opening)
        timed(first, partial(terminal.hooks, opening))
        terminal.settle()
        recalled = 0
        with closing(sqlite3.connect(Path(folder, "plain.db"))) as db:
            for message in asked[:_TURNS]:
                timed(plain, partial(search_plain, db, message))
                terminal.store(message)
                recalled += bool(timed(ours, partial(terminal.hooks, message)))
                timed(background, terminal.settle)
        for message in asked[_TURNS:]:
            terminal.store(message)
            timed(crowded, partial(terminal.hooks, message))
    if not recalled:
        raise AssertionError("the plugin added nothing to any turn")

    work = "time added to a turn with 100,000 stored messages, p95 against the median FTS5 OR query"
    detail = f"{duration(p95(ours))} against {duration(median(plain))}; {recalled} of {_TURNS} turns got recall"
    yield at_most(work, p95(ours) / median(plain), 0.5, detail=detail)
    yield Row("the same, p95 while the turn before is still being taken in", duration(p95(crowded)))
    yield Row("the same, the first turn of a process, which waits for a sync", duration(first[0]))
    yield Row("taking a turn in afterwards, in the background, median", duration(median(background)))
