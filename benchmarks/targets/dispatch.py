"""The Dispatcher in memory, against `ThreadPoolExecutor` and against round robin."""

import multiprocessing
import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import suppress
from itertools import cycle

from benchmarks.measure import Row, at_least, at_most, best_times, duration
from benchmarks.suite.dispatch import FourAgents, all_at_once, no_op, one_by_one, staffed, work_off
from benchmarks.suite.main_job import resident_bytes
from hermes_synapse import Dispatcher


def rows() -> Iterator[Row]:
    yield from _no_ops()
    yield _round_trip()
    yield from _one_flaky_agent("a backlog of 1 ms tasks", 0.001, 1000)
    yield from _one_flaky_agent("a backlog of instant tasks", 0, 1000)
    yield from _one_flaky_agent("instant tasks, one at a time", 0, 1)
    yield from a_million(None)
    yield long_backlog(None, 30_000)


def _no_ops(count=20_000):
    """Each contender starts and stops its workers inside the timing."""

    def pool():
        with ThreadPoolExecutor(4) as executor:
            for future in [executor.submit(no_op, number) for number in range(count)]:
                future.result()

    def ours(submit):
        with staffed(1, concurrency=4) as dispatcher:
            submit(dispatcher, count)

    best = best_times(pool=pool, submit=lambda: ours(one_by_one), submit_many=lambda: ours(all_at_once))
    for name in ("submit", "submit_many"):
        detail = f"{duration(best[name] / count)} a task, against {duration(best['pool'] / count)}"
        work = f"no-op tasks, `{name}` to result, 4 workers, against `ThreadPoolExecutor`"
        yield at_least(work, best["pool"] / best[name], 3, detail=detail)


def _round_trip(count=500):
    with ThreadPoolExecutor(4) as executor, staffed(1, concurrency=4) as dispatcher:
        best = best_times(
            pool=lambda: [executor.submit(no_op, None).result() for _ in range(count)],
            ours=lambda: [dispatcher.submit("t").result() for _ in range(count)],
        )
    measured = f"{duration(best['ours'] / count)}, against {duration(best['pool'] / count)}"
    return Row("the same, waiting for each result before the next submit", measured)


def _one_flaky_agent(load, seconds, at_once, count=2000):
    rival, turns = FourAgents(0), cycle(FourAgents.NAMES)
    while len(rival.attempts) - rival.failures < count:
        with suppress(RuntimeError):
            rival.attempt(next(turns))

    # Instant tasks are all over in a few time slices, so an agent whose thread sits one out loses much of its share.
    trials = [_illness(seconds, at_once, count) for _ in range(1 if seconds else 5)]
    failures, share = map(statistics.median, zip(*trials, strict=True))
    work = f"one of four agents fails 80%, {load}: failed attempts against round robin's"
    yield at_most(work, 100 * failures / rival.failures, 33.3, "%", f"{failures} against {rival.failures}")
    detail = f"the median of {len(trials)}; the lowest is {400 * min(each for _, each in trials):.0f}%" * (not seconds)
    yield at_least("its part of a fair share, from 1,000 tasks after it recovers", 400 * share, 80, "%", detail)


def _illness(seconds, at_once, count):
    """The failed attempts of the flaky agent, and its share of the attempts once it has recovered."""
    agents = FourAgents(seconds)
    with Dispatcher() as dispatcher:

        def run(tasks):
            for _ in range(tasks // at_once):
                for handle in dispatcher.submit_many("t", range(at_once), retries=20, backoff=0):
                    handle.result()

        for name in agents.NAMES:
            dispatcher.worker("t", lambda task: agents.attempt(task.agent), agent=name)
        run(count)

        agents.ill = False
        run(1000)
        agents.attempts.clear()
        run(count)
    return agents.failures, agents.attempts.count("flaky") / len(agents.attempts)


def a_million(url):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        times, sizes = fresh.submit(_tenths_of_a_million, url).result()
    # By the second tenth the queue holds all the finished tasks that it keeps.
    early, late = min(times[1:4]), min(times[-3:])
    detail = f"{duration(late / 100_000)} against {duration(early / 100_000)}"
    work = "1,000,000 tasks through 1,000 agents"
    yield at_most(f"{work}: time per task at the end against the start", late / early, 1.2, detail=detail)
    detail = f"{sizes[-1] / 1e6:.0f} MB against {sizes[2] / 1e6:.0f} MB"
    yield at_most(f"{work}: memory against that after 300,000", sizes[-1] / sizes[2], 1.2, detail=detail)


def _tenths_of_a_million(url):
    times, sizes = [], []
    with staffed(1000, url=url) as dispatcher:
        for _ in range(10):
            start = time.perf_counter()
            for _ in range(10):
                all_at_once(dispatcher, 10_000)
            times.append(time.perf_counter() - start)
            sizes.append(resident_bytes())
    return times, sizes


def long_backlog(url, usual):
    # One Dispatcher for both, so that both pay for dropping as many old tasks as they add.
    with staffed(1, concurrency=4, url=url) as dispatcher:
        work_off(dispatcher, 4 * usual)
        best = best_times(
            3,
            short=lambda: [work_off(dispatcher, usual) for _ in range(10)],
            long=lambda: work_off(dispatcher, 10 * usual),
        )
    detail = f"{duration(best['long'] / usual / 10)} against {duration(best['short'] / usual / 10)}"
    work = f"a backlog of {10 * usual:,} against one of {usual:,}: time per task"
    return at_most(work, best["long"] / best["short"], 1.2, detail=detail)
