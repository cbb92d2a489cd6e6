"""Search and intake through `Memory`, beside plain FTS5 in a file with the same journal settings."""

import re
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from itertools import count
from pathlib import Path
from statistics import median

from benchmarks.measure import Row, at_least, at_most, best_times, duration
from benchmarks.suite.search import messages, questions
from hermes_synapse import Memory

# A child's ru_maxrss starts from its parent's, so the peak is read from /proc.
_SEARCHER = """
import sys
from hermes_synapse import Memory
with Memory(sys.argv[1]) as memory:
    for question in sys.argv[2:]:
        memory.search(question)
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


def fill_plain(path: Path, texts: Sequence[tuple[object]]) -> None:
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("PRAGMA journal_mode = WAL")
        connection.execute("PRAGMA synchronous = NORMAL")
        connection.execute("CREATE VIRTUAL TABLE plain USING fts5(text)")
        connection.executemany("INSERT INTO plain VALUES (?)", texts)


def search_plain(connection: sqlite3.Connection, question: str) -> list[object]:
    words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", question))
    return connection.execute("SELECT text FROM plain(?) ORDER BY bm25(plain) LIMIT 10", (words,)).fetchall()


def fill(path: Path, given: Iterator[dict[str, object]] | list[dict[str, object]]) -> None:
    with Memory(path) as memory:
        memory.add_messages(given)


def median_times(asked: Sequence[str], **searches: Callable[[str], Sequence[object]]) -> dict[str, float]:
    """They take turns on each question, which each sees once."""
    times: dict[str, list[float]] = {name: [] for name in searches}
    for question in asked:
        for name, search in searches.items():
            start = time.perf_counter()
            hits = search(question)
            times[name].append(time.perf_counter() - start)
            if len(hits) != 10:
                raise AssertionError(f"{name} found {len(hits)} messages for {question!r}")
    return {name: median(each) for name, each in times.items()}


def rows() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as name:
        folder, asked = Path(name), questions(41)
        given = list(messages(100_000))
        texts = [(message["text"],) for message in given]
        ours, theirs = count(), count()
        best = best_times(
            3,
            ours=lambda: fill(folder / f"{next(ours)}.db", given),
            plain=lambda: fill_plain(folder / f"plain{next(theirs)}.db", texts),
        )
        detail = f"{duration(best['ours'])} against {duration(best['plain'])}"
        work = "take in 100,000 messages with redaction, time against plain FTS5 inserts"
        yield at_most(work, best["ours"] / best["plain"], 2, detail=detail)

        large = folder / "large.db"
        fill(large, messages(1_000_000))
        with (
            Memory(folder / "0.db") as small,
            Memory(large) as big,
            closing(sqlite3.connect(folder / "plain0.db")) as db,
        ):
            times = median_times(asked, small=small.search, big=big.search, plain=lambda text: search_plain(db, text))
        detail = f"{duration(times['small'])} against {duration(times['plain'])}"
        work = "search 100,000 messages, median speed against an FTS5 OR query by bm25"
        yield at_least(work, times["plain"] / times["small"], 10, detail=detail)
        work = "search 1,000,000 messages, median time against 100,000"
        yield at_most(work, times["big"] / times["small"], 10, detail=duration(times["big"]))
        if sys.platform == "linux":
            kilobytes = int(subprocess.check_output([sys.executable, "-c", _SEARCHER, large, *asked]))
            yield at_most("the same, peak memory of the process", kilobytes * 1024 / 1e6, 300, " MB")
        yield at_most("the same, size of the file", large.stat().st_size / 1e6, 300, " MB")
