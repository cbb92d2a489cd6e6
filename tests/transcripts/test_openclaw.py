import json
import sqlite3
import sys
from contextlib import closing

import pytest

from hermes_synapse.errors import InputError, MissingExtraError
from hermes_synapse.text.fence import fence
from hermes_synapse.transcripts import Curated, open_source
from tests.support.hermes import START
from tests.support.openclaw import events, write_jsonl, write_sqlite

LONG = "ferns were watered " * 20_000 + "today"


@pytest.fixture
def agent(tmp_path):
    return tmp_path / "agents" / "main"


@pytest.fixture(params=[write_jsonl, write_sqlite])
def write(request):
    return request.param


def texts(path):
    return [turn.text for turn in open_source(path).turns()]


def test_every_way_to_name_an_agent_reads_the_same(tmp_path, agent, write):
    file = write(agent, "s", events("我喜欢蕨类\u2028植物", LONG))
    for path in (tmp_path, agent.parent, agent, file.parent, file):
        turns = open_source(path).turns()
        assert [(turn.role, turn.text, turn.time) for turn in turns] == [
            ("user", "我喜欢蕨类\u2028植物", START),
            ("assistant", LONG, START + 1),
        ]
        assert {(turn.origin.agent, turn.origin.peer) for turn in turns} == {("main", "local")}


def test_an_abandoned_branch_is_left_out(agent, write):
    chain = events("question", "answer", "ABANDONED", "ABANDONED too", "instead", "fine")
    chain[5]["parentId"] = "e1"
    assert texts(write(agent, "s", chain)) == ["question", "answer", "instead", "fine"]


def test_the_databases_own_list_of_live_events_decides(agent):
    assert texts(write_sqlite(agent, "s", events("kept", "kept too", "REWOUND"), live=[1, 2])) == ["kept", "kept too"]


def test_agents_are_kept_apart(tmp_path, agent, write):
    write(agent.with_name("ops"), "s", events("release moved"), "agent:ops:main")
    assert texts(tmp_path) == ["release moved"]
    write(agent.with_name("art"), "s", events("paint it"), "agent:art:main")
    with pytest.raises(InputError, match="art, ops; choose one"):
        open_source(tmp_path)
    write(agent, "s", events("for main"))
    assert texts(tmp_path) == ["for main"]
    assert "art, ops" in open_source(tmp_path).notes[0]
    assert texts(agent.with_name("ops")) == ["release moved"]


def test_each_agent_has_the_memory_of_its_own_workspace(tmp_path, agent):
    for name, workspace in (("main", "workspace"), ("ops", "workspace-ops")):
        write_jsonl(agent.with_name(name), "s", events("hi"))
        (tmp_path / workspace).mkdir()
        (tmp_path / workspace / "MEMORY.md").write_text(f"of {name}")
    assert open_source(tmp_path).curated() == Curated(memory=("of main",))
    assert open_source(agent.with_name("ops") / "sessions" / "s.jsonl").curated() == Curated(memory=("of ops",))


@pytest.mark.parametrize(
    ("key", "peer", "chat", "automated"),
    [
        ("agent:main:telegram:direct:7", "telegram:7", "telegram:7", False),
        ("agent:main:slack:work:dm:u1:thread:9", "slack:u1", "slack:u1", False),
        ("agent:main:direct:7", "openclaw:7", "openclaw:7", False),
        ("agent:main:telegram:group:-5:topic:2", "telegram:unknown", "telegram:-5", False),
        ("agent:main:subagent:1234", "local", "local", True),
        ("agent:main:cron:job:run:1", "local", "local", True),
        (None, "openclaw:unknown", "openclaw:s", False),
    ],
)
def test_the_key_says_whose_a_session_is(agent, write, key, peer, chat, automated):
    write(agent, "s", events("hi", "hello"), key)
    assert {(t.origin.peer, t.origin.chat, t.origin.automated) for t in open_source(agent).turns()} == {
        (peer, chat, automated)
    }


