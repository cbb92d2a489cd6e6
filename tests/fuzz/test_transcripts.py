"""Damage to one session of a host's files costs no other. Damage to a whole file gives at worst our own error."""

import json
import shutil
import sqlite3
from contextlib import closing, suppress

import pytest

from hermes_synapse import Memory, SynapseError, brief
from hermes_synapse.app.memories import sync
from hermes_synapse.config import Config
from hermes_synapse.transcripts import open_source
from tests.fuzz.mangling import NUMBERS, TEXTS, cases, damaged, dumps, mangled
from tests.support import openclaw
from tests.support.hermes import StateDb, group_chat

SOUND = "The heron nests by the mill"
CELLS = [*NUMBERS, *TEXTS, None, b"", b"\0", b"\xff\xfe", b"[]"]
CALL = {"id": "c", "function": {"name": "terminal", "arguments": {"command": "make all"}}}
OUTPUT = {"error": "make: not found", "exit_code": 127, "output": "", "message": ""}
ENTRY = {"sessionId": "odd", "spawnedBy": None, "origin": {"provider": "telegram"}}
CHAIN = openclaw.events(
    {"role": "user", "content": "I like tea", "__openclaw": {"senderId": "7", "senderName": "Ana"}, "provenance": {}},
    "Noted",
    {"role": "user", "content": [{"type": "text", "text": "Please build the whole greenhouse project"}]},
    {"role": "assistant", "content": [{"type": "toolCall", "id": "c", **CALL["function"]}]},
    {"role": "toolResult", "toolCallId": "c", "toolName": "terminal", "content": json.dumps(OUTPUT), "isError": True},
    {"role": "assistant", "content": "It failed"},
)


@pytest.fixture
def copies(tmp_path):
    """Fresh copies of the folder `sample`, each with a source of chance."""

    def each(sample, count):
        for chance in cases(count):
            yield chance, shutil.copytree(sample, tmp_path / "case")
            shutil.rmtree(tmp_path / "case")

    return each


@pytest.fixture
def hermes(tmp_path):
    db = StateDb(tmp_path / "sample").chat("sound", SOUND).curate(user=["Likes tea"], memory=["Uses make"])
    db.chat("old", "Please build the whole greenhouse project", end_reason="compression")
    db.tool_call("old", "terminal", {"command": "make all"}, OUTPUT, "c")
    db.message("old", "assistant", "It failed")
    db.chat("new", "[CONTEXT SUMMARY]: built", "It failed", "I like tea", parent_session_id="old")
    db.chat("group", "[Rui] I live in Porto", "Noted", **group_chat("-1", "7"))
    db.chat("cron_job_20260101_080000", "Check the disk", "Fine", source="cron")
    return db.home


@pytest.fixture
def agent(tmp_path):
    folder = tmp_path / "sample"
    openclaw.write_jsonl(folder, "sound", openclaw.events(SOUND))
    openclaw.write_sqlite(folder, "stored", [*CHAIN, *openclaw.events("long " * 300)[1:]], "agent:main:x", live=[1, 7])
    return folder


def take_in(source):
    """The texts that a search for the sound message finds after a sync."""
    config = Config(source / "home", store=source / "store")
    assert isinstance(brief("tea", source=source).text.encode(), bytes)
    with Memory(None, config=config) as memory:
        sync(source, config=config, memory=memory)
        assert sync(source, config=config, memory=memory).added == 0
        return [hit.text for hit in memory.search("heron")]


def overwrite(chance, file, table, rows="1", cells=CELLS, column=None):
    with closing(sqlite3.connect(file)) as db, db, suppress(sqlite3.IntegrityError):
        column = column or chance.choice(db.execute("SELECT name FROM pragma_table_info(?)", [table]).fetchall())[0]
        (row,) = chance.choice(db.execute(f"SELECT rowid FROM {table} WHERE {rows}").fetchall() or [(0,)])
        db.execute(f"UPDATE {table} SET {column} = ? WHERE rowid = ?", (chance.choice(cells), row))


def test_any_cell_of_hermes_may_hold_anything(hermes, copies):
    for chance, home in copies(hermes, 12):
        file = home / "state.db"
        for _ in range(6):
            overwrite(chance, file, "messages", "session_id != 'sound'")
            overwrite(chance, file, "sessions", "id IS NOT 'sound'", [*CELLS, "old", "new"])
        overwrite(chance, file, "messages", "tool_calls > ''", [dumps(chance, [mangled(chance, CALL)])], "tool_calls")
        overwrite(chance, file, "messages", "role = 'tool'", [dumps(chance, mangled(chance, OUTPUT))], "content")
        job = {"id": "job", "origin": {"platform": "telegram", "user_id": "7", "chat_id": "7"}}
        (home / "cron").mkdir()
        (home / "cron" / "jobs.json").write_text(dumps(chance, mangled(chance, {"jobs": [job]})), "utf-8")
        assert take_in(home) == [SOUND]


def test_any_field_of_openclaw_may_hold_anything(agent, copies):
    tables = ["session_nodes", "session_windows", "transcript_events", "session_transcript_active_events"]
    for chance, folder in copies(agent, 12):
        chain = [mangled(chance, event) if chance.random() < 0.4 else event for event in CHAIN]
        (folder / "sessions" / "odd.jsonl").write_text("\n".join(dumps(chance, event) for event in chain), "utf-8")
        key = chance.choice(["agent:main:odd", "agent:main:odd", "agent:main:slack:group:1", *TEXTS[:8], "dm:\ud800"])
        index = {
            "agent:main:main": {"sessionId": "sound"},
            key: mangled(chance, ENTRY) if chance.random() < 0.5 else ENTRY,
        }
        (folder / "sessions" / "sessions.json").write_text(json.dumps(index), "utf-8")
        for table in tables:
            overwrite(chance, folder / "agent" / "openclaw-agent.sqlite", table)
        assert take_in(folder) == [SOUND]


@pytest.mark.parametrize("host", ["hermes", "agent"])
def test_any_bytes_may_be_damaged(host, request, copies):
    for chance, folder in copies(request.getfixturevalue(host), 12):
        file = chance.choice(
            sorted(path for path in folder.rglob("*.*") for _ in range(path.stat().st_size // 8192 + 1))
        )
        data = file.read_bytes()
        # Most of a small database is empty pages, so the damage is aimed at a byte that is in use.
        start = chance.choice([place for place, byte in enumerate(data) if byte])
        piece = damaged(chance, data[start : start + 64])
        rest = data[start + 64 :] if chance.random() < 0.9 else b""
        file.write_bytes(data[:start] + piece.ljust(64, b"\0")[:64] + rest)
        with suppress(SynapseError):
            assert all(isinstance(turn.text, str) and turn.time >= 0 for turn in open_source(folder).turns())
            take_in(folder)
