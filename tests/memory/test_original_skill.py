import io
import json
import sqlite3
from contextlib import closing

import pytest

from hermes_synapse import Memory
from hermes_synapse.memory.transfer import original
from tests.support.memories import T0, texts
from tests.support.stores import bytes_on_disk
from tests.support.tasks import fake_token

SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE insights (insight_id TEXT PRIMARY KEY, insight_type TEXT, content TEXT, tags TEXT, created_at REAL,
    updated_at REAL, confidence REAL, reference_context TEXT);
CREATE INDEX idx_insights_type ON insights (insight_type);
CREATE VIRTUAL TABLE memory_fts USING fts5(entry_id, content, category, tags, created_at, metadata);
"""
INSIGHT = (
    "a1",
    "preference",
    "我喜欢用 Python 写脚本，不喜欢重型框架",
    '["preference", "Python"]',
    T0,
    T0 + 5,
    0.7,
    "chat",
)
ENTRY = ("b2", "The logger listens on port 8125", "ops", '["net"]', T0 + 9, '{"host": {"rack": 4}}')


def write(path, insights=(INSIGHT,), entries=(ENTRY,)):
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.executescript(SCHEMA)
        connection.executemany("INSERT INTO insights VALUES (?, ?, CAST(? AS TEXT), ?, ?, ?, ?, ?)", insights)
        connection.executemany("INSERT INTO memory_fts VALUES (?, ?, ?, ?, ?, ?)", entries)
    return path


def rows(path):
    with closing(sqlite3.connect(path)) as connection:
        return [connection.execute(f"SELECT * FROM {table}").fetchall() for table in ("insights", "memory_fts")]


def test_both_tables_arrive_whole_and_the_backup_is_named(tmp_path, caplog):
    path = write(tmp_path / "insights.db")
    Memory(path).close()
    with Memory(path) as memory:
        ((insight,), (entry,)) = memory.recall("脚本"), memory.recall("logger port")
    tags = json.dumps(insight.tags), json.dumps(entry.tags)
    times = insight.stated_at, insight.confirmed_at
    assert (insight.id, insight.kind, insight.text, tags[0], *times, insight.confidence, insight.context) == INSIGHT
    assert (entry.id, entry.text, entry.category, tags[1], entry.stated_at, json.dumps(entry.metadata)) == ENTRY
    assert insight.category is None
    assert "insights.db.original" in caplog.text
    assert rows(tmp_path / "insights.db.original") == [[INSIGHT], [ENTRY]]


def test_odd_rows_arrive_too_and_survive_an_export(tmp_path):
    insights = [
        (None,) * 8,
        ("", "", "", "", "", "", "", ""),
        ("b2", "new type", b"bad \xff bytes", "a, b", "2026-05-28 09:30", "never", "high", b"\x00"),
        ("long", "fact", "I like tea. " * 5000, '{"not": "a list"}', -1, 1e30, 70, None),
        ("twin", "preference", "I like tea", "[1, null]", T0 * 1000, None, -1, None),
        ("twin 2", "preference", "I like tea", '["\\ud83d"]', T0, T0, 0.5, None),
    ]
    odd = ("not json", "[1]", '{"n": NaN, "m": 1e999}', "[" * 200 + "]" * 200, '{"half": "\\ud83d"}', 7)
    entries = [ENTRY, ENTRY, (None,) * 6, *((7, 8, 9, 10, "x", metadata) for metadata in odd)]
    with Memory(write(tmp_path / "insights.db", insights, entries)) as memory, Memory(None) as copy:
        facts = {fact.id: fact for fact in memory.facts()}
        assert len(facts) == len(insights) + len(entries)
        assert (facts["b2"].tags, facts["b2-3"].text, facts["7"].metadata) == (
            ("a", "b"),
            ENTRY[1],
            {"value": "not json"},
        )
        assert memory.card()
        assert memory.curated().text
        memory.export_jsonl(file := io.BytesIO())
        copy.import_jsonl(io.BytesIO(file.getvalue()))
        assert copy.facts() == memory.facts()
        assert memory.dream(force=True).ran
        memory.forget("b2-2")
        assert ENTRY[1] not in texts(memory.facts(state=None))


def test_secrets_stay_in_the_backup_only(tmp_path):
    token = fake_token()
    insights = [("a", token, f"use {token}", json.dumps([token]), T0, T0, 1, token)]
    entries = [("b", token, token, token, T0, json.dumps({"k": [token]})), ("c", "x", "", "", T0, f"{{{token}")]
    with Memory(path := write(tmp_path / "insights.db", insights, entries)) as memory:
        assert len(memory.facts()) == 3
        assert token[4:].lower().encode() not in bytes_on_disk(path).lower()


def test_a_failed_migration_leaves_the_file_as_it_was(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    path = write(tmp_path / "insights.db")
    monkeypatch.setattr(original.Intake, "_entry", interrupt)
    with pytest.raises(KeyboardInterrupt):
        Memory(path)
    assert rows(path) == [[INSIGHT], [ENTRY]]
    assert not list(tmp_path.glob("*.original*"))
