import pytest

from hermes_synapse import InputError
from hermes_synapse.dispatch import ResultTimeout
from tests.support.tasks import PATIENCE, Held, broken, echo, results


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


def test_one_name_cannot_join_a_type_twice(d):
    d.worker("t", echo, agent="a")
    d.worker("u", echo, agent="a")
    with pytest.raises(InputError, match="already works on 't'"):
        d.worker("t", echo, agent="a")
