import json
import secrets
from concurrent.futures import ThreadPoolExecutor

import pytest

from hermes_synapse import InputError, StorageError, TopicTracker
from tests.support.programs import run_cli

HOUR = 3600
GARDEN = "The garden fence needs paint and the gate needs hinges. " * 30


def actions(tracker, *turns):
    return [tracker.process(turn, time=0).action for turn in turns]


@pytest.mark.parametrize(
    "turns",
    [
        ("Tune the Postgres vacuum settings", "Is the Postgres vacuum running now?", "Find a violin teacher nearby"),
        ("Mein Fahrrad hat einen Platten", "Wo repariert man das Fahrrad?", "Schreib ein Gedicht über den Herbst"),
        ("A impressora não liga", "A impressora ainda tem garantia?", "Preciso de um hotel em Coimbra"),
        ("打印机没有反应", "打印机还在保修期吗？", "帮我订一张去上海的火车票"),
    ],
)
def test_a_follow_up_keeps_the_topic_and_a_new_request_switches(turns):
    tracker = TopicTracker()
    first, follow_up, request = actions(tracker, *turns)
    assert (first, request) == ("load_memory", "switch_context")
    assert follow_up in ("continuous", "drift_compress")
    assert (tracker.status()["switch_count"], tracker.status()["current_topic"]) == (1, turns[2])


@pytest.mark.parametrize("reply", ["ok", "yes, do that", "好的", "obrigada", "danke", "", "👍"])
def test_a_short_reply_is_no_switch(reply):
    assert actions(TopicTracker(), "Tune the Postgres vacuum settings", reply)[1] == "continuous"


@pytest.mark.parametrize("turn", ["By the way, taxes", "Übrigens, Steuern", "Mudando de assunto: IVA", "换个话题，税"])
def test_an_announced_change_switches(turn):
    assert actions(TopicTracker(), "Tune the Postgres vacuum settings", turn)[1] == "switch_context"


@pytest.mark.parametrize(
    ("text", "hours", "similarity", "action"),
    [
        ("python graph database", 0, 1.0, "continuous"),
        ("python graph database", 10, 0.95**10, "drift_compress"),
        ("python graph library", 0, 0.5, "drift_compress"),
        ("graphql", 0, 0.3, "switch_context"),
        ("violin", 0, 0.0, "switch_context"),
    ],
)
def test_the_classic_scorer(text, hours, similarity, action):
    tracker = TopicTracker(scorer="jaccard")
    tracker.process("python graph database", time=0)
    decision = tracker.process(text, time=hours * HOUR)
    assert (decision.similarity, decision.action) == (pytest.approx(similarity), action)


def test_a_drift_compresses_unrelated_turns_and_that_can_be_undone(tmp_path):
    tracker = TopicTracker(tmp_path / "state.json", scorer="jaccard")
    actions(tracker, GARDEN, "python graph database")
    whole = tracker.status()["total_tokens"]
    decision = tracker.process("python graph library", time=0)
    assert [turn["is_compressed"] for turn in tracker.status()["topic_history"]] == [True, False, False]
    assert decision.total_tokens < whole < decision.total_tokens + decision.tokens_saved
    assert GARDEN not in tracker.context()
    assert TopicTracker(tmp_path / "state.json").expand() == 1
    assert GARDEN in tracker.context()


def test_the_context_stays_inside_its_token_limit():
    tracker = TopicTracker(token_limit=1000, compression_threshold=700, max_topic_history=100)
    totals = [tracker.process(GARDEN * size).total_tokens for size in [1, 1, 1, 50, 1] * 20]
    assert max(totals) <= 1000
    assert TopicTracker(token_limit=100, token_optimizer=False).process(GARDEN).total_tokens > 100


