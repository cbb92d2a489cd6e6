import logging
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from hermes_synapse import InputError, LimitError, SynapseError
from hermes_synapse.dispatch import QueueFull, ResultTimeout, UnknownTask
from tests.support.tasks import PATIENCE, Held, broken, echo, eventually, fake_token, results


def test_a_task_reaches_its_worker_and_the_result_comes_back(d):
    d.worker("review", lambda t: [t.id, t.type, t.goal, t.payload, t.context, t.attempt, t.peer, t.agent], agent="a1")
    handle = d.submit("review", {"pr": 7}, goal="看看 ç", context="given", peer="Telegram:1001")
    expected = [handle.id, "review", "看看 ç", {"pr": 7}, "given", 1, "telegram:1001", "a1"]
    assert handle.result(PATIENCE) == d.result(handle.id, PATIENCE) == expected
    assert (handle.info().status, handle.info().attempts, handle.done()) == ("done", 1, True)


def test_every_task_runs_exactly_once_among_many_agents_and_submitters(d):
    seen = []
    for number in range(4):
        d.worker("t", lambda task: seen.append(task.payload) or task.payload, agent=f"a{number}", concurrency=2)
    parts = [range(start, start + 700) for start in range(0, 2800, 700)]
    with ThreadPoolExecutor(4) as pool:
        handles = [handle for part in pool.map(lambda part: d.submit_many("t", part), parts) for handle in part]
    assert results(handles) == sorted(seen) == list(range(2800))


@pytest.mark.parametrize("name", ["代码审查", "a.b *.> c", "x:*:**", "'; DROP TABLE tasks; --", "../é/%2F", "n" * 1024])
def test_any_text_can_be_a_type_an_id_a_batch_or_an_agent(d, name):
    d.worker(name, lambda task: [task.type, task.id, task.agent], agent=name)
    assert d.submit(name, id=name, batch=name, agent=name).result(PATIENCE) == [name] * 3
    assert [info.id for info in d.results(name, timeout=PATIENCE)] == [name]
    assert list(d.status()) == [name]


def test_types_that_look_alike_are_kept_apart(d):
    names = ["a.b", "a_b", "A.b", "a.*", "a", "a b"]
    for name in names:
        d.worker(name, lambda task, name=name: name)
    assert results([d.submit(name) for name in names]) == names


def test_odd_text_survives_in_every_field(d):
    odd = 'nul\0 lone\ud800 ,"payload": ,"result":1} \\ \u2028'
    d.worker("t", lambda task: [task.goal, task.context, task.payload])
    assert d.submit("t", {odd: odd}, goal=odd, context=odd).result(PATIENCE) == [odd, odd, {odd: odd}]


def test_a_payload_is_a_copy(d):
    def mutate(task):
        task.payload.append(task.attempt)
        return broken(task) if task.attempt == 1 else task.payload

    payload = ["mine"]
    handle = d.submit("t", payload, backoff=0)
    payload.append("later")
    d.worker("t", mutate)
    assert handle.result(PATIENCE) == ["mine", 2]


@pytest.mark.parametrize("payload", [b"x", {1: 2}, float("nan"), {"a": {1}}, object()])
def test_a_payload_that_is_not_json_stops_the_whole_call(d, payload):
    with pytest.raises(InputError, match="not JSON"):
        d.submit_many("t", [1, payload])
    assert list(d.tasks()) == []


def test_the_size_limit_is_named(d):
    with pytest.raises(LimitError, match=r"limit of [\d,]+ bytes"):
        d.submit("t", "x" * (8 * 1024 * 1024))
    d.worker("t", echo)
    assert d.submit("t", "x" * 200_000).result(PATIENCE) == "x" * 200_000


def test_submitting_an_id_again_gives_the_same_task(d):
    runs = []
    first = d.submit("t", {"a": 1, "b": 2}, id="one")
    again = d.submit("t", {"b": 2, "a": 1}, id="one", retries=5)
    d.worker("t", lambda task: runs.append(task.id) or len(runs))
    assert results([first, again]) == [1, 1]
    assert results(d.submit_many("t", [{"a": 1, "b": 2}, 5, 5], ids=["one", "two", "two"])) == [1, 2, 2]


