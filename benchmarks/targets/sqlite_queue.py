"""The SQLite queue, against huey's SqliteHuey run inline at the same `synchronous` level.

The targets are for FULL, which is the default of both. The files lie in the temporary folder: set TMPDIR to measure
another disk.
"""

import random
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from huey import SqliteHuey

from benchmarks.measure import Row, at_least, best_times, duration
from benchmarks.suite.dispatch import all_at_once, no_op, one_by_one, staffed
from benchmarks.suite.sqlite_queue import round_trips, url_in
from benchmarks.targets.dispatch import a_million, long_backlog
from hermes_synapse import Dispatcher

_IDLE_WORKER = """
import sys, time
from hermes_synapse import Dispatcher
Dispatcher(sys.argv[1]).worker("t", lambda task: [time.time(), time.process_time()], concurrency=4)
sys.stdin.read()
"""


def rows() -> Iterator[Row]:
    for level in ("FULL", "NORMAL"):
        yield from _no_ops(level)
    yield from _idle_worker()
    with TemporaryDirectory() as folder:
        yield from a_million(url_in(folder))
    with TemporaryDirectory() as folder:
        yield long_backlog(url_in(folder), 5000)


def _no_ops(level, count=100, many=5000):
    with TemporaryDirectory() as folder, staffed(1, url=url_in(folder, level)) as dispatcher:
        huey = SqliteHuey(filename=str(Path(folder, "huey.db")), store_none=True)
        huey.storage.conn.execute(f"PRAGMA synchronous = {level}")
        enqueue = huey.task()(no_op)

        def huey_round_trips():
            for number in range(count):
                result = enqueue(number)
                huey.execute(huey.dequeue())
                result.get()

        def huey_one_by_one():
            results = [enqueue(number) for number in range(count)]
            for _ in results:
                huey.execute(huey.dequeue())
            for result in results:
                result.get()

        with closing(huey.storage):
            best = best_times(
                huey_round_trips=huey_round_trips,
                round_trips=lambda: round_trips(dispatcher, count),
                huey_one_by_one=huey_one_by_one,
                one_by_one=lambda: one_by_one(dispatcher, count),
                all_at_once=lambda: all_at_once(dispatcher, many),
            )
    for work, ours, theirs, target in (
        ("each result awaited before the next submit", best["round_trips"] / count, best["huey_round_trips"], 1.3),
        ("submitted one at a time, then collected", best["one_by_one"] / count, best["huey_one_by_one"], 1.3),
        ("`submit_many`", best["all_at_once"] / many, best["huey_one_by_one"], 8),
    ):
        detail = f"{duration(ours)} a task, against {duration(theirs / count)}"
        row = at_least(f"no-op tasks at {level}, {work}, against huey", theirs / count / ours, target, detail=detail)
        yield row if level == "FULL" else Row(row.work, row.measured)


def _idle_worker(seconds=3.0):
    def delay_after(pause):
        time.sleep(pause)
        handle = dispatcher.submit("t")
        stored = time.time()
        return max(handle.result()[0] - stored, 0)

    dice = random.Random(1)
    with (
        TemporaryDirectory() as folder,
        Dispatcher(url_in(folder)) as dispatcher,
        subprocess.Popen([sys.executable, "-c", _IDLE_WORKER, url_in(folder)], stdin=subprocess.PIPE),
    ):
        busy = statistics.median(delay_after(0.002) for _ in range(30))
        idle = statistics.median(delay_after(0.5 + dice.random() / 10) for _ in range(7))
        began, cpu_before = dispatcher.submit("t").result()
        time.sleep(seconds)
        ended, cpu_after = dispatcher.submit("t").result()
    yield Row("an idle worker process: share of one core", f"{(cpu_after - cpu_before) / (ended - began):.2%}")
    yield Row(
        "from a submit until it starts the task, median", f"{duration(idle)} when idle, {duration(busy)} when busy"
    )
