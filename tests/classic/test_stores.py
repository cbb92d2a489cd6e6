import asyncio
import hashlib
import sqlite3
import time
from contextlib import closing
from dataclasses import replace
from unittest.mock import ANY

import pytest

from hermes_synapse import (
    GEPASkillEvolution,
    HermesConfig,
    HermesInsightDB,
    InputError,
    InsightExtractor,
    Memory,
    ProactiveRecall,
    SkillCard,
    StepExecution,
    TaskExecution,
    UserInsight,
    clear_cache,
    contextual_recall,
    format_contextual_facts,
    hermes_config,
    hermes_gepa,
    hermes_insight,
    hermes_skill_executor,
    recall,
)
from tests.support.original_skills import execution, skill_card, write_original

RUN = TaskExecution("e1", "clip", [StepExecution("load", 5.0, 5.5, True, "ok", None)], {"a": 1}, [2], True, 0.5, 5.0)


def add(content, days_ago=0, id=""):
    at = time.time() - days_ago * 86400
    return hermes_insight.add_insight(UserInsight(id, "fact", content, [], at, at, 0.7, None))


def found(query, **options):
    return [entry["content"] for entry in hermes_insight.search_memory(query, **options)]


def test_the_config_reads_the_environment_when_built(monkeypatch, hermes_home):
    paths = [str(hermes_home / name) for name in ("insights.db", "skills.db")]
    assert HermesConfig() == HermesConfig(False, *paths, True, True, "summary")
    monkeypatch.setenv("HERMES_PERSISTENCE_ENABLED", "ON")
    monkeypatch.setenv("HERMES_SKILLS_DB", "~/s.db")
    assert HermesConfig().is_persistence_enabled()
    assert HermesConfig().get_skills_db_path() == str(hermes_home.parent / "s.db")
    monkeypatch.setenv("HERMES_SESSION_LOG_LEVEL", "loud")
    with pytest.raises(InputError, match="off, summary, full"):
        HermesConfig()


def test_what_was_said_while_persistence_was_off_stays_off_the_disk():
    add("tea in memory")
    hermes_config.set_persistence(True)
    add("tea on disk")
    assert found("tea") == ["tea on disk"]
    hermes_config.set_persistence(False)
    assert found("tea") == ["tea in memory"]


def test_the_filter_can_be_switched_off(secret):
    hermes_config.sensitive_filter_enabled = False
    add(f"key {secret}")
    assert found("key") == [f"key {secret}"]


def test_a_path_switches_persistence_on_and_the_file_is_the_engines(tmp_path):
    fact_id = HermesInsightDB(str(tmp_path / "i.db")).add_memory("I live in Porto", "home", [])
    with Memory(tmp_path / "i.db") as memory:
        assert [fact.id for fact in memory.recall("where do I live?")] == [fact_id]


def test_insights_and_memories_come_back_as_given():
    insight = UserInsight("", "habit", "I run at dawn", ["sport"], 100.0, 200.0, 0.4, "chat")
    insight_id = hermes_insight.add_insight(insight)
    assert insight_id == hashlib.md5(b"I run at dawn").hexdigest()[:12] == hermes_insight.add_insight(insight)
    entry_id = hermes_insight.add_memory("Backups run at 3", "ops", ["cron"], {"host": "东京"})

    assert hermes_insight.search_insights("run") == [replace(insight, insight_id=insight_id)]
    entry = {"content": "Backups run at 3", "category": "ops", "tags": ["cron"], "metadata": {"host": "东京"}}
    assert hermes_insight.search_memory("run", "ops") == [entry | {"entry_id": entry_id, "created_at": ANY}]
    assert found("run", category="habit") == found("sport") == found("habit") == ["I run at dawn"]
    assert found("东京") == found("ops") == ["Backups run at 3"]
    assert hermes_insight.get_stats() == {"insights_count": 1, "memory_count": 1}


def test_an_insight_with_a_known_id_replaces_that_one():
    assert add("The wiki is at the old place", id="mine") == add("The wiki has moved", id="mine") == "mine"
    assert found("wiki") == ["The wiki has moved"]


def test_a_fact_can_return_after_it_was_replaced():
    ids = [add(f"I live in {town}") for town in ("Porto", "Braga", "Porto")]
    assert [entry["entry_id"] for entry in hermes_insight.search_memory("live")] == ids[-1:]


def test_a_query_is_one_phrase_and_the_newest_comes_first():
    for age, text in enumerate(["Dark mode, in the café", "the mode dark", "a dark-mode theme", "darkness mode"]):
        add(text, days_ago=age)
    assert found("DARK MODE") == ["Dark mode, in the café", "a dark-mode theme"]
    assert found("dark mode", limit=1) == found("cafe") == found("in the") == ["Dark mode, in the café"]
    assert [found(query) for query in ("", "*", '"', "dark OR theme", "NEAR(a", "\0", "\ud800")] == [[]] * 7


def test_recall_keeps_to_the_days_and_sees_each_write():
    add("I live in Porto", days_ago=30)
    assert contextual_recall("where do I live?") == recall("where do I live?") == []
    assert [fact.text for fact in contextual_recall("where do I live?", days=31)] == ["I live in Porto"]
    add("I moved to Braga")
    assert "- I moved to Braga" in format_contextual_facts(contextual_recall("where do I live?"))
    clear_cache()
    assert [fact.text for fact in recall("where do I live?", top_k=1)] == ["I moved to Braga"]
    assert format_contextual_facts([]) == ""


