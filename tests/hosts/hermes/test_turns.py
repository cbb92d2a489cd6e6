"""Recall, learning, checkpoints and faults, by calling the hooks directly."""

import sqlite3
import threading
from contextlib import closing

import pytest

from hermes_synapse import Checkpoints, Memory, Skills
from hermes_synapse.app.resident import Resident
from hermes_synapse.hosts.hermes.service import Service
from hermes_synapse.text.budget import count_tokens

QUESTION = "What am I allergic to?"


def test_recall_keeps_to_the_budgets_of_the_turn_and_of_the_session(bench):
    things = ["kiln", "boiler", "printer", "scanner", "freezer", "mower"]
    for thing in things:
        bench.db.chat(thing, *(f"The {thing} {thing}x serial ends in {number}." for number in range(5)))
    bench.configure(turn_tokens=70, session_tokens=200)
    history, added = [], []
    for thing in things:
        added.append(bench.turn(message := f"About the {thing} {thing}x", history=history))
        history.append({"role": "user", "content": message, "api_content": f"{message}\n\n{added[-1]}"})
    sizes = list(map(count_tokens, added))
    assert 0 < sizes[0] <= max(sizes) <= 70 and sum(sizes) <= 200 and sizes[-1] == 0
    assert "mower" in bench.turn("About the mower mowerx", session="another")


@pytest.mark.parametrize("message", ["Thanks!", "Explain the borrow checker of Rust", [{"type": "image_url"}]])
def test_nothing_is_added_to_a_turn_that_calls_for_nothing(bench, message):
    assert bench.turn(message) == ""


def test_a_corrected_statement_is_not_quoted(bench):
    bench.db.chat("old", "I live in Porto, in a flat by the river.").chat("new", "I live in Braga now.")
    text = bench.turn("Where do I live, is it a flat by the river?")
    assert "Braga" in text and "Porto" not in text


def test_our_own_recall_never_adds_support(bench):
    for number in range(10):
        added = bench.turn(QUESTION, session=f"s{number}")
        assert "walnuts" in added
        bench.db.chat(f"s{number}", f"{QUESTION}\n\n{added}", "You are allergic to walnuts.")
        bench.end_turn()
    with Memory(bench.folder / "insights.db") as memory:
        assert [fact.support for fact in memory.recall("walnuts") if fact.level == "explicit"] == [1]


def test_an_undone_turn_is_no_longer_recalled(bench):
    assert "walnuts" in bench.turn(QUESTION)
    bench.db.execute("UPDATE messages SET active = 0 WHERE session_id = 'own'")
    bench.end_turn()
    assert "walnuts" not in bench.turn(QUESTION, session="next")


def test_a_sub_agent_gets_the_card_of_a_like_goal(bench):
    with Skills(bench.folder / "skills.db") as skills:
        for _ in range(5):
            skills.record("deploy", ["build", "rsync"], goal="deploy the pottery shop")
    bench.turn("Go on.")
    bench.plugin.subagent_start(parent_session_id="now", child_session_id="child")
    assert "rsync" in bench.turn("deploy the pottery shop", "subagent", "child")


def test_the_state_before_a_compaction_is_saved_once(bench):
    before = [{"role": "user", "content": f"Use ghp_{'a1B2' * 9}", "api_content": "recalled"}]
    after = [{"role": "user", "content": "[CONTEXT COMPACTION — REFERENCE ONLY] A summary."}]
    for history in (before, before, after, after):
        bench.turn("Go on.", history=history)
    bench.end_turn()
    checkpoints = Checkpoints(bench.folder / "checkpoints")
    assert len(checkpoints.list("now")) == 1
    (message,) = checkpoints.restore("now")["messages"]
    assert message.keys() == {"role", "content"} and message["content"].startswith("Use [REDACTED:")


@pytest.mark.parametrize(
    ("file", "content"),
    [("insights.db", "not a database" * 99), ("synapse.yaml", "a: ["), ("synapse.yaml", "persistence: false")],
)
def test_a_damaged_file_is_logged_once_and_breaks_no_turn(bench, caplog, file, content):
    (bench.folder / file).write_text(content)
    assert [bench.turn(QUESTION) for _ in range(3)] == [""] * 3
    assert sum("add to a turn" in line and file in line for line in caplog.messages) == 1
    assert file in bench.tool("search", query="walnuts")["error"]


def test_a_key_in_the_wrong_setting_reaches_neither_the_log_nor_the_model(bench, caplog):
    bench.configure(briefs="ghp_" + "a1B2" * 9)
    bench.turn(QUESTION)
    for text in (caplog.text, bench.tool("search", query="walnuts")["error"], bench.plugin.command("list")):
        assert "plugin.briefs" in text and "a1B2" not in text


def test_a_bug_is_logged_without_the_words_of_the_conversation(bench, caplog, monkeypatch):
    monkeypatch.setattr(Service, "recall", lambda _self, turn, _history: {}[turn.message])
    assert bench.turn(QUESTION) == ""
    assert "KeyError" in caplog.text and "allergic" not in caplog.text


def test_recall_goes_on_while_another_program_holds_the_write_lock(bench):
    bench.turn("Hello")
    bench.db.chat("more", "I live in Braga.")
    with closing(sqlite3.connect(bench.folder / "insights.db")) as holder:
        holder.execute("BEGIN IMMEDIATE")
        bench.plugin.on_session_end()
        assert "walnuts" in bench.turn(QUESTION)
    bench.end_turn()
    assert "Braga" in bench.turn("Where do I live?")


def test_turns_stop_waiting_for_a_store_that_hangs_and_use_it_again_afterwards(bench, monkeypatch):
    released, threads = threading.Event(), []

    def hang(*_):
        threads.append(threading.current_thread())
        released.wait()
        return "late"

    monkeypatch.setattr(Resident, "sync", lambda _: None)
    monkeypatch.setattr(Service, "recall", hang)
    bench.configure(turn_seconds=0.05)
    assert [bench.turn(QUESTION) for _ in range(20)] == [""] * 20
    stuck = [thread for thread in threading.enumerate() if thread.name == "synapse-call"]
    released.set()
    for thread in stuck:
        thread.join()
    assert len(threads) == 2
    assert any(bench.turn(QUESTION) == "late" for _ in range(1000))
