"""What holds for a Dispatcher in memory, beyond the contract."""

import gc
import os
import signal
import subprocess
import sys
import threading
import time
import weakref

import pytest

from hermes_synapse import Dispatcher, InputError, LimitError
from hermes_synapse.dispatch import TaskCancelled, UnknownTask
from tests.support.tasks import PATIENCE, Held, broken, echo, eventually, results

pytestmark = pytest.mark.native


def our_threads():
    return {thread for thread in threading.enumerate() if thread.name.startswith("synapse-")}


def test_leaving_the_block_finishes_what_can_run_and_cancels_the_rest(caplog):
    seen = []
    with Dispatcher() as d:
        d.worker("t", lambda task: task.follow_up("u", task.payload).id)
        d.worker("u", lambda task: seen.append(task.payload))
        d.submit_many("t", range(50))
        unserved, later = d.submit("unserved"), d.submit("t", not_before=time.time() + 3600)
    assert sorted(seen) == list(range(50))
    for handle in (unserved, later):
        with pytest.raises(TaskCancelled):
            handle.result()
    assert "cancelled_at_close tasks=2" in caplog.text


def test_an_exception_in_the_block_cancels_what_runs():
    held = Held()
    with pytest.raises(KeyError), Dispatcher() as d:
        d.worker("t", held)
        d.submit("t")
        task = held.started()
        raise KeyError
    assert task.cancelled


def test_a_closed_dispatcher_leaves_no_thread_and_no_reference():
    async def work(task):
        return task.payload

    before = our_threads()
    with Dispatcher() as d:
        d.worker("t", work, concurrency=3)
        d.worker("u", echo, concurrency=3)
        results(d.submit_many("t", range(20)) + d.submit_many("u", range(2000)))
    eventually(lambda: our_threads() <= before)
    function = weakref.ref(work)
    del d, work
    gc.collect()
    assert function() is None


def test_a_thousand_idle_agents_share_one_thread():
    before = our_threads()
    with Dispatcher() as d:
        for _ in range(1000):
            d.worker("t", echo)
        assert len(our_threads() - before) <= 3
        assert results(d.submit_many("t", range(3000))) == list(range(3000))


def test_memory_stays_flat():
    def blocks_after(rounds):
        for _ in range(rounds):
            d.submit("never", expires=time.time() + 3600).cancel()
            results(d.submit_many("t", range(1000), batch="b"))
        gc.collect()
        return sys.getallocatedblocks()

    with Dispatcher("memory://?keep=500") as d:
        d.worker("t", echo, concurrency=2)
        before = blocks_after(5)
        assert blocks_after(40) - before < 4000


def test_only_the_latest_tasks_are_kept_but_a_handle_keeps_its_own():
    with Dispatcher("memory://?keep=10") as d:
        d.worker("t", echo)
        handles = d.submit_many("t", range(30), batch="b")
        assert results(handles) == list(range(30))
        eventually(lambda: len(list(d.tasks())) == 10)
        assert d.result(handles[-1].id) == 29
        with pytest.raises(UnknownTask):
            d.result(handles[0].id)
        with pytest.raises(LimitError, match=r"unread results .*keep=N"):
            list(d.results("b"))


def test_a_requeued_task_is_not_dropped_for_its_earlier_end():
    with Dispatcher("memory://?keep=2") as d:
        d.submit("later", 1, id="again").cancel()
        d.requeue("again")
        d.worker("t", echo)
        results(d.submit_many("t", range(10)))
        d.worker("later", echo)
        assert d.result("again", PATIENCE) == 1


def test_work_prefers_the_faster_of_two_free_agents():
    with Dispatcher() as d:
        d.worker("t", lambda task: task.agent, agent="fast", concurrency=2)
        d.worker("t", lambda task: time.sleep(0.1) or task.agent, agent="slow", concurrency=2)
        agents = [d.submit("t").result(PATIENCE) for _ in range(100)]
        assert agents.count("slow") < 40


def test_an_agent_recovers_also_among_instant_tasks():
    with Dispatcher() as d:
        ill = True
        for name in ("flaky", "a", "b", "c"):
            d.worker("t", lambda task: broken(task) if ill and task.agent == "flaky" else task.agent, agent=name)
        results(d.submit_many("t", range(1000), retries=20, backoff=0))
        ill = False
        assert results(d.submit_many("t", range(2000))).count("flaky") > 100


