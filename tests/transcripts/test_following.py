"""Revisions, by which a store follows a host, and requests, from which it learns procedures."""

import pytest

from hermes_synapse import StorageError
from hermes_synapse.transcripts import open_source


@pytest.mark.parametrize(
    "change",
    [
        "INSERT INTO messages (session_id, role, content, timestamp) VALUES ('a', 'user', 'more', 1)",
        "UPDATE messages SET active = 0 WHERE id = 2",
        "DELETE FROM messages WHERE id = 1",
        "UPDATE sessions SET source = 'telegram', user_id = '5' WHERE id = 'a'",
    ],
)
def test_only_the_session_that_changed_gets_a_new_revision(db, change):
    source = open_source(db.chat("a", "one", "two").chat("b", "three").home)
    before = source.revisions()
    assert source.revisions() == before
    db.execute(change)
    assert [name for name, stamp in source.revisions().items() if stamp != before[name]] == ["a"]


def test_portions_hold_each_session_once_with_the_older_first(db, monkeypatch):
    monkeypatch.setattr("hermes_synapse.transcripts.source._BYTES_AT_ONCE", 10)
    for age, name in enumerate("abcde"):
        db.chat(name, "seven..", time=1000 - age)
    assert list(open_source(db.home).portions([*"abcde", "gone"])) == [["e", "d"], ["c", "b"], ["a", "gone"]]


@pytest.mark.parametrize("content", [b"", b"\xff"])
def test_a_message_of_odd_bytes_costs_no_other(db, content):
    db.chat("s", "one", "two").message("s", "user", content)
    assert [turn.text for turn in open_source(db.home).turns()][:2] == ["one", "two"]


def test_a_schema_with_damaged_bytes_is_a_storage_error(db):
    db.path.write_bytes(db.path.read_bytes().replace(b"CREATE TABLE messages", b"CREATE \xfeABLE messages"))
    with pytest.raises(StorageError, match="cannot read"):
        open_source(db.home).turns()


def test_when_a_parent_is_deleted_its_copies_become_the_originals(db):
    db.chat("old", "one", "two", end_reason="compression").chat("new", "one", "two", "three", parent_session_id="old")
    source = open_source(db.home)
    before = source.revisions()
    assert [turn.text for turn in source.turns(["new"])] == ["three"]
    db.execute("DELETE FROM messages WHERE session_id = 'old'")
    db.execute("DELETE FROM sessions WHERE id = 'old'")
    assert list(source.revisions()) == ["new"]
    assert source.revisions()["new"] != before["new"]
    assert [turn.text for turn in source.turns(["new", "old"])] == ["one", "two", "three"]


@pytest.mark.parametrize(
    ("result", "ok", "error"),
    [
        ({"output": "fine", "exit_code": 0, "error": None}, True, None),
        ({"output": "1 failed", "exit_code": 1, "error": None}, False, "exit code 1: 1 failed"),
        ({"success": False, "message": "no such file"}, False, "no such file"),
        ({"error": "denied"}, False, "denied"),
        ("Error executing tool 'x': boom", False, "Error executing tool 'x': boom"),
        ("Errors found: 0", True, None),
        (None, None, None),
    ],
)
def test_a_call_has_its_outcome(db, result, ok, error):
    db.chat("s", "no tools", "ok", "run it").tool_call("s", "terminal", {"command": "pytest"}, result)
    (request,) = open_source(db.home).requests()
    (call,) = request.calls
    assert (request.goal.text, request.answer) == ("run it", None)
    assert (call.name, call.arguments, call.ok, call.error) == ("terminal", {"command": "pytest"}, ok, error)
    assert (call.seconds is None) if result is None else (call.seconds > 0)


def test_a_request_outlasts_a_compaction_and_keeps_apart_from_other_sessions(db):
    db.chat("a", "deploy", end_reason="compression").chat("b", "tidy")
    db.tool_call("a", "build", {}, "ok", "1")
    db.tool_call("b", "sweep", {}, "ok", "1")
    db.chat("a2", "[CONTEXT SUMMARY]: building", parent_session_id="a").tool_call("a2", "ship", {}, "ok", "2")
    source = open_source(db.home)
    steps = {request.goal.text: [call.name for call in request.calls] for request in source.requests()}
    assert steps == {"deploy": ["build", "ship"], "tidy": ["sweep"]}
    assert [len(request.calls) for request in source.requests(["a"])] == [2]
