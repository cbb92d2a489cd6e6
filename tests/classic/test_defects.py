"""The fifteen defects of the original skill, in the order of docs/classic.md."""

import json
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from hermes_synapse import (
    Dispatcher,
    HermesRouter,
    MailboxFullError,
    StepExecution,
    TaskExecution,
    hermes,
    hermes_config,
    hermes_gepa,
    hermes_insight,
    hermes_sessions,
    hermes_skill_executor,
    hermes_workflow,
    insight_extractor,
)
from hermes_synapse.classic import lanes
from tests.support.stores import bytes_on_disk

SENTENCE = "我喜欢用 Python 写脚本，更快，不喜欢重型框架"


def learn(text):
    return [hermes_insight.add_insight(each) for each in insight_extractor.extract_from_conversation(text, "chat")]


def perform(task_type, *steps, inputs=None, result=None):
    hermes_skill_executor.start_task(task_type, inputs or {})
    for name in steps:
        hermes_skill_executor.step(name, lambda: result)
    return hermes_skill_executor.finish_task(True, result)


def test_01_a_task_reaches_the_workflows_and_the_sessions_subscribers():
    got = []
    hermes_workflow.subscribe_task_type("review", "a", lambda task, _: got.append(task.task_id))
    hermes_sessions.on_agent_spawn("s-1", "b", ["task:review"], lambda _, task: got.append(task.task_id))
    task_id = hermes_sessions.submit_task_to_agents("review", "user", "main", {"pr": 1})
    hermes.shutdown()
    assert got == [task_id, task_id]


def test_02_search_memory_finds_an_insight():
    (insight_id,) = learn("I prefer Python")
    assert [entry["entry_id"] for entry in hermes_insight.search_memory("Python")] == [insight_id]


def test_03_search_insights_answers():
    learn("I prefer Python. I live in Porto.")
    assert [insight.content for insight in hermes_insight.search_insights("Porto")] == ["I live in Porto"]


@pytest.mark.parametrize("word", ["喜欢", "脚本", "框架", "写", "用 Python 写"])
def test_04_a_chinese_word_is_found_inside_a_sentence(word):
    hermes_insight.add_memory(SENTENCE, "chat", [])
    hermes_insight.add_memory("今天天气很好", "chat", [])
    assert [entry["content"] for entry in hermes_insight.search_memory(word)] == [SENTENCE]


def test_05_secrets_go_from_text_tags_metadata_inputs_and_results(secret, hermes_home):
    hermes_config.set_persistence(True)
    hermes_insight.add_memory("the staging password: Falcon7319", "ops", [secret], {"deep": [{"key": secret}]})
    for insight in insight_extractor.extract_from_conversation("I like tea", context="x" * 180 + f" {secret}"):
        hermes_insight.add_insight(insight)
    perform("deploy", "log in", inputs={"password": "Falcon7319"}, result=secret)

    assert hermes_insight.search_memory("staging")[0]["content"].startswith("the staging password: [REDACTED:")
    for name, kept in (("insights.db", b"staging"), ("skills.db", b"log in")):
        stored = bytes_on_disk(hermes_home / name)
        assert kept in stored
        assert b"Falcon7319" not in stored
        assert secret[:18].encode() not in stored


def test_06_with_persistence_off_everything_works_in_memory(hermes_home):
    learn("I prefer Python")
    perform("clip", "load"), perform("clip", "load")
    assert len(hermes_insight.search_memory("Python")) == 1
    assert hermes_gepa.get_skill_card("clip").steps == ["load"]
    assert not hermes_home.exists()


def test_07_the_path_variables_and_the_extraction_switch_count(python, tmp_path, hermes_home):
    program = """
        from hermes_agent import *
        hermes_insight.add_memory("a note", "notes", [])
        hermes_gepa.stats()
        print(insight_extractor.extract_from_conversation("I prefer Python"))
    """
    done = python(
        program,
        HERMES_PERSISTENCE_ENABLED="yes",
        HERMES_INSIGHTS_DB=str(tmp_path / "a" / "i.db"),
        HERMES_SKILLS_DB=str(tmp_path / "s.db"),
        HERMES_INSIGHT_EXTRACTION_ENABLED="off",
    )
    assert done.stdout == "[]\n"
    assert [path.exists() for path in (tmp_path / "a" / "i.db", tmp_path / "s.db", hermes_home)] == [True, True, False]


