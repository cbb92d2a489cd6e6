"""The JetStream queue at scale, which takes ten minutes or more. It counts the CPU time of both sides, on Linux."""

import os
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import Row, at_most, duration
from benchmarks.suite.dispatch import all_at_once, staffed, work_off
from tests.support.nats import Server


def rows(tasks=1_000_000, usual_backlog=10_000) -> Iterator[Row]:
    if sys.platform != "linux":
        return
    for work, size in ((many_tasks, tasks), (long_backlog, usual_backlog)):
        with tempfile.TemporaryDirectory() as folder, Server(Path(folder)) as server:
            yield from work(server, size)


def _usage(pid):
    """A process's CPU seconds and resident bytes."""
    fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK"), int(fields[21]) * os.sysconf("SC_PAGE_SIZE")


def _cost(server, work):
    """For this process and for the broker: the CPU seconds of `work()`, and the resident bytes after it."""
    pids = {"the Dispatcher": os.getpid(), "the broker": server.process.pid}
    before = {side: _usage(pid)[0] for side, pid in pids.items()}
    work()
    return {side: (_usage(pid)[0] - before[side], _usage(pid)[1]) for side, pid in pids.items()}


def many_tasks(server, count):
    def tenth():
        for _ in range(10):
            all_at_once(dispatcher, count // 100)

    tenths, work = [], f"{count:,} tasks through 1,000 agents"
    with staffed(1000, url=server.new_url()) as dispatcher:
        for number in range(1, 11):
            tenths.append(_cost(server, tenth))
            sides = (f"{side} {cpu:.1f} s, {size / 1e6:.0f} MB" for side, (cpu, size) in tenths[-1].items())
            print(f"{number * count // 10:,} tasks: {'; '.join(sides)}", file=sys.stderr)
        began, status = time.perf_counter(), []
        cost = _cost(server, lambda: status.append(dispatcher.status()))
        measured = f"{duration(time.perf_counter() - began)}; {duration(sum(cpu for cpu, _ in cost.values()))} of CPU"
    assert status[0]["t"].done == count
    for side in tenths[0]:
        times, sizes = zip(*(each[side] for each in tenths), strict=True)
        early, late = min(times[1:4]), min(times[-3:])
        detail = f"{duration(10 * late / count)} against {duration(10 * early / count)}"
        yield at_most(f"{work}: {side}'s CPU per task at the end against the start", late / early, 1.2, detail=detail)
        detail = f"{sizes[-1] / 1e6:.0f} MB against {sizes[2] / 1e6:.0f} MB"
        row = at_most(f"{work}: {side}'s memory against that at 30%", sizes[-1] / sizes[2], 1.2, detail=detail)
        # The broker indexes each id until the end of `id_retention`.
        yield Row(row.work, row.measured) if side == "the broker" else row
    yield Row("`status` after them", measured)


def long_backlog(server, usual):
    with staffed(1, concurrency=4, url=server.new_url()) as dispatcher:
        work_off(dispatcher, 2 * usual)
        short = _cost(server, lambda: [work_off(dispatcher, usual) for _ in range(3)])
        long = _cost(server, lambda: work_off(dispatcher, 10 * usual))
    for side in short:
        few, many = short[side][0] / usual / 3, long[side][0] / usual / 10
        work = f"a backlog of {10 * usual:,} against one of {usual:,}: {side}'s CPU per task"
        yield at_most(work, many / few, 1.2, detail=f"{duration(many)} against {duration(few)}")
