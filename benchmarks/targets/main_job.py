"""The main job, from a file of tasks through briefs and agents to traces in skills.db.

At full size, which takes some minutes: python -m benchmarks.targets.main_job 10000 100000 [--commands]

Each run has a fresh process, and a history of 20,000 messages. `benchmarks/suite/main_job.py` describes the job.
"""

import argparse
import multiprocessing
import shutil
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from tempfile import TemporaryDirectory

from benchmarks.measure import Row, at_most, duration, table
from benchmarks.suite.main_job import QUEUES, run, write_home, write_tasks


def rows() -> Iterator[Row]:
    with TemporaryDirectory() as folder:
        home = write_home(folder)
        yield from _measure(home, (10_000, 30_000), "memory", False)
        yield from _measure(home, (10_000,), "SQLite", False)
        if shutil.which("cat"):
            for queue in QUEUES:
                yield from _measure(home, (1_000,), queue, True)


def _measure(home, counts, queue, commands):
    name = f"{'`cat`' if commands else 'functions'} as agents, {'in memory' if queue == 'memory' else 'on SQLite'}"
    runs = []
    for count in counts:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            runs.append(got := fresh.submit(run, home, write_tasks(home, count), queue, commands).result())
        each, first = duration(got.seconds / count), duration(got.first_result)
        yield Row(f"{count:,} tasks, {name}", f"{each} a task, {got.memory / 1e6:.0f} MB, first result after {first}")
        split = ", ".join(f"{stage} {duration(seconds / count)}" for stage, seconds in got.stages.items())
        yield Row("our own CPU a task", f"{duration(sum(got.stages.values()) / count)}: {split}")
    if len(runs) > 1:
        few, many = runs[0], runs[-1]
        work = f"{many.tasks:,} tasks against {few.tasks:,}, {name}"
        yield at_most(f"{work}: time a task", many.seconds / many.tasks / (few.seconds / few.tasks), 1.2)
        yield at_most(f"{work}: memory", many.memory / few.memory, 1.2)


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.targets.main_job", description=__doc__)
    parser.add_argument("counts", nargs="+", type=int, metavar="TASKS")
    parser.add_argument("--queue", choices=QUEUES, help="default: both")
    parser.add_argument("--commands", action="store_true", help="run `cat` for each task")
    asked = parser.parse_args()
    with TemporaryDirectory() as folder:
        home = write_home(folder)
        for queue in [asked.queue] if asked.queue else QUEUES:
            print(table(list(_measure(home, asked.counts, queue, asked.commands))), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