def test_08_every_way_of_importing_gives_one_config_and_one_router(python, hermes_home):
    python("""
        import hermes, hermes_agent, hermes_config, hermes_synapse
        from hermes_agent.hermes import OpenClawHermes
        from hermes_agent_insight import hermes_insight
        assert hermes_agent.hermes is hermes.hermes is hermes_synapse.hermes is OpenClawHermes()
        assert hermes_agent.hermes_config is hermes_config.hermes_config is hermes_synapse.hermes_config
        hermes_agent.hermes_config.set_persistence(True)
        hermes_insight.add_memory("a note", "notes", [])
    """)
    assert b"a note" in bytes_on_disk(hermes_home / "insights.db")


def test_09_a_handlers_exception_is_logged_without_its_secrets(caplog, secret):
    got = []
    hermes.subscribe("a", "t", lambda message: got.append(int(message.payload)))
    hermes.publish("t", "b", "", secret), hermes.publish("t", "b", "", "7")
    hermes.shutdown()
    assert got == [7]
    assert "ValueError" in caplog.text
    assert secret not in caplog.text


@pytest.mark.parametrize("nested", [False, True])
def test_09_each_subscriber_has_its_own_payload(nested):
    got, payload = [], {"n": [1] if nested else 1}
    for agent in "ab":
        hermes.subscribe(agent, "t", lambda message: got.append(message.payload))
    hermes.publish("t", "c", "", payload)
    (payload["n"] if nested else payload).clear()
    hermes.shutdown()
    (got[0]["n"] if nested else got[0]).clear()
    assert got[1] == {"n": [1] if nested else 1}


def test_09_order_is_kept_across_an_agents_topics():
    got = []
    for topic in "xy":
        hermes.subscribe("a", topic, lambda message: got.append(message.payload))
    for number in range(20_000):
        hermes.publish("xy"[number % 2], "b", "", number)
    hermes.shutdown()
    assert got == list(range(20_000))


def test_09_unsubscribing_the_last_subscriber_says_true():
    hermes.subscribe("a", "t", print)
    assert [hermes.unsubscribe("t", "a"), hermes.unsubscribe("t", "a")] == [True, False]


def test_10_the_queue_is_bounded(monkeypatch):
    monkeypatch.setattr(lanes, "CAPACITY", 3)
    monkeypatch.setattr(lanes, "_BLOCK_SECONDS", 0.01)
    router, busy, go, got = HermesRouter(), threading.Event(), threading.Event(), []
    router.subscribe("t", "slow", lambda message: (busy.set(), go.wait(60), got.append(message.payload)))
    router.publish("t", "b", "", 0)
    assert busy.wait(60)
    assert [router.publish("t", "b", "", number) for number in (1, 2, 3)] == [1, 1, 1]
    with pytest.raises(MailboxFullError, match="capacity of 3"):
        router.publish("t", "b", "", 4)
    go.set()
    router.shutdown()
    assert got == [0, 1, 2, 3]


def test_10_wildcards_and_async_handlers_work():
    got = []

    async def handle(topic, payload):
        got.append((topic, payload))

    hermes_sessions.on_agent_spawn("s", "a", ["system:*"], handle)
    hermes_workflow.system_event("reload", 1), hermes_workflow.system_event("agent:up", 2)
    hermes.shutdown()
    assert got == [("system:reload", 1), ("system:agent:up", 2)]


def test_10_subscription_counts_do_not_drift():
    for _ in range(3):
        hermes.subscribe("a", "t", print)
    hermes.unsubscribe("other", "a")
    assert hermes.router.get_stats()["active_subscriptions"] == 1
    hermes.router.unsubscribe("t", "a")
    assert hermes.router.get_stats()["active_subscriptions"] == 0
    assert hermes.register_agent("a").stats()["subscribed_topics"] == 0


def test_10_and_11_a_delegated_task_goes_to_one_worker_of_another_process_and_is_retried(python, hermes_home):
    program = "from hermes_synapse import delegate_task; print(delegate_task('Tidy up', 'Be brief').task_id)"
    task_id, attempts = python(program, HERMES_PERSISTENCE_ENABLED="1").stdout.strip(), []

    def work(task):
        attempts.append((task.goal, task.context))
        return 1 / (task.attempt - 1)

    with Dispatcher(f"sqlite:///{hermes_home / 'tasks.db'}") as dispatcher:
        dispatcher.worker("delegate", work, agent="a"), dispatcher.worker("delegate", work, agent="b")
        assert dispatcher.result(task_id, timeout=60) == 1
    assert attempts == [("Tidy up", "Be brief")] * 2


