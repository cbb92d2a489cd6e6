import asyncio
import sys
import threading
import time
from itertools import pairwise

import pytest

from hermes_synapse import PermanentError, Router
from hermes_synapse.dispatch import TaskCancelled, TaskFailed
from tests.support.tasks import PATIENCE, Held, Overlap, broken, echo, eventually, fake_token, results


def test_retries_back_off_and_end_in_a_dead_letter_that_can_be_requeued(d):
    starts = []
    worker = d.worker("t", lambda task: starts.append((time.monotonic(), task.token)) or broken(task))
    handle = d.submit("t", 5, retries=2, backoff=0.05)
    with pytest.raises(TaskFailed, match="after 3 attempts: RuntimeError: attempt 3 broke"):
        handle.result(PATIENCE)
    first, second = (later - earlier for (earlier, _), (later, _) in pairwise(starts))
    assert first >= 0.045
    assert second >= 0.095
    assert [info.id for info in d.tasks(status="failed")] == [handle.id]

    worker.close()
    d.worker("t", lambda task: [task.payload, task.attempt, task.token > starts[-1][1]])
    assert d.requeue(handle.id)
    assert handle.result(PATIENCE) == [5, 1, True]
    assert not d.requeue(handle.id)


def test_a_permanent_error_skips_the_retries(d):
    def refuse(task):
        raise PermanentError("no such pull request")

    d.worker("t", refuse)
    with pytest.raises(TaskFailed, match="after 1 attempt: no such pull request"):
        d.submit("t", retries=5).result(PATIENCE)


@pytest.mark.parametrize(("make", "cause"), [(object, "not JSON"), (lambda: "x" * 9_000_000, "limit of")])
def test_an_unfit_result_fails_once(d, make, cause):
    d.worker("t", lambda task: make())
    with pytest.raises(TaskFailed, match=f"after 1 attempt: the result .*{cause}"):
        d.submit("t", retries=5).result(PATIENCE)


def test_a_worker_that_exits_fails_only_its_task(d):
    async def leave(task):
        return sys.exit(3) if task.payload else "fine"

    d.worker("sync", lambda task: sys.exit(3) if task.payload else "fine")
    d.worker("async", leave)
    for type in ("sync", "async"):
        with pytest.raises(TaskFailed, match="SystemExit"):
            d.submit(type, True, retries=0).result(PATIENCE)
        assert d.submit(type, False).result(PATIENCE) == "fine"


def test_concurrency_is_reached_and_not_passed(d):
    barrier, overlap = threading.Barrier(3), Overlap()
    d.worker("t", lambda task: (barrier.wait(PATIENCE), overlap(task))[1], concurrency=3)
    results(d.submit_many("t", range(12)))
    assert 1 < overlap.most <= 3


def test_no_task_waits_behind_a_slow_one_that_followed_quick_ones(d):
    barrier = threading.Barrier(4)
    handles = d.submit_many("t", [False] * 1500 + [True] * 4 + [False] * 100, retries=0)
    d.worker("t", lambda task: barrier.wait(PATIENCE) if task.payload else None, concurrency=4)
    assert sorted(filter(lambda value: value is not None, results(handles))) == [0, 1, 2, 3]
    assert {info.attempts for info in d.tasks()} == {1}


def test_async_workers_share_one_loop_and_handles_can_be_awaited(d):
    arrived = []

    async def meet(task):
        arrived.append(asyncio.get_running_loop())
        while len(arrived) < 50:
            await asyncio.sleep(0.01)
        return task.payload

    async def main():
        return await asyncio.wait_for(asyncio.gather(*d.submit_many("t", range(50))), PATIENCE)

    d.worker("t", meet, concurrency=50)
    assert asyncio.run(main()) == list(range(50))
    assert len(set(arrived)) == 1


def test_a_plain_function_may_return_a_coroutine(d):
    d.worker("t", lambda task: asyncio.sleep(0, task.payload))
    assert d.submit("t", 4).result(PATIENCE) == 4


def test_a_timeout_cancels_the_attempt_and_its_late_result_is_ignored(d):
    tasks, stuck = [], threading.Event()

    def hang_once(task):
        tasks.append(task)
        if task.attempt == 1:
            stuck.wait(PATIENCE)
        return task.attempt

    d.worker("t", hang_once)
    handle = d.submit("t", timeout=0.3, retries=20, backoff=0)
    result = handle.result(PATIENCE)
    stuck.set()
    assert d.submit("t", timeout=0.3, retries=20).result(PATIENCE)
    assert tasks[0].cancelled
    assert d.result(handle.id) == result > 1


def test_a_timeout_interrupts_an_async_worker(d):
    interrupted = []

    async def hang(task):
        try:
            await asyncio.sleep(PATIENCE)
        finally:
            interrupted.append(task.attempt)

    d.worker("t", hang)
    with pytest.raises(TaskFailed, match=r"after 2 attempts: timed out after 0\.2 s"):
        d.submit("t", timeout=0.2, retries=1).result(PATIENCE)
    eventually(lambda: interrupted == [1, 2])


