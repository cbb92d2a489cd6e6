"""The Dispatcher in memory."""

import random
import time
from typing import ClassVar

from hermes_synapse import Dispatcher

from . import Benchmark


def no_op(_task):
    return None


def one_by_one(dispatcher, count):
    for handle in [dispatcher.submit("t", number) for number in range(count)]:
        handle.result()


def all_at_once(dispatcher, count):
    for handle in dispatcher.submit_many("t", range(count)):
        handle.result()


def work_off(dispatcher, count):
    """Queue a backlog of `count` tasks, then let the workers at it."""
    dispatcher.pause("t")
    for _ in range(count // 1000):
        last = dispatcher.submit_many("t", range(1000))[-1]
    dispatcher.resume("t")
    last.result()


def staffed(agents, concurrency=1, url=None):
    dispatcher = Dispatcher(url)
    for number in range(agents):
        dispatcher.worker("t", no_op, agent=f"agent-{number}", concurrency=concurrency)
    return dispatcher


class FourAgents:
    """Four equally fast agents, of which `flaky` fails 80% of its tasks while `ill`. It notes who ran each attempt."""

    NAMES = ("flaky", "a", "b", "c")

    def __init__(self, seconds):
        self.ill, self.failures, self.attempts = True, 0, []
        self._seconds, self._dice = seconds, random.Random(1)

    def attempt(self, agent):
        if self._seconds:
            time.sleep(self._seconds)
        self.attempts.append(agent)
        if agent == "flaky" and self.ill and self._dice.random() < 0.8:
            self.failures += 1
            raise RuntimeError("flaky")


class NoOpTasks(Benchmark):
    params: ClassVar = [4, 1000]
    param_names: ClassVar = ["agents"]

    def setup(self, agents):
        self.dispatcher = staffed(agents)

    def teardown(self, agents):
        self.dispatcher.close()

    def time_submit(self, agents):
        one_by_one(self.dispatcher, 10_000)

    def time_submit_many(self, agents):
        all_at_once(self.dispatcher, 10_000)

    def time_round_trips(self, agents):
        for _ in range(200):
            self.dispatcher.submit("t").result()

    def peakmem_300_000_tasks(self, agents):
        for _ in range(30):
            all_at_once(self.dispatcher, 10_000)