def test_11_a_task_without_a_worker_is_neither_lost_nor_running(caplog):
    ids, got = [hermes_workflow.submit_task("review", "user", "main", {"pr": n}) for n in range(3)], []
    assert hermes_workflow.stats()["running_tasks"] == 0
    assert caplog.text.count("Nobody subscribes") == 1

    hermes_workflow.publish_done("review", ids.pop(), "user", "not needed")
    hermes_workflow.subscribe_task_type("review", "late", lambda task, _: got.append(task.task_id))
    hermes.shutdown()
    assert got == ids == hermes_workflow.stats()["running_task_ids"]

    hermes_workflow.publish_done("review", ids[0], "late", "fine")
    hermes_workflow.publish_progress(ids[1], "late", "failed", 10)
    assert hermes_workflow.stats()["running_tasks"] == 0


@pytest.mark.parametrize("level", ["off", "summary", "full"])
def test_12_the_default_handler_delivers_the_payload_at_every_log_level(level, monkeypatch):
    sent = []
    monkeypatch.setitem(sys.modules, "sessions_send", SimpleNamespace(sessions_send=lambda *given: sent.append(given)))
    hermes_config.session_fallback_log_level = level
    agent = hermes_sessions.on_agent_spawn("s-1", "reviewer", ["task:review"])
    hermes_sessions.submit_task_to_agents("review", "user", "main", {"pr": 1, "files": {"a.py"}})
    hermes.shutdown()
    ((key, text),) = sent
    assert (key, json.loads(text)["hermes"]["payload"]["payload"]) == ("s-1", {"pr": 1, "files": ["a.py"]})
    assert agent.mailbox.get(0).payload.payload == {"pr": 1, "files": {"a.py"}}


def test_12_each_task_comes_under_its_own_label():
    agent = hermes_sessions.on_agent_spawn("s-1", "both", ["task:review", "task:docs"])
    for task_type in ("review", "docs"):
        hermes_sessions.submit_task_to_agents(task_type, "user", "main", {})
    hermes.shutdown()
    assert [message.topic for message in agent.mailbox.drain()] == ["task:review", "task:docs"]


@pytest.mark.parametrize(
    ("text", "denial"),
    [
        (SENTENCE, "不喜欢"),
        ("I like tea. I don't like coffee.", "don't like"),
        ("Eu gosto de chá. Eu não gosto de café.", "não gosto"),
        ("Ich mag Tee. Ich mag keinen Kaffee.", "keinen"),
    ],
)
def test_13_a_like_and_a_dislike_are_two_insights_in_each_language(text, denial):
    assert [denial in each.content for each in insight_extractor.extract_from_conversation(text)] == [False, True]
    assert len(set(learn(text))) == hermes_insight.get_stats()["insights_count"] == 2


def test_14_a_card_keeps_the_order_learns_from_failures_and_never_freezes():
    def record(names, success=True):
        steps = [StepExecution(name, 1.0, 2.0, success, None, None if success else "no disk") for name in names]
        hermes_gepa.record_execution(TaskExecution("", "ship", steps, {}, None, success, 1.0, 1.0))

    for number in range(40):
        record(["plan"] * (number % 5 > 0) + ["build", "test", "ship"])
    assert hermes_gepa.get_recommended_workflow("ship") == ["plan", "build", "test", "ship"]
    for _ in range(10):
        record(["build"], success=False)
    card = hermes_gepa.get_skill_card("ship")
    assert card.success_rate == 0.8
    assert card.step_stats["build"] == {"success_rate": 0.8, "avg_time_ms": 1000.0, "occurrences": 50}


def test_15_threads_have_their_own_tasks_any_result_is_kept_and_cards_are_fresh():
    together = threading.Barrier(4, timeout=60)

    def work(name):
        hermes_skill_executor.start_task(name, {})
        hermes_skill_executor.step(f"{name} step", together.wait)
        hermes_skill_executor.finish_task(True, object())

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, "abcd" * 2))
    assert [card.steps for card in hermes_gepa.list_skill_cards()] == [[f"{name} step"] for name in "abcd"]

    hermes_skill_executor.start_task("a", {})
    hermes_skill_executor.finish_task(False, None)
    assert hermes_gepa.get_skill_card("a").success_rate == pytest.approx(2 / 3)
