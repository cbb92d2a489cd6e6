import json
import os
import sys
import threading
from unittest.mock import ANY

import pytest

from hermes_synapse import (
    HermesAgent,
    HermesMessage,
    HermesRouter,
    InputError,
    LimitError,
    TaskProgress,
    WorkflowTask,
    hermes,
    hermes_config,
    hermes_sessions,
    hermes_workflow,
)
from hermes_synapse.classic import router as classic_router
from tests.support.platforms import QEMU

SPAWNED = {"status": "accepted", "childSessionKey": "agent:main:subagent:7", "runId": "r", "mode": "run"}


def test_a_message_is_handled_off_the_publishers_thread_and_counted():
    router, got = HermesRouter(), []
    agent = HermesAgent("a", router)
    agent.subscribe("t", lambda _: got.append("replaced"))
    agent.subscribe("t", lambda message: got.append((message, threading.current_thread())))
    assert agent.publish("t", "s", "to itself") == 0
    assert router.publish(topic="t", from_agent="b", session_id="s", payload={"n": 1}, trace_id="x") == 1
    router.shutdown()

    assert got == [(HermesMessage("t", "b", "s", {"n": 1}, "x", ANY), ANY)]
    assert got[0][1] is not threading.current_thread()
    assert agent.stats() == {"agent_id": "a", "subscribed_topics": 1, "received_count": 1}
    counts = {"total_published": 2, "total_delivered": 1, "active_subscriptions": 1, "topics": 1}
    assert router.get_stats() == counts | {"pool_size": ANY}


def test_the_originals_benchmark_delivers_every_message():
    router, got = HermesRouter(), []
    for agent in range(100):
        for topic in range(agent % 2, 5, 2):
            router.subscribe(f"t{topic}", f"a{agent}", got.append)

    def publish(agent):
        for number in range(10):
            router.publish(f"t{(agent + number) % 5}", f"a{agent}", "s", {"seq": number, "from": agent})

    threads = [threading.Thread(target=publish, args=[agent]) for agent in range(100)]
    [thread.start() for thread in threads], [thread.join() for thread in threads]
    router.shutdown()
    assert len(got) == router.get_stats()["total_delivered"] == 49_500


def test_a_slow_agent_holds_up_no_other():
    fast_ran, got = threading.Event(), []
    hermes.subscribe("slow", "t", lambda _: got.append(fast_ran.wait(60)))
    hermes.subscribe("fast", "t", lambda _: fast_ran.set())
    hermes.publish("t", "b", "", None)
    hermes.shutdown()
    assert got == [True]


def test_max_workers_limits_the_handlers_that_run_at_once():
    router, inside, alone = HermesRouter(max_workers=1), threading.Lock(), []

    def handle(_):
        alone.append(inside.acquire(blocking=False))
        threading.Event().wait(0.005)
        inside.release()

    for agent in "abcd":
        router.subscribe("t", agent, handle)
    router.publish("t", "e", "", None)
    router.shutdown()
    assert alone == [True] * 4


def test_a_handler_may_call_shutdown_and_exit():
    got = []
    hermes.subscribe("a", "t", lambda message: (hermes.shutdown(), got.append(message.payload), sys.exit(1)))
    hermes.publish("t", "b", "", 1), hermes.publish("t", "b", "", 2)
    hermes.shutdown()
    assert got == [1, 2]


def test_a_script_that_ends_without_shutdown_loses_nothing(python):
    done = python("""
        import time
        from hermes import hermes
        hermes.subscribe("a", "first", lambda m: (time.sleep(0.01), hermes.publish("second", "a", "", m.payload)))
        hermes.subscribe("b", "second", lambda m: print(m.payload))
        for number in range(20):
            hermes.publish("first", "main", "", number)
    """)
    assert done.stdout.split() == [str(number) for number in range(20)]


def test_without_a_thread_to_spare_the_publisher_runs_the_handler(monkeypatch):
    def refuse(_):
        raise RuntimeError("can't start new thread")

    router, got = HermesRouter(), []
    router.subscribe("t", "a", got.append)
    monkeypatch.setattr(threading.Thread, "start", refuse)
    assert router.publish("t", "b", "", 1) == len(got) == 1


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.skipif(QEMU, reason="qemu 7 aborts when the child of a threaded process starts a thread")
def test_a_forked_child_gets_threads_of_its_own(python):
    done = python("""
        import os
        from hermes import hermes
        hermes.subscribe("a", "t", lambda m: print(m.payload, flush=True))
        hermes.publish("t", "b", "", "parent"), hermes.shutdown()
        if os.fork():
            os.wait()
        else:
            hermes.publish("t", "b", "", "child"), hermes.shutdown()
    """)
    assert done.stdout.split() == ["parent", "child"]


