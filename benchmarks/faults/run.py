"""One fault run."""

import random
import signal
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.faults.actors import LEASE
from benchmarks.faults.journal import Journal
from benchmarks.faults.verdict import judge
from hermes_synapse import Dispatcher, StorageError
from tests.support import nats
from tests.support.programs import ROOT

QUEUES = ("sqlite", "nats", "cluster")

_ROLES = ("submitter", "worker", "worker", "worker", "reader", "streamer")
_FEWEST_FAULTS, _TASKS_PER_FAULT = 8, 100
_STUCK = 90.0
"""Seconds without a new result after which the rest count as lost."""


@dataclass
class Report:
    faults: Counter[str]
    results: int
    retried: int
    seconds: float
    problems: dict[str, list[str]]

    def __str__(self) -> str:
        faults = ", ".join(f"{fault} × {times}" for fault, times in sorted(self.faults.items()))
        problems = [f"FAILED: {len(ids):,} {kind}, such as {', '.join(ids[:5])}" for kind, ids in self.problems.items()]
        summary = f"{self.results:,} results in {self.seconds:.0f} s, {self.retried:,} of them after several attempts"
        return "\n".join([faults, summary, *(problems or ["none lost, none with two results"])])


class _Actor:
    def __init__(self, role: str, url: str, folder: Path, tasks: int) -> None:
        self.role, self._errors = role, folder / f"{role}.log"
        self._command = [sys.executable, "-m", "benchmarks.faults.actors", role, url, str(folder), str(tasks)]
        self.start()

    def start(self) -> None:
        with self._errors.open("ab") as errors:
            self.process = subprocess.Popen(self._command, cwd=ROOT, stdin=subprocess.PIPE, stderr=errors)

    def kill(self) -> None:
        self.process.kill()
        self.process.communicate()

    def check(self) -> None:
        if self.process.poll() is not None:
            raise RuntimeError(f"the {self.role} ended by itself:\n{self._errors.read_text(errors='replace')[-3000:]}")


@contextmanager
def _queue(kind: str, folder: Path, chance: random.Random) -> Iterator[tuple[str, Callable[[], nats.Server] | None]]:
    """A URL, and what finds the broker to kill."""
    if kind == "sqlite":
        yield f"sqlite:///{folder / 'tasks.db'}", None
    elif kind == "nats":
        with nats.Server(folder / "server") as server:
            yield server.new_url(), lambda: server
    else:
        with nats.cluster(folder) as cluster:
            url = cluster.new_url()
            yield url, lambda: cluster.leader(url, chance.choice(("tasks", "work")))


def _faults(chance: random.Random, broker: bool) -> Iterator[str]:
    """Shuffled rounds, so that a short run meets every kind too."""
    kinds = ["worker killed"] * 3 + ["submitter killed"] * 2 + ["streamer killed"]
    kinds += ["broker killed"] * broker + ["worker frozen"] * hasattr(signal, "SIGSTOP")
    while True:
        yield from chance.sample(kinds, len(kinds))


def run(kind: str, tasks: int, seed: int, folder: Path) -> Report:
    chance, faults, began = random.Random(seed), Counter[str](), time.monotonic()
    with _queue(kind, folder, chance) as (url, find_broker), ExitStack() as stack:
        Dispatcher(url).close()
        actors = [_Actor(role, url, folder, tasks) for role in _ROLES]
        for actor in actors:
            stack.callback(actor.kill)
        streamed, done = Journal(folder, "streamed"), set()

        def reach(results: float) -> bool:
            """Wait for so many results. False if they have stopped coming."""
            deadline = time.monotonic() + _STUCK
            while len(done) < results and time.monotonic() < deadline:
                time.sleep(0.02)
                for actor in actors:
                    actor.check()
                if news := streamed.news():
                    done.update(id for id, _, _ in news)
                    deadline = time.monotonic() + _STUCK
            return len(done) >= results

        # Faults follow the progress, not the clock, so that a slow machine meets as many and still gets through.
        moments = sorted(chance.uniform(0, 0.95 * tasks) for _ in range(max(_FEWEST_FAULTS, tasks // _TASKS_PER_FAULT)))
        for moment, fault in zip(moments, _faults(chance, find_broker is not None), strict=False):
            if not reach(moment):
                break
            role, harm = fault.split()
            victim = find_broker() if role == "broker" else chance.choice([a for a in actors if a.role == role])
            if harm == "frozen":  # It wakes up with results for tasks that have gone to others.
                victim.process.send_signal(signal.SIGSTOP)
                time.sleep(2 * LEASE)
                victim.process.send_signal(signal.SIGCONT)
            else:
                victim.kill()
                time.sleep(chance.uniform(0, 2) if role == "broker" else 0)
                victim.start()
            faults[fault] += 1
        else:
            reach(tasks)
        stack.close()
        results = _results(url)
    retried = sum(result["attempt"] > 1 for result in results.values())
    return Report(faults, len(results), retried, time.monotonic() - began, judge(folder, tasks, results))


def _results(url: str) -> dict[str, dict]:
    """What a new Dispatcher finds, by id."""
    deadline = time.monotonic() + _STUCK
    while True:
        try:
            with Dispatcher(url) as d:
                return {info.id: info.result for info in d.tasks(status="done")}
        except StorageError:  # The cluster may still be choosing a leader.
            if time.monotonic() > deadline:
                raise
