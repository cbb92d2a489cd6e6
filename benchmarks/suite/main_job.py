"""The main job, from a file of tasks through briefs and agents to traces in skills.db.

It is wired as `hermes-synapse dispatch --store` is, on a history with memory files. No two tasks have the same goal,
and three types alternate. The agents are functions that return at once, so that our own costs show, or the program
`cat`. Like commands, the functions report no steps.
"""

import json
import os
import subprocess
import time
from collections import Counter
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

from hermes_synapse.app import skills
from hermes_synapse.app.briefs import Briefer
from hermes_synapse.app.dispatching import Job, read_tasks, result_line
from hermes_synapse.app.histories import with_store
from hermes_synapse.cli.output import print_json
from hermes_synapse.config import Config
from hermes_synapse.dispatch import Command

from . import Benchmark
from .briefs import sentences, write_history
from .sqlite_queue import url_in

MESSAGES = 20_000
TYPES = ("review", "triage", "summarise")
QUEUES = ("memory", "SQLite")


@dataclass(frozen=True)
class Figures:
    tasks: int
    seconds: float
    first_result: float
    """Seconds, which include checking every task and indexing the history."""
    stages: dict[str, float]
    """Seconds of this process's CPU."""
    memory: int
    """The most bytes that were seen resident."""


def resident_bytes():
    if (statm := Path("/proc/self/statm")).exists():
        return int(statm.read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
    return 1024 * int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(os.getpid())]))


def write_home(folder, messages=MESSAGES):
    home = Path(folder)
    write_history(home / "state.db", messages)
    (home / "memories").mkdir()
    for name, entries in (("MEMORY.md", 14), ("USER.md", 9)):
        (home / "memories" / name).write_text("\n§\n".join(sentences(entries, 24, seed=entries)), encoding="utf-8")
    return home


def write_tasks(home, count):
    path = home / f"{count}.jsonl"
    with path.open("w", encoding="utf-8") as file:
        for n, goal in enumerate(sentences(count, 8, seed=2)):
            task = {"type": TYPES[n % len(TYPES)], "goal": f"{goal} ({n})", "payload": {"n": n, "path": f"src/{n}.py"}}
            print(json.dumps(task), file=file)
    return path


def run(home, tasks, queue="memory", commands=False) -> Figures:
    """The job of the file `tasks` in this process, with a new store and a new queue."""
    stages, done, firsts, sizes = Counter(), Counter(), [], []

    def timed(stage, function):
        def call(*arguments, **options):
            start = time.thread_time()
            try:
                return function(*arguments, **options)
            finally:
                stages[stage] += time.thread_time() - start

        return call

    def report(info):
        print_json(result_line(info))
        if not done:
            firsts.append(time.perf_counter() - began)
        if done.total() % 500 == 0:
            sizes.append(resident_bytes())
        done[info.status] += 1

    agent = Command("cat") if commands else lambda task: len(task.context)
    with (
        TemporaryDirectory() as store,
        Path(os.devnull).open("w", encoding="utf-8") as nowhere,
        redirect_stdout(nowhere),
        patch.object(skills, "_write_reports", timed("storing traces", skills._write_reports)),
    ):
        began, cpu = time.perf_counter(), time.process_time()
        config = with_store(Config.load(home), store)
        job = Job(
            tasks=timed("checking the file", read_tasks)(tasks),
            agents=[(type, agent) for type in TYPES],
            workers=4,
            options={},
            queue=url_in(store) if queue == "SQLite" else None,
        )
        before_history = time.process_time()
        briefer = Briefer(config=config)
        briefer.brief("the first query builds the index")
        stages["indexing the history"] = time.process_time() - before_history
        briefer.brief = timed("briefs", briefer.brief)
        job.run(timed("printing", report), briefer=briefer, config=config)
        del briefer.brief, briefer  # It holds the store open.
        seconds, cpu = time.perf_counter() - began, time.process_time() - cpu
        with skills.open_skills(config) as traces:
            if not traces.stats()["runs"] == done["done"] == len(job.tasks):
                raise RuntimeError(f"of {len(job.tasks)} tasks, {done} ended and {traces.stats()['runs']} were traced")
    stages["queue, workers and reports"] = cpu - stages.total()
    return Figures(len(job.tasks), seconds, firsts[0], dict(stages.most_common()), max(sizes))


class MainJob(Benchmark):
    params = QUEUES
    param_names = ("queue",)

    def setup(self, queue):
        self.folder = TemporaryDirectory()
        self.home = write_home(self.folder.name, 2000)
        self.tasks = write_tasks(self.home, 500)

    def teardown(self, queue):
        self.folder.cleanup()

    def time_500_tasks(self, queue):
        run(self.home, self.tasks, queue)

    peakmem_500_tasks = time_500_tasks