def test_people_who_share_the_main_session_are_told_apart(agent, write):
    block = 'Conversation info (untrusted metadata):\n```json\n{"sender_id": "%s", "sender": "Bo"}\n```\n\n'
    quote = "Replied message (untrusted, for context):\n```json\n{}\n```\n\n"
    stored = {"senderId": "9", "senderIdentity": {"pluginId": "signal"}}
    chain = events(
        block % "7" + quote + block % "1" + "I am allergic",
        "[[reply_to_current]] noted",
        block % "openclaw-control-ui" + "[Mon 2026-02-23 10:54 GMT-7] mine",
        "yours",
        {"role": "user", "content": "third", "__openclaw": stored},
    )
    write(agent, "s", chain, lastChannel="telegram")
    assert [(turn.text, turn.origin.peer) for turn in open_source(agent).turns()] == [
        ("I am allergic", "telegram:7"),
        ("noted", "telegram:7"),
        ("mine", "local"),
        ("yours", "local"),
        ("third", "signal:9"),
    ]


@pytest.mark.parametrize("prompt", ["[Subagent Context] count", "[cron:1 daily] report", fence("brief")])
def test_an_automated_prompt_and_its_answer(agent, prompt):
    turns = open_source(write_jsonl(agent, "s", events(prompt, "done", "mine", "HEARTBEAT_OK"))).turns()
    assert [turn.origin.automated for turn in turns] == [True, True, False]


def test_requests_and_revisions(agent, write):
    call = {"type": "toolCall", "id": "c", "name": "read", "arguments": {"path": "log"}}
    chain = events(
        "read the log",
        {"role": "assistant", "content": [{"type": "thinking", "thinking": "hm"}, call]},
        {"role": "toolResult", "toolCallId": "c", "content": [{"type": "text", "text": "absent"}], "isError": True},
        "there is none",
    )
    write(agent, "s", chain)
    source = open_source(agent)
    (request,) = source.requests(["s"])
    assert [(c.name, c.arguments, c.error, c.seconds) for c in request.calls] == [
        ("read", {"path": "log"}, "absent", 1)
    ]
    assert (request.goal.text, request.answer.text) == ("read the log", "there is none")
    before = source.revisions()
    write(agent, "t", events("later"), "agent:main:other")
    assert source.revisions().keys() == {"s", "t"}
    assert source.revisions()["s"] == before["s"]


def test_a_transcript_that_was_imported_or_deleted_is_not_read_from_its_file(agent):
    write_jsonl(agent, "s", events("STALE"))
    write_sqlite(agent, "s", events("imported"))
    file = write_jsonl(agent, "gone", events("DELETED"), "agent:main:other")
    file.rename(f"{file}.deleted.2026-01-01")
    assert texts(agent) == ["imported"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_transcript_saved_by_an_editor(tmp_path, encoding):
    file = tmp_path / "Chat.JSONL"
    file.write_bytes("\r\n\r\n".join(json.dumps(e, ensure_ascii=False) for e in events("olá", "oi")).encode(encoding))
    assert texts(file) == ["olá", "oi"]


def test_a_damaged_line_is_reported_and_a_half_written_one_is_not(agent):
    file = write_jsonl(agent, "s", events("one", "two", "three"))
    lines = file.read_bytes().splitlines()
    file.write_bytes(b"\n".join([*lines[:2], lines[2][:20], lines[3], '{"type": "我'.encode()[:-1]]))
    source = open_source(file)
    assert [turn.text for turn in source.turns()] == ["one", "three"]
    assert source.notes == [f"{file}: skipped 1 line(s) that are not JSON objects, first line 3"]


def test_a_damaged_frame_is_reported(agent):
    file = write_sqlite(agent, "s", events("one", LONG, "three"))
    with closing(sqlite3.connect(file)) as db, db:
        db.execute("UPDATE transcript_events SET event_zstd = x'00010203' WHERE event_zstd IS NOT NULL")
    source = open_source(file)
    assert [turn.text for turn in source.turns()] == ["one", "three"]
    assert source.notes == ["session s: skipped 1 damaged event(s)"]


def test_other_json_lines_are_refused(tmp_path):
    (tmp_path / "tasks.jsonl").write_text('{"type": "review", "goal": "x"}\n')
    with pytest.raises(InputError, match="not an OpenClaw transcript"):
        texts(tmp_path / "tasks.jsonl")


def test_compressed_events_name_the_extra_that_reads_them(agent, monkeypatch):
    file = write_sqlite(agent, "s", events("one", LONG))
    monkeypatch.setitem(sys.modules, "zstandard", None)
    with pytest.raises(MissingExtraError, match=r"hermes-synapse\[openclaw\]"):
        texts(file)