def test_force_all_includes_what_no_consolidation_has_seen(hermes_home):
    hermes_config.set_persistence(True)
    add("I live in Porto")
    with Memory(hermes_home / "insights.db") as memory:
        memory.dream()
    add("I am allergic to walnuts")
    assert [len(contextual_recall("my allergies", force_all=forced)) for forced in (False, True)] == [0, 1]
    assert len(contextual_recall("where do I live?")) == 1


@pytest.mark.parametrize("silence", [True, False])
def test_the_monitor_is_quiet_on_small_talk_and_on_what_it_has_just_offered(silence, capsys):
    add("I am allergic to walnuts")
    monitor = ProactiveRecall(silence=silence)
    turns = [monitor.process(text) for text in ("thanks!", "Bake a cake with walnuts", "Add more walnuts")]
    assert [awareness.triggered for awareness in turns] == [False, True, False]
    assert "allergic to walnuts" in monitor.format_for_context(turns[1])
    assert bool(capsys.readouterr().err) is not silence
    assert ProactiveRecall().process("Add more walnuts").triggered


def test_executions_and_cards_have_the_originals_shapes():
    assert hermes_gepa.record_execution(RUN) == "e1"
    assert hermes_gepa.get_skill_card("clip") is hermes_gepa.get_recommended_workflow("clip") is None
    hermes_gepa.record_execution(later := replace(RUN, execution_id="e2", created_at=6.0))
    skill_id = hashlib.md5(b"clip").hexdigest()[:12]
    hermes_gepa.record_invocation(skill_id), hermes_gepa.record_invocation("unknown")

    assert hermes_gepa.get_executions_for_task("clip") == [later, RUN]
    stats = {"load": {"success_rate": 1.0, "avg_time_ms": 500.0, "occurrences": 2}}
    card = SkillCard(skill_id, "clip", "clip", ANY, ["load"], stats, 1.0, 0.5, 1, ANY, {"a": 1}, 0.8)
    assert hermes_skill_executor.get_skill_for_task("clip") == card
    assert hermes_gepa.stats() == {"total_executions": 2, "total_skill_cards": 1, "total_invocations": 1}


def test_the_gates_are_passed_on():
    gepa = GEPASkillEvolution(min_success_samples=1)
    gepa.record_execution(RUN)
    assert gepa.get_recommended_workflow("clip") == ["load"]


def test_a_step_passes_on_its_result_and_its_error():
    assert hermes_skill_executor.step("outside", int, "11", base=2) == 3
    assert hermes_skill_executor.finish_task(True, None) == ""
    run_id = hermes_skill_executor.start_task("parse", {})
    with pytest.raises(ValueError, match="invalid literal"):
        hermes_skill_executor.step("read", int, "x")
    assert hermes_skill_executor.finish_task(False, None) == run_id == f"{int(run_id, 16):08x}"
    (step,) = hermes_gepa.get_executions_for_task("parse")[0].steps
    assert (step.step_name, step.success, step.error[:10]) == ("read", False, "ValueError")


def test_asyncio_tasks_have_their_own_open_task():
    async def work(name):
        hermes_skill_executor.start_task(name, {})
        await hermes_skill_executor.step("wait", asyncio.sleep, 0, name)
        hermes_skill_executor.finish_task(True, None)

    async def both():
        await asyncio.gather(work("a"), work("b"))

    asyncio.run(both())
    assert [hermes_gepa.get_executions_for_task(name)[0].steps[0].result for name in "ab"] == ["a", "b"]


def test_the_originals_insights_are_read_through_the_originals_names(tmp_path):
    with closing(sqlite3.connect(tmp_path / "i.db")) as connection:
        connection.executescript("""
            CREATE TABLE insights (
                insight_id, insight_type, content, tags, created_at, updated_at, confidence, reference_context);
            CREATE VIRTUAL TABLE memory_fts USING fts5(entry_id, content, category, tags, created_at, metadata);
            INSERT INTO insights VALUES ('i1', 'habit', '我每天写脚本', '["habit"]', 1.0, 2.0, 0.7, 'chat');
            INSERT INTO memory_fts VALUES ('m1', '脚本在 bin 里', 'ops', '[]', 3.0, '{}');
        """)
    db = HermesInsightDB(tmp_path / "i.db")
    assert db.search_insights("脚本") == [UserInsight("i1", "habit", "我每天写脚本", ["habit"], 1.0, 2.0, 0.7, "chat")]
    assert [entry["entry_id"] for entry in db.search_memory("脚本")] == ["m1", "i1"]
    assert db.get_stats() == {"insights_count": 1, "memory_count": 1}


def test_the_originals_skills_are_read_through_the_originals_names(tmp_path):
    path = write_original(tmp_path / "s.db", [execution("e1", "clip", ["load"])], [skill_card("cut", ["a", "b"], 3)])
    gepa = GEPASkillEvolution(db_path=path)
    assert [run.execution_id for run in gepa.get_executions_for_task("clip")] == ["e1"]
    assert [(card.steps, card.invocation_count) for card in gepa.list_skill_cards()] == [(["a", "b"], 3)]


def test_sqlites_name_for_no_file_makes_none(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    insights = HermesInsightDB(":memory:")
    insights.add_insight(*InsightExtractor.extract_from_conversation("I like green tea"))
    assert insights.search_memory("tea") and not hermes_insight.search_memory("tea")
    assert GEPASkillEvolution(":memory:").stats()["total_executions"] == 0
    assert list(tmp_path.iterdir()) == []


def test_an_insight_replaces_the_one_with_its_id_whatever_its_time():
    for place, days_ago in [("Porto", 2), ("Braga", 1), ("Porto", 2), ("Faro", 3)]:
        assert add(f"I live in {place}", days_ago, id="home") == "home"
        assert found("live") == [f"I live in {place}"]
