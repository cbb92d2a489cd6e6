"""Several Dispatchers, and several processes, on one queue."""

import subprocess
import sys
import time
from contextlib import suppress

import pytest

from hermes_synapse import RetryAfter
from hermes_synapse.dispatch import ResultTimeout, TaskFailed
from tests.support.tasks import PATIENCE, Held, Overlap, broken, echo, eventually, results

pytestmark = pytest.mark.usefixtures("shared_url")

DIES_ON_ITS_TASK = """
import os, sys, time
from hermes_synapse import Dispatcher
Dispatcher(sys.argv[1], lease=1).worker("t", lambda task: os._exit(9) if task.payload == "poison" else task.payload)
time.sleep(60)
"""


def run_until_it_dies(url):
    assert subprocess.run([sys.executable, "-c", DIES_ON_ITS_TASK, url], timeout=120).returncode == 9


def test_tasks_and_results_outlive_their_dispatchers(connect):
    with connect() as submitter:
        id = submitter.submit("t", 1, context="travels").id
    with connect() as worker:
        worker.worker("t", lambda task: task.context)
        worker.result(id, PATIENCE)
    assert connect().result(id, 0) == "travels"


def test_dispatchers_share_the_work_and_run_each_task_once(connect):
    seen = []
    for _ in range(3):
        connect().worker("t", lambda task: seen.append(task.payload) or task.payload, concurrency=2)
    assert results(connect().submit_many("t", range(1500))) == sorted(seen) == list(range(1500))


def test_heartbeats_keep_a_long_task(connect):
    connect(lease=2).worker("t", lambda task: task.sleep(3) or task.attempt, concurrency=2)
    assert connect(lease=2).submit("t").result(PATIENCE) == 1


def test_a_dead_workers_task_is_delivered_again(connect, url):
    d = connect(lease=1)
    handle = d.submit("t", "poison")
    run_until_it_dies(url)
    d.worker("t", lambda task: task.attempt)
    assert handle.result(PATIENCE) == 2


@pytest.mark.parametrize("retries", [0, 1])
def test_a_task_that_kills_its_workers_dies_alone(connect, url, retries):
    d = connect(lease=1)
    handles = d.submit_many("t", [*range(300), "poison", *range(20)], retries=retries)
    poison = handles.pop(300)
    while not poison.done():
        run_until_it_dies(url)
        with suppress(ResultTimeout, TaskFailed):
            while poison.info().status == "running":
                poison.result(1.5)
    with pytest.raises(TaskFailed, match="lease lapsed"):
        poison.result()
    assert poison.info().attempts == retries + 1
    d.worker("t", echo)
    assert results(handles) == [*range(300), *range(20)]


def test_a_cancel_reaches_another_dispatchers_worker(connect):
    held, d = Held(), connect()
    connect(lease=4).worker("t", held)
    handle = d.submit("t")
    task = held.started()
    assert handle.cancel()
    eventually(lambda: task.cancelled)


def test_an_interrupted_task_goes_back_without_using_an_attempt(connect):
    held, leaving, d = Held(), connect(), connect()
    leaving.worker("t", held)
    handle = d.submit("t", retries=0)
    task = held.started()
    leaving.close(0)
    d.worker("t", lambda task: task.attempt)
    assert task.cancelled
    assert handle.result(PATIENCE) == 1


def test_limits_hold_across_dispatchers(connect):
    overlap, d = Overlap(), connect()
    d.limit("few", in_flight=2)
    d.limit("slow", rate=40)
    for _ in range(3):
        worker = connect()
        worker.worker("few", overlap, concurrency=2)
        worker.worker("slow", lambda task: time.monotonic(), concurrency=2)
    began = time.monotonic()
    few, slow = d.submit_many("few", range(15)), d.submit_many("slow", range(15))
    results(few)
    assert overlap.most <= 2
    assert max(results(slow)) - began >= 14 / 40 - 0.05


def test_retry_after_pauses_other_dispatchers(connect):
    def limited(task):
        raise RetryAfter(3600)

    d = connect()
    with connect() as first:
        first.worker("t", limited)
        handle = d.submit("t", 1)
        eventually(lambda: d.status()["t"].resumes_in)
    connect().worker("t", echo)
    with pytest.raises(ResultTimeout, match="paused"):
        handle.result(0.2)
    d.resume("t")
    assert handle.result(PATIENCE) == 1


def test_agents_are_seen_and_gathered_across_dispatchers(connect):
    d, other = connect(), connect()
    d.worker("t", lambda task: task.agent, agent="here")
    other.worker("t", lambda task: task.agent, agent="there")
    eventually(lambda: len(d.status()["t"].agents) == 2)
    assert {name: info.result for name, info in d.gather("t", wait=PATIENCE).items()} == {
        "here": "here",
        "there": "there",
    }
    other.close()
    eventually(lambda: [agent.name for agent in d.status()["t"].agents] == ["here"])


@pytest.mark.usefixtures("patient_retries")
def test_a_retry_prefers_an_agent_of_another_dispatcher(connect):
    first, second = connect(), connect()
    for d, name in ((first, "a"), (second, "b")):
        d.worker("t", lambda task: tried.append(task.agent) or (broken(task) if task.attempt == 1 else 0), agent=name)
    eventually(lambda: all(len(d.status()["t"].agents) == 2 for d in (first, second)))
    moved = 0
    for _ in range(10):
        tried = []
        first.submit("t", backoff=0).result(PATIENCE)
        moved += tried[0] != tried[1]
    assert moved >= 8


def test_a_weak_agent_claims_less_than_one_of_another_dispatcher(connect):
    def work(task):
        ran.append(task.agent)
        time.sleep(0.005)
        return broken(task) if task.agent == "weak" else None

    ran, d = [], connect()
    for name in ("weak", "strong"):
        connect().worker("t", work, agent=name)
    eventually(lambda: "t" in d.status() and len(d.status()["t"].agents) == 2)
    results(d.submit_many("t", range(150), retries=20, backoff=0))
    assert ran.count("weak") < 150 / 2