def test_settings_come_from_the_home_unless_given(hermes_home):
    hermes_home.mkdir()
    (hermes_home / "synapse.yaml").write_text("dispatch:\n  capacity: 0\n")
    with pytest.raises(InputError, match="capacity must be"):
        Dispatcher()
    (hermes_home / "synapse.yaml").write_text("dispatch:\n  capacity: 1\n")
    with Dispatcher(capacity=2, on_full="error") as d:
        assert len(d.submit_many("t", range(2))) == 2


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda d: d.submit(""), "not blank"),
        (lambda d: d.submit(["t"]), "must be a string"),
        (lambda d: d.submit("a\nb"), "control characters"),
        (lambda d: d.submit("t", id="é" * 513), "limit of 1,024 bytes"),
        (lambda d: d.submit("t", goal=None), "goal must be a string"),
        (lambda d: d.submit("t", retries=-1), "retries must be"),
        (lambda d: d.submit("t", timeout=float("nan")), "timeout must be"),
        (lambda d: d.submit("t", not_before=2e9, expires=1e9), "later than not_before"),
        (lambda d: d.submit("t", peer="somebody"), "not a peer"),
        (lambda d: d.submit_many("t", {"pr": 7}), "list of payloads"),
        (lambda d: d.submit_many("t", [1, 2], ids=["a"]), "one id and one goal for each"),
        (lambda d: d.submit_many("t", [1, 2], ids=["a", "a"]), "already belongs"),
        (lambda d: d.worker("t", "python worker.py"), "pass Command"),
        (lambda d: d.worker("t", echo, concurrency=0), "concurrency must be"),
        (lambda d: d.limit("t", rate=0), "rate must be"),
        (lambda d: d.tasks(status="dead"), "status must be one of"),
        (lambda d: Dispatcher("tasks.db"), "URL must look like"),
        (lambda d: Dispatcher(on_full="drop"), "on_full must be"),
    ],
)
def test_a_bad_argument_is_named_and_changes_nothing(call, cause):
    with Dispatcher() as d:
        with pytest.raises(InputError, match=cause):
            call(d)
        assert d.status() == {}


def test_a_misspelt_option_is_refused():
    with Dispatcher() as d, pytest.raises(TypeError, match="no option 'retry'"):
        d.submit("t", retry=3)


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
@pytest.mark.parametrize("wait", ["d.submit('t').result()", "d.submit_many('t', range(2))"])
def test_ctrl_c_interrupts_a_wait(wait):
    code = f"""
import os, signal, threading
from hermes_synapse import Dispatcher
signal.signal(signal.SIGINT, signal.default_int_handler)
with Dispatcher(capacity=1) as d:
    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
    {wait}
"""
    assert (
        subprocess.run([sys.executable, "-c", code], capture_output=True, timeout=PATIENCE).returncode == -signal.SIGINT
    )


def test_a_lone_task_costs_one_claim(monkeypatch):
    with Dispatcher(None) as d:
        claims, claim = [], d._node.queue.claim
        monkeypatch.setattr(d._node.queue, "claim", lambda *bid: claims.append(1) or claim(*bid))
        d.worker("t", echo, concurrency=4)
        assert [d.submit("t", number).result(PATIENCE) for number in range(200)] == list(range(200))
        assert 200 <= len(claims) < 300


def test_the_threads_of_one_burst_serve_the_next_and_end_with_the_dispatcher():
    before, together = our_threads(), threading.Barrier(12)
    with Dispatcher(None) as d:
        d.worker("t", lambda task: together.wait(PATIENCE), concurrency=12)
        for _ in range(5):
            assert sorted(results(d.submit_many("t", range(12)))) == list(range(12))
        assert len(our_threads() - before) < 24
    eventually(lambda: our_threads() <= before)


def test_after_a_bundle_proves_slow_its_tasks_are_claimed_alone():
    held = Held()
    with Dispatcher(None) as d:
        d.worker("t", lambda task: task.payload and held(task), concurrency=40)
        results(d.submit_many("t", [0] * 3000))
        d.submit_many("t", [1] * 40)
        held.started(40)
        held.let_go.set()
    assert sum(task.token > 3 for task in held.tasks) < 20


def test_a_task_of_a_paused_type_says_why_it_waits(caplog, monkeypatch):
    monkeypatch.setattr("hermes_synapse.dispatch.keeper._BEAT", 0.01)
    with Dispatcher(None) as d:
        d.pause("t")
        d.worker("t", echo)
        d.submit("t")
        eventually(lambda: 'paused type="t"' in caplog.text)
        d.resume("t")
