import time
from datetime import datetime, timedelta, timezone

import pytest

from hermes_synapse import RetryAfter
from hermes_synapse.dispatch import ResultTimeout, TaskFailed
from tests.support.tasks import PATIENCE, Held, Overlap, echo, eventually, results


def test_a_paused_type_waits_while_others_go_on(d):
    d.pause("t")
    d.worker("t", echo)
    d.worker("u", echo)
    handle = d.submit("t", 1)
    assert d.submit("u", 2).result(PATIENCE) == 2
    with pytest.raises(ResultTimeout, match="paused"):
        handle.result(0.1)
    assert d.status()["t"].paused
    d.resume("t")
    assert handle.result(PATIENCE) == 1


def test_retry_after_pauses_every_worker_without_using_an_attempt(d):
    calls = []

    def limited(task):
        calls.append(task.payload)
        if len(calls) == 1:
            raise RetryAfter(3600)
        return task.attempt

    d.worker("t", limited, agent="a")
    first = d.submit("t", "first", retries=0)
    eventually(lambda: d.status()["t"].resumes_in)
    d.worker("t", limited, agent="b")
    with pytest.raises(ResultTimeout, match="paused"):
        d.submit("t", "second").result(0.2)
    assert calls == ["first"]
    assert [agent.failed for agent in d.status()["t"].agents] == [0, 0]
    d.resume("t")
    assert first.result(PATIENCE) == 1


def test_retry_after_ends_by_itself(d):
    starts = []

    def limited(task):
        starts.append(time.monotonic())
        if len(starts) == 1:
            raise RetryAfter("0.2")

    d.worker("t", limited)
    d.submit("t", retries=0).result(PATIENCE)
    assert starts[1] - starts[0] >= 0.19


def test_the_rate_holds_over_all_agents(d):
    d.limit("t", rate=50, burst=2)
    began = time.monotonic()
    for _ in range(3):
        d.worker("t", lambda task: time.monotonic(), concurrency=2)
    starts = sorted(results(d.submit_many("t", range(17))))
    assert all(start - began >= (number - 1) / 50 - 0.02 for number, start in enumerate(starts))
    assert d.status()["t"].rate == 50


def test_the_in_flight_limit_holds_over_all_agents(d):
    overlap = Overlap()
    d.limit("t", in_flight=2)
    for _ in range(3):
        d.worker("t", overlap, concurrency=2)
    results(d.submit_many("t", range(12)))
    assert overlap.most <= 2


def test_lifting_a_limit_lets_the_rest_start(d):
    held = Held()
    d.limit("t", in_flight=1)
    d.worker("t", held, concurrency=3)
    d.submit_many("t", range(3))
    held.started()
    assert d.status()["t"].running == 1
    d.limit("t")
    held.started(3)


def test_a_task_waits_for_its_time_without_holding_up_others(d):
    d.worker("t", lambda task: time.time())
    far = d.submit("t", not_before=datetime.now(timezone.utc) + timedelta(days=1), priority="high")
    due = time.time() + 0.3
    soon, now = d.submit("t", not_before=due), d.submit("t")
    assert now.result(PATIENCE)
    assert soon.result(PATIENCE) >= due - 0.02
    with pytest.raises(ResultTimeout, match="is due in"):
        far.result(0)


@pytest.mark.parametrize("with_worker", [True, False])
def test_an_expired_task_fails_without_running(d, with_worker):
    calls = []
    handle = d.submit("t", expires=time.time() + 0.05)
    if with_worker:
        time.sleep(0.1)
        d.worker("t", calls.append)
    with pytest.raises(TaskFailed, match="expired"):
        handle.result(PATIENCE)
    assert calls == []


def test_a_higher_rate_holds_at_once_and_the_same_rate_earns_no_start(d):
    d.limit("t", rate=1 / 3600)
    d.worker("t", echo)
    assert d.submit("t", 1).result(PATIENCE) == 1
    d.limit("t", rate=1 / 3600)
    held = d.submit("t", 2)
    with pytest.raises(ResultTimeout):
        held.result(0.05)
    d.limit("t", rate=1000)
    assert held.result(PATIENCE) == 2