def test_the_workflows_handlers_get_the_originals_values():
    got = []
    hermes_workflow.subscribe_task_type("代码 review", "a", lambda *values: got.append(values))
    task_id = hermes_workflow.submit_task("代码 review", "user", "main", {"pr": 1})
    hermes_workflow.subscribe_progress(task_id, got.append)
    hermes_workflow.subscribe_done("代码 review", "b", lambda *values: got.append(values))
    hermes_workflow.subscribe_system("stop", "b", got.append)
    hermes.shutdown()
    hermes_workflow.publish_progress(task_id, "a", "running", 50, "half")
    hermes.shutdown()
    hermes_workflow.publish_done("代码 review", task_id, "a", "fine")
    hermes_workflow.system_event("stop", {"now": True})
    hermes.shutdown()

    task = WorkflowTask(f"{int(task_id, 16):08x}", "代码 review", "main", "user", {"pr": 1}, ANY)
    sender = "hermes-workflow-scheduler"
    message = HermesMessage("workflow:task:代码 review", sender, "main", {"task": vars(task)}, task_id, ANY)
    progress = TaskProgress(task_id, "running", 50, "half", ANY)
    assert got == [(task, message), progress, (task_id, "fine", ANY), {"now": True}]
    everything = {"router": ANY, "total_agents": ANY, "agents": ANY}
    assert hermes_workflow.stats() == {"hermes": everything, "running_tasks": 0, "running_task_ids": []}


def test_the_tasks_that_wait_are_limited(monkeypatch):
    monkeypatch.setattr(classic_router, "MOST_HELD", 1)
    hermes_workflow.submit_task("a", "user", "main", {})
    with pytest.raises(LimitError, match="wait for a subscriber"):
        hermes_workflow.submit_task("b", "user", "main", {})
    assert hermes_workflow.stats()["running_tasks"] == 0


def test_a_session_hears_each_kind_of_topic_until_it_exits():
    got, topics = [], ["done:review", "news"]
    agent = hermes_sessions.on_agent_spawn("s", "a", topics, lambda *values: got.append(values))
    assert hermes_sessions.list_agents() == [agent]
    active = [{"session": "s", "agent": "a", "topics": topics}]
    stats = {"registered_agents": 1, "active_subagents": active, "hermes": ANY, "workflow": ANY}
    assert hermes_sessions.stats() == stats
    hermes_workflow.publish_done("review", "1", "b", "fine"), hermes.publish("news", "b", "", "hi")
    hermes_sessions.on_agent_exit("s"), hermes_sessions.on_agent_exit("s")
    assert hermes.publish("news", "b", "", "late") == 0
    hermes.shutdown()
    assert got == [("done:review", {"task_id": "1", "result": "fine", "finished_at": ANY}), ("news", "hi")]


def test_an_exit_leaves_the_same_agents_other_session_subscribed():
    first = hermes_sessions.on_agent_spawn("s-1", "a", ["news"])
    hermes_sessions.on_agent_spawn("s-2", "a", ["news", "other"])
    hermes_sessions.on_agent_exit("s-2")
    assert [hermes.publish(topic, "b", "", 1) for topic in ("news", "other")] == [1, 0]
    assert first.mailbox.get(60).payload == 1


@pytest.mark.parametrize("result", [SPAWNED, json.dumps(SPAWNED), {"content": [], "details": SPAWNED}])
def test_the_result_of_sessions_spawn_names_the_session(result):
    assert hermes_sessions.on_agent_spawn(result, "a", ["news"]).session_key == "agent:main:subagent:7"
    hermes_sessions.on_agent_exit(result)
    assert hermes_sessions.list_agents() == []


@pytest.mark.parametrize(
    ("key", "topics"), [({"status": "forbidden"}, []), ({}, []), ("{", []), ("", []), ("s", ["news", "a:**:b"])]
)
def test_a_bad_spawn_subscribes_nothing(key, topics):
    with pytest.raises(InputError):
        hermes_sessions.on_agent_spawn(key, "a", topics)
    assert (hermes_sessions.list_agents(), hermes.publish("news", "b", "", 1)) == ([], 0)


@pytest.mark.parametrize(("level", "keys"), [("off", []), ("summary", []), ("full", ["payload"])])
def test_the_log_level_decides_what_stderr_shows_and_never_a_secret(level, keys, capsys, secret):
    hermes_config.session_fallback_log_level = level
    agent = hermes_sessions.on_agent_spawn("s", "a", ["task:review"])
    hermes_sessions.submit_task_to_agents("review", "user", "main", {"note": secret})
    hermes.shutdown()
    shown = capsys.readouterr().err
    assert secret not in shown
    notices = [list(json.loads(line)["hermes"]) for line in shown.splitlines()]
    assert notices == ([] if level == "off" else [["topic", "session", *keys]])
    assert agent.mailbox.get(0).payload.payload == {"note": secret}


def test_the_text_of_a_spawn_result_names_the_session():
    result = {"content": [{"type": "text", "text": '{"status": "accepted", "childSessionKey": "child"}'}]}
    assert hermes_sessions.on_agent_spawn(result, "helper", []).session_key == "child"
