import threading
import time

import pytest

from hermes_synapse import InputError
from hermes_synapse.dispatch import ResultTimeout
from tests.support.tasks import PATIENCE, Held, broken, echo, eventually, results


@pytest.mark.usefixtures("patient_retries")
def test_a_retry_prefers_another_agent(d):
    def fail_once(task):
        tried.setdefault(task.id, []).append(task.agent)
        return broken(task) if task.attempt == 1 else None

    tried = {}
    for name in "abc":
        d.worker("t", fail_once, agent=name, concurrency=2)
    for _ in range(15):
        d.submit("t", backoff=0).result(PATIENCE)
    assert all(first != second for first, second in tried.values())


def test_a_retry_goes_to_the_same_agent_when_the_others_stay_busy(d):
    held = Held()
    d.worker("t", held, agent="busy")
    d.submit("t")
    held.started()
    d.worker("t", lambda task: broken(task) if task.attempt == 1 else task.agent, agent="free")
    assert d.submit("t", backoff=0).result(PATIENCE) == "free"


def test_a_task_for_one_agent_waits_for_that_agent(d):
    d.worker("t", lambda task: task.agent, agent="a")
    handle = d.submit("t", agent="b")
    assert d.submit("t").result(PATIENCE) == "a"
    with pytest.raises(ResultTimeout, match="no worker named 'b'"):
        handle.result(0.05)
    d.worker("t", lambda task: task.agent, agent="b")
    assert results([handle, *d.submit_many("t", range(5), agent="b")]) == ["b"] * 6


def test_gather_asks_every_agent(d):
    assert d.gather("t") == {}
    d.worker("t", lambda task: task.payload + 1, agent="adds")
    d.worker("t", lambda task: task.payload * 2, agent="doubles")
    d.worker("t", broken, agent="breaks")
    answers = d.gather("t", 10, retries=1, backoff=0, wait=PATIENCE)
    assert {name: (info.status, info.result, info.attempts) for name, info in answers.items()} == {
        "adds": ("done", 11, 1),
        "doubles": ("done", 20, 1),
        "breaks": ("failed", None, 2),
    }


def test_gather_cancels_what_is_late(d):
    d.worker("t", Held(), agent="slow")
    assert d.gather("t", wait=0.1)["slow"].status == "cancelled"


def test_gather_does_not_wait_for_an_agent_that_has_left(d):
    d.pause("t")
    worker = d.worker("t", echo, agent="leaves")
    threading.Thread(target=lambda: eventually(lambda: list(d.tasks())) and worker.close()).start()
    assert d.gather("t")["leaves"].status == "cancelled"


def test_a_failing_agent_gets_less_work_and_earns_it_back(d):
    def work(task):
        ran.append(task.agent)
        time.sleep(0.001)
        return broken(task) if task.agent == "flaky" and ill else None

    ran, ill = [], True
    for name in ("flaky", "a", "b", "c"):
        d.worker("t", work, agent=name)
    results(d.submit_many("t", range(400), retries=20, backoff=0))
    assert 0 < ran.count("flaky") < 400 / 3 / 2  # Round robin would give it a third as many as the others do in all.
    weights = {agent.name: agent.weight for agent in d.status()["t"].agents}
    assert weights["flaky"] == min(weights.values()) < 0.5

    ill = False
    results(d.submit_many("t", range(700)))
    ran.clear()
    results(d.submit_many("t", range(400)))
    assert ran.count("flaky") > 400 / 4 / 2


def test_an_agent_that_is_alone_keeps_working_however_often_it_fails(d):
    d.worker("t", lambda task: broken(task) if task.attempt < 30 else "at last")
    assert d.submit("t", retries=50, backoff=0).result(PATIENCE) == "at last"


def test_one_name_cannot_join_a_type_twice(d):
    d.worker("t", echo, agent="a")
    d.worker("u", echo, agent="a")
    with pytest.raises(InputError, match="already works on 't'"):
        d.worker("t", echo, agent="a")
