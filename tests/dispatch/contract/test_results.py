from itertools import islice

import pytest

from hermes_synapse import InputError
from hermes_synapse.dispatch import ResultTimeout, UnknownTask
from tests.support.tasks import PATIENCE, Held, broken, echo, eventually, results


def test_a_batch_streams_once_each_and_resumes_from_a_cursor(d):
    d.submit("t", 1, batch="other")
    handles = d.submit_many("t", range(600), batch="b", retries=0)
    d.worker("t", lambda task: broken(task) if task.payload == 7 else task.payload, concurrency=3)
    first = list(islice(d.results("b", timeout=PATIENCE), 250))
    rest = list(d.results("b", cursor=first[-1].cursor, timeout=PATIENCE))
    assert sorted(info.id for info in first + rest) == sorted(handle.id for handle in handles)
    assert [info.payload for info in first + rest if info.status == "failed"] == [7]
    assert list(d.results("b", cursor=rest[-1].cursor)) == list(d.results("unknown")) == []


def test_a_stream_gives_what_has_ended_and_waits_for_the_rest(d):
    slow, quick = d.submit("slow", batch="b"), d.submit("quick", batch="b")
    d.worker("quick", echo)
    seen = next(d.results("b", timeout=PATIENCE))
    assert seen.id == quick.id
    with pytest.raises(ResultTimeout, match=f"cursor {seen.cursor}"):
        list(d.results("b", cursor=seen.cursor, timeout=0.05))
    slow.cancel()
    assert [info.status for info in d.results("b", cursor=seen.cursor, timeout=PATIENCE)] == ["cancelled"]


def test_a_requeued_task_comes_again_at_the_end_of_the_stream(d):
    handle = d.submit("t", 1, batch="b")
    handle.cancel()
    [cancelled] = d.results("b", timeout=PATIENCE)
    d.requeue(handle.id)
    d.worker("t", echo)
    assert [info.result for info in d.results("b", cursor=cancelled.cursor, timeout=PATIENCE)] == [1]
    assert [info.status for info in d.results("b", timeout=PATIENCE)] == ["done"]


def test_as_completed_follows_the_order_of_ending(d):
    held = Held()
    d.worker("slow", held)
    d.worker("quick", echo)
    outcomes = d.as_completed([d.submit("slow", "slow"), d.submit("quick", "quick")], timeout=PATIENCE)
    assert next(outcomes).result == "quick"
    held.let_go.set()
    assert [info.result for info in outcomes] == ["slow"]


def test_as_completed_submits_only_so_far_ahead(connect):
    d = connect(capacity=5, on_full="error")
    d.worker("t", echo)
    outcomes = d.as_completed((d.submit("t", number) for number in range(60)), ahead=5, timeout=PATIENCE)
    assert sorted(info.result for info in outcomes) == list(range(60))


def test_an_id_outlives_its_erased_content(connect):
    d, runs = connect(retention=0.3), []
    d.worker("t", lambda task: runs.append(task.id) or "the answer")
    d.submit("t", "private", goal="private", id="one")
    waiting = d.submit("unserved", "kept")
    info = eventually(lambda: (info := d.info("one")).erased and info)
    assert (info.status, info.goal, info.payload, info.result) == ("done", "", None, None)
    with pytest.raises(UnknownTask, match="erased"):
        d.submit("t", "private", goal="private", id="one").result(PATIENCE)
    with pytest.raises(InputError, match="already belongs"):
        d.submit("t", "other", id="one")
    assert runs == ["one"]
    assert waiting.info().payload == "kept"


def test_an_id_is_forgotten_in_the_end(connect):
    d = connect(retention=0.1, id_retention=0.3)
    d.submit("t", 1, id="one").cancel()
    eventually(lambda: not list(d.tasks()))
    assert d.submit("t", 2, id="one").info().status == "waiting"


def test_status_and_listing_account_for_every_task(d):
    held = Held()
    worker = d.worker(
        "t", lambda task: {"done": echo, "failed": broken, "running": held}[task.payload](task), agent="a"
    )
    results([d.submit("t", "done")])
    failed = d.submit("t", "failed", retries=0, batch="b")
    eventually(failed.done)
    d.submit("t", "running")
    held.started()
    d.submit_many("t", ["waiting"] * 2)
    d.submit("t", "cancelled").cancel()

    status = d.status()["t"]
    assert (status.waiting, status.running, status.done, status.failed, status.cancelled) == (2, 1, 1, 1, 1)
    assert 0 <= status.oldest_age < PATIENCE
    assert [(a.name, a.running, a.succeeded, a.failed) for a in status.agents] == [("a", 1, 1, 1)]
    assert [info.status for info in d.tasks(type="t")] == [info.payload for info in d.tasks()]
    assert [info.id for info in d.tasks(batch="b")] == [info.id for info in d.tasks(status="failed")] == [failed.id]
    assert list(d.tasks(type="u")) == []
    worker.close()
    assert d.status()["t"].agents == []
