"""Databases that Hermes Agent's own `SessionDB` wrote."""

import json

import pytest

from hermes_synapse.transcripts import open_source
from tests.support.hermes import START, direct_chat, real_hermes

SUMMARY = "[CONTEXT COMPACTION — REFERENCE ONLY] Earlier turns: SUMMARY\n\n--- END OF CONTEXT SUMMARY — respond ---"
TALK = ["plan the trip", "which city?", "Porto", "booked", "and a hotel", "done"]
CALL = {"id": "c1", "type": "function", "function": {"name": "terminal", "arguments": json.dumps({"command": "ls"})}}


def messages(texts, first=0):
    return [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(texts, first)]


def say(host, session, items):
    for item in items:
        host.append_message(session, **item)


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    home = tmp_path_factory.mktemp("real")
    kept = [*messages(TALK[:3]), {"role": "assistant", "content": SUMMARY}, *messages(TALK[4:])]
    with real_hermes(home) as host:
        host.create_session("undo", "cli")
        say(host, "undo", messages(["keep this", "kept", "UNDONE", "UNDONE too"]))
        host.rewind_to_message("undo", 3)

        host.create_session("parts", "cli")
        image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
        host.append_message("parts", "user", [{"type": "text", "text": "é o forno?"}, image], timestamp=START)
        host.append_message("parts", "user", "mine", api_content="mine <memory-context>RECALLED</memory-context>")
        host.append_message("parts", "assistant", "yes", reasoning="REASONING")

        host.create_session("twice", "cli")
        say(host, "twice", messages(TALK))
        host.archive_and_compact("twice", kept)
        say(host, "twice", messages(["and a hotel", "again?"]))
        host.archive_and_compact("twice", [*kept[:4], *messages(["and a hotel", "again?"])])
        say(host, "twice", messages(["Porto"]))

        host.create_session("old", **direct_chat("1001"))
        say(host, "old", messages(TALK))
        host.end_session("old", "compression")
        host.create_session("new", "telegram", parent_session_id="old")
        say(host, "new", [*kept, *messages(["Porto", "still booked"])])

        host.create_session("trunk", "cli")
        say(host, "trunk", messages(TALK[:2]))
        host.create_session("branch", "cli", parent_session_id="trunk", model_config={"_branched_from": "trunk"})
        say(host, "branch", messages([*TALK[:2], "Braga"]))

        host.create_session("tools", "cli")
        work = [
            {"role": "user", "content": "list the files"},
            {"role": "assistant", "content": "", "tool_calls": [CALL]},
            {"role": "tool", "content": '{"output": "a.txt", "exit_code": 0}', "tool_call_id": "c1"},
        ]
        say(host, "tools", work)
        host.archive_and_compact("tools", [work[0], {"role": "assistant", "content": SUMMARY}, *work[1:]])
        say(host, "tools", [*work[1:], {"role": "assistant", "content": "one file"}])

        host.create_session("gone", "cli")
        say(host, "gone", messages(["DELETED"]))
        host.delete_session("gone")
    return open_source(home)


@pytest.mark.parametrize(
    ("session", "expected"),
    [
        ("undo", ["keep this", "kept"]),
        ("parts", ["é o forno?", "mine", "yes"]),
        ("twice", [*TALK, "and a hotel", "again?", "Porto"]),
        ("old", TALK),
        ("new", ["Porto", "still booked"]),
        ("branch", ["Braga"]),
        ("gone", []),
    ],
)
def test_a_session_reads_as_what_was_said_once_each(source, session, expected):
    assert [turn.text for turn in source.turns() if turn.origin.session == session] == expected
    assert [turn.text for turn in source.turns([session])] == expected


def test_a_continued_chat_stays_its_users_though_the_host_does_not_name_them_again(source):
    assert {(turn.origin.peer, turn.origin.chat) for turn in source.turns(["new"])} == {("telegram:1001",) * 2}


def test_times_are_the_hosts(source):
    assert source.turns(["parts"])[0].time == START


def test_a_compaction_neither_repeats_a_call_nor_hides_one_that_was_made_again(source):
    (request,) = source.requests()
    assert (request.goal.text, request.answer.text) == ("list the files", "one file")
    assert [(call.name, call.arguments, call.ok) for call in request.calls] == [
        ("terminal", {"command": "ls"}, True)
    ] * 2