@pytest.mark.parametrize(("depth", "loaded"), [(1, 1), (2, 2), (3, 3)])
def test_a_topic_loads_its_notes_and_a_switch_replaces_them(tmp_path, depth, loaded):
    (tmp_path / "old").mkdir()
    (tmp_path / "postgres.md").write_text("Runs on port 5433", "utf-16")
    (tmp_path / "misc.md").write_text("Vacuum Postgres on Sundays")
    (tmp_path / "old" / "db.md").write_text("# Postgres\nVersion 9")
    (tmp_path / "violin.md").write_text("Lessons on Monday")
    (tmp_path / "broken.md").write_bytes(b"Postgres vacuum \xfc")
    tracker = TopicTracker(notes=tmp_path, search_depth=depth)
    assert len(tracker.process("Tune the Postgres vacuum").notes) == loaded
    assert "port 5433" in tracker.context()
    assert tracker.process("Find a violin teacher nearby").notes == ("violin.md",)


def test_no_secret_reaches_the_state_file(tmp_path):
    token = "ghp_" + secrets.token_hex(18)
    (tmp_path / "deploy.md").write_text(f"The key is {token}")
    TopicTracker(tmp_path / "state.json", notes=tmp_path).process(f"deploy with {token}")
    stored = (tmp_path / "state.json").read_text("utf-8")
    assert "The key is [REDACTED:" in stored
    assert token[4:14] not in stored


def test_trackers_that_share_a_file_lose_no_turn(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda n: TopicTracker(tmp_path / "s", max_topic_history=99).process(f"turn {n}"), range(20)))
    assert len(TopicTracker(tmp_path / "s").status()["topic_history"]) == 20


def test_a_state_file_of_the_classic_script_carries_on(tmp_path):
    turn = {"topic": "db", "keywords": ["postgres"], "timestamp": "2026-01-01T10:00:00", "content_snippet": "postgres"}
    classic = {"current_topic": "db", "memory_context": ["a note"], "switch_count": 4, "topic_history": [turn]}
    (tmp_path / "s").write_text(json.dumps(classic))
    tracker = TopicTracker(tmp_path / "s")
    assert tracker.process("and postgres?").topic == "db"
    assert (tracker.status()["switch_count"], "a note" in tracker.context()) == (4, True)


@pytest.mark.parametrize(
    ("content", "cause"), [("{", "damaged"), ("[]", "damaged"), ('{"format_version": 2}', "upgrade")]
)
def test_a_state_file_that_cannot_be_read_is_left_alone(tmp_path, content, cause):
    (tmp_path / "s").write_text(content)
    tracker = TopicTracker(tmp_path / "s")
    with pytest.raises(StorageError, match=cause):
        tracker.process("hello")
    assert (tmp_path / "s").read_text() == content
    tracker.reset()
    assert tracker.process("hello").action == "load_memory"


@pytest.mark.parametrize("settings", [{"scorer": "x"}, {"continuity_threshold": 0.9}, {"token_limit": 0}, {"depth": 1}])
def test_a_bad_setting_is_named(settings):
    with pytest.raises(InputError, match=next(iter(settings))):
        TopicTracker(**settings)


def test_the_command_keeps_its_state_in_the_home_and_reads_classic_settings(hermes_home, tmp_path, monkeypatch):
    config = tmp_path / "config.json"
    config.write_text(
        json.dumps({"context_switch": {"Scorer": "jaccard", "max_topic_history": 5}, "x": 1}), "utf-8-sig"
    )
    monkeypatch.setenv("CONTEXT_HISTORY_SIZE", "0")
    run_cli("topic", "--config", config, "--process", "python graph database")
    done = run_cli("topic", "--config", config, "--process", "python graph library", "--json")
    assert (json.loads(done.stdout)["similarity"], "no effect: x" in done.stderr) == (
        pytest.approx(0.5, abs=0.01),
        True,
    )
    state = json.loads((hermes_home / "memory" / "context_switch_state.json").read_text())
    assert [turn["content_snippet"] for turn in state["topic_history"]] == ["python graph library"]
    assert "Topic: python graph database" in run_cli("topic", "--status").stdout
    assert "Topic: none" in run_cli("topic", "--reset").stdout


def test_trying_the_settings_stores_nothing(hermes_home):
    shown = [turn["action"] for turn in json.loads(run_cli("topic", "--test", "--json").stdout)]
    assert shown == ["load_memory", "continuous", "switch_context", "continuous"]
    assert not hermes_home.exists()
    assert run_cli("topic").returncode == 2
