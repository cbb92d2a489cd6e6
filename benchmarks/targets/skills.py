"""Recording must not slow down as runs pile up, and tracing must cost dispatched tasks little."""

import random
import shutil
import sys
import tempfile
import time
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from benchmarks.measure import Row, at_least, at_most, best_times, duration
from benchmarks.suite.skills import STRAYS, exact_share, noisy, plant
from hermes_synapse import Command, Dispatcher, Router, Skills, trace_tasks

_TIMED_RUNS = 120  # around each mark. Every third run reviews the card, so a single one says little.
_TRIALS = 300


def rows():
    for name in ("new names", "names from the procedure"):
        share = 100 * exact_share(_TRIALS, STRAYS[name])
        yield at_least(f"planted procedure exact after 5 runs, strays are {name}", share, 90, "%")
    with tempfile.TemporaryDirectory() as folder:
        yield from _growth(Path(folder))
        program = [shutil.which("true")] if shutil.which("true") else [sys.executable, "-S", "-c", ""]
        yield _tracing(Path(folder, "commands.db"), "300 tasks that run an empty command", Command(program), 300)
        yield _tracing(Path(folder, "functions.db"), "100,000 tasks that call an empty function", lambda _: 1, 100_000)


def _growth(folder):
    procedure = plant(random.Random(0))

    def record(skills, count, rng):
        for _ in range(count):
            skills.record("deploy", noisy(procedure, rng), rng.random() < 0.9, goal="Deploy billing", seconds=1.0)

    gates = {"max_refines_per_task": 10_000}  # A card that has used up its rewrites would be cheaper.
    with Skills(folder / "few.db", **gates) as few, Skills(folder / "many.db", **gates) as many:
        record(many, 9_900, random.Random(1))
        times = {"few": 0.0, "many": 0.0}
        # Both get the same runs in turn, so that only the number of earlier ones differs.
        for number in range(100 + _TIMED_RUNS // 2):
            for name, skills in (("few", few), ("many", many)):
                start = time.perf_counter()
                record(skills, 1, random.Random(number))
                times[name] += (time.perf_counter() - start) * (number >= 100 - _TIMED_RUNS // 2)
        detail = " against ".join(duration(times[name] / _TIMED_RUNS) for name in ("many", "few"))
        yield at_most("recording the 10,000th run, against the 100th", times["many"] / times["few"], 2, detail=detail)
        times = best_times(build=many.cards, find=partial(many.find, "please deploy the billing service"))
        yield Row("making a card from 10,000 runs", duration(times["build"]))
        yield Row("finding it by a goal", duration(times["find"]))


def _tracing(path, work, worker, count):
    def run(skills):
        router = skills and Router()
        with trace_tasks(router, skills) if skills else nullcontext(), Dispatcher(None, router=router) as dispatcher:
            dispatcher.worker("job", worker, concurrency=2)
            for handle in dispatcher.submit_many("job", [{"n": number} for number in range(count)], goal="Do a job"):
                handle.result()

    with Skills(path) as skills:
        times = best_times(2, plain=partial(run, None), traced=partial(run, skills))
        assert skills.stats()["runs"] == 2 * count
    extra = duration(max(times["traced"] - times["plain"], 0) / count)
    return Row(f"{work}, traced", f"{duration(times['traced'])} ({duration(times['plain'])} untraced; {extra} a task)")