def test_a_cancelled_task_never_starts(d):
    seen = []
    cancelled, kept = d.submit_many("t", ["no", "yes"])
    assert cancelled.cancel()
    d.worker("t", lambda task: seen.append(task.payload))
    kept.result(PATIENCE)
    with pytest.raises(TaskCancelled):
        cancelled.result(PATIENCE)
    assert seen == ["yes"]
    assert not cancelled.cancel()
    assert not kept.cancel()


def test_cancelling_a_running_task_tells_its_worker(d):
    woken = []
    d.worker("t", lambda task: woken.append(task.sleep(PATIENCE)) if task.payload else "next")
    handle = d.submit("t", True)
    eventually(lambda: handle.info().status == "running")
    assert d.cancel(handle.id)
    assert d.submit("t", False).result(PATIENCE) == "next"
    assert woken in ([True], [])  # It may be cancelled between the claim and the call.
    assert handle.info().status == "cancelled"


def test_progress_is_visible_and_redacted(d):
    held = Held()
    d.worker("t", lambda task: (task.progress(0.25, f"using {fake_token()}"), held(task)))
    handle = d.submit("t")
    held.started()
    info = handle.info()
    assert (info.status, info.progress) == ("running", 0.25)
    assert info.note.startswith("using [REDACTED:")


def test_a_follow_up_is_submitted_once_however_often_its_parent_is_tried(d):
    def parent(task):
        ids = [task.follow_up("child", task.attempt).id, task.follow_up("child", "named", key="k").id]
        return broken(task) if task.attempt < 3 else ids

    d.worker("parent", parent)
    d.worker("child", echo)
    handle = d.submit("parent", backoff=0, batch="b", peer="telegram:7")
    assert [d.result(id, PATIENCE) for id in handle.result(PATIENCE)] == [1, "named"]
    assert [(info.parent, info.batch, info.peer) for info in d.tasks(type="child")] == [
        (handle.id, "b", "telegram:7")
    ] * 2


def test_a_follow_up_does_not_wait_for_room(connect):
    d = connect(capacity=1)
    d.worker("t", lambda task: task.follow_up("u").id)
    assert d.info(d.submit("t").result(PATIENCE)).status == "waiting"


def test_each_attempt_is_reported_on_the_router_and_logged_without_secrets(connect, caplog):
    caplog.set_level("INFO", "hermes_synapse.dispatch")
    secret, router = fake_token(), Router()
    box = router.mailbox("dispatch:*")

    def work(task):
        task.progress(note="fetch")
        task.progress(note="review")
        if task.attempt == 1:
            raise RuntimeError(f"{'x ' * 240}{secret} {'y ' * 4000}")
        return {"found": secret}

    d = connect(router=router)
    d.worker("t", work, agent="a1")
    assert d.submit("t", [secret], goal=f"use {secret}").result(PATIENCE) == {"found": secret}
    reports = sorted((box.get(timeout=PATIENCE) for _ in range(2)), key=lambda message: message.payload["attempt"])
    assert [message.topic for message in reports] == ["dispatch:retry", "dispatch:done"]
    assert [step["name"] for step in reports[1].payload["steps"]] == ["fetch", "review"]
    assert reports[0].payload["error"].startswith("RuntimeError: x x")
    assert 'agent="a1"' in caplog.text
    assert secret[:10] not in repr([message.payload for message in reports]) + caplog.text


def test_a_lapsed_lease_is_an_attempt_and_fences_out_its_holder(d):
    handle = d.submit("t", retries=1)
    stale = eventually(lambda: d.claim("t", agent="slow", lease=0.2))
    fresh = eventually(lambda: d.claim("t", agent="quick"))
    assert (fresh.id, fresh.attempt) == (handle.id, 2)
    assert not d.finish(stale.id, stale.token, "stale")
    assert not d.fail(stale.id, stale.token, "stale")
    assert d.finish(fresh.id, fresh.token, "fresh")
    assert not d.finish(fresh.id, fresh.token, "again")
    assert handle.result(PATIENCE) == "fresh"


def test_a_task_that_loses_every_worker_becomes_a_dead_letter(d):
    handle = d.submit("t", retries=0)
    eventually(lambda: d.claim("t", agent="doomed", lease=0.1))
    with pytest.raises(TaskFailed, match="lease lapsed"):
        handle.result(PATIENCE)


def test_an_agent_that_comes_for_its_task_can_fail_it(d):
    handle = d.submit("t", retries=3)
    task = eventually(lambda: d.claim("t", agent="model"))
    assert d.claim("t", agent="other") is None
    assert d.fail(task.id, task.token, "cannot be done", permanent=True)
    with pytest.raises(TaskFailed, match="cannot be done"):
        handle.result(PATIENCE)


def test_closing_waits_for_the_running_task(d):
    finished = []
    held = Held()
    d.worker("t", lambda task: (held(task), finished.append(task.cancelled)))
    d.submit("t")
    held.started()
    threading.Timer(0.1, held.let_go.set).start()
    d.close()
    assert finished == [False]
