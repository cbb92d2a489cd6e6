"""A brief from a cold start against reading the same rows with `sqlite3`, and the cost of each further brief."""

import itertools
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from benchmarks.measure import Row, at_most, best_times, duration
from benchmarks.suite.briefs import goals, write_history
from hermes_synapse.app.briefs import Briefer, brief

MESSAGES = 100_000
WHOLE_ROWS = "SELECT * FROM messages"
FIVE_COLUMNS = "SELECT id, session_id, role, content, timestamp FROM messages"

_READ = "import sqlite3, sys; sqlite3.connect(sys.argv[1]).execute(sys.argv[2]).fetchall()"
# From a small process of its own: a child's peak counts that of the process that it was forked from.
_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def read(path, query):
    with closing(sqlite3.connect(path)) as db:
        return db.execute(query).fetchall()


def python(*arguments):
    return subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True).stdout


def ratio(times, rival):
    return times["ours"] / times[rival], f"{duration(times['ours'])} against {duration(times[rival])}"


def rows():
    with tempfile.TemporaryDirectory() as folder:
        path = write_history(Path(folder, "state.db"), MESSAGES)
        yield from cold_start(path, goals(1)[0])
        for count, file in ((1_000, write_history(Path(folder, "small.db"), 1_000)), (MESSAGES, path)):
            yield further_briefs(file, count)


def cold_start(path, goal):
    work = f"first brief on {MESSAGES:,} messages"
    times = best_times(
        5, ours=lambda: brief(goal, path), whole=lambda: read(path, WHOLE_ROWS), five=lambda: read(path, FIVE_COLUMNS)
    )
    value, detail = ratio(times, "whole")
    yield at_most(f"{work}, time over reading the rows", value, 4, detail=detail)
    value, detail = ratio(times, "five")
    yield Row("the same, over reading only five of their columns", f"{value:.3g}× ({detail})")

    command = ("-m", "hermes_synapse", "brief", goal, "--from", path)
    times = best_times(5, ours=lambda: python(*command), whole=lambda: python("-c", _READ, path, WHOLE_ROWS))
    value, detail = ratio(times, "whole")
    yield at_most(f"{work}, each side as a new process", value, 4, detail=detail)
    if sys.platform != "win32":
        yield at_most(
            "that process's peak memory", int(python("-c", _PEAK, sys.executable, *command)) / 1e6, 300, " MB"
        )


def further_briefs(path, messages, batch=300, rounds=3):
    briefer, unseen = Briefer(path), iter(goals(batch * rounds))
    best = best_times(rounds, ours=lambda: [briefer.brief(goal) for goal in itertools.islice(unseen, batch)])
    return Row(f"each further brief with a new goal, {messages:,} messages", duration(best["ours"] / batch))