@pytest.mark.parametrize("other", [{"payload": 2}, {"goal": "new"}, {"type": "u"}, {"peer": "telegram:1"}])
def test_one_id_with_two_contents_is_an_error(d, other):
    d.submit("t", 1, id="one")
    with pytest.raises(InputError, match="'one' already belongs"):
        d.submit(**{"type": "t", "payload": 1, "id": "one", **other})
    assert [(info.type, info.payload) for info in d.tasks()] == [("t", 1)]


def test_the_briefer_runs_once_at_submit(connect):
    briefed = []
    d = connect(briefer=lambda task: briefed.append(task.id) or f"about {task.goal}")
    handle = d.submit("t", goal="deploys", context="given", id="one", backoff=0)
    d.submit("t", goal="deploys", id="one")
    d.worker("t", lambda task: broken(task) if task.attempt == 1 else task.context)
    assert handle.result(PATIENCE) == "given\n\nabout deploys"
    assert briefed == ["one"]


def test_the_work_is_delivered_unchanged_and_the_context_redacted(connect):
    secret = fake_token()
    d = connect(briefer=lambda task: f"brief {secret}")
    d.worker("t", lambda task: [task.goal, task.payload, task.context])
    goal, payload, context = d.submit("t", secret, goal=secret, context=secret).result(PATIENCE)
    assert goal == payload == secret
    assert secret not in context
    assert context.count("[REDACTED:") == 2


def test_priority_comes_first_and_then_the_order_of_submitting(d):
    order = []
    priorities = ["low", "normal", "high"] * 3
    handles = [d.submit("t", [priority, n], priority=priority) for n, priority in enumerate(priorities)]
    d.worker("t", lambda task: order.append(task.payload[1]))
    results(handles)
    assert order == [2, 5, 8, 1, 4, 7, 0, 3, 6]


def test_a_task_with_no_worker_waits_and_says_so(d, caplog):
    handle = d.submit("lonely", 1)
    with pytest.raises(ResultTimeout, match="no worker for its type 'lonely'") as caught:
        handle.result(0.05)
    assert isinstance(caught.value, TimeoutError)
    eventually(lambda: any(r.levelno == logging.WARNING and "no_worker" in r.message for r in caplog.records))
    d.worker("lonely", echo)
    assert handle.result(PATIENCE) == 1


def test_a_full_queue_refuses_and_evicts_nothing(connect):
    d = connect(capacity=3, on_full="error")
    handles = d.submit_many("t", range(3), ids=["a", "b", "c"])
    with pytest.raises(QueueFull, match="capacity of 3"):
        d.submit("t", 3)
    assert d.submit("t", 0, id="a").id == "a"
    d.worker("t", echo)
    assert results(handles) == [0, 1, 2]
    assert d.submit("t", 3).result(PATIENCE) == 3


def test_a_full_queue_makes_a_submit_wait(connect):
    d, held, handles = connect(capacity=2), Held(), []
    d.worker("t", held)
    submitter = threading.Thread(target=lambda: handles.extend(d.submit_many("t", range(7))))
    submitter.start()
    held.started()
    submitter.join(0.2)
    assert len(list(d.tasks())) == 2
    held.let_go.set()
    submitter.join(PATIENCE)
    assert results(handles) == list(range(7))


def test_an_unknown_id_is_an_error(d):
    for call in (d.result, d.info, d.cancel, d.requeue):
        with pytest.raises(UnknownTask, match="no task 'nope'"):
            call("nope")


def test_a_closed_dispatcher_refuses_work(d):
    d.close()
    for call in (lambda: d.submit("t"), lambda: d.worker("t", echo), d.status):
        with pytest.raises(SynapseError, match="closed"):
            call()
