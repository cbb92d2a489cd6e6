"""OpenClaw's files for tests, in the layouts of its version 2026.9."""

import json
import sqlite3
from contextlib import closing

from tests.support.hermes import START


def events(*messages):
    """A header and a chain of events. Texts alternate between user and assistant; a dict is a whole message."""
    chain = [{"type": "session", "version": 4, "id": "header"}]
    for n, message in enumerate(messages):
        if isinstance(message, str):
            message = {"role": ("user", "assistant")[n % 2], "content": [{"type": "text", "text": message}]}
        link = {"id": f"e{n}", "parentId": f"e{n - 1}" if n else None}
        chain.append({"type": "message", **link, "message": {"timestamp": (START + n) * 1000, **message}})
    return chain


def write_jsonl(agent, session, chain, key="agent:main:main", **entry):
    """Add a transcript to the agent's folder, and to its index unless `key` is None."""
    folder = agent / "sessions"
    folder.mkdir(parents=True, exist_ok=True)
    index = folder / "sessions.json"
    listed = json.loads(index.read_text()) if index.exists() else {}
    index.write_text(json.dumps(listed | ({key: {"sessionId": session, **entry}} if key else {})))
    file = folder / f"{session}.jsonl"
    file.write_text("".join(json.dumps(event, ensure_ascii=False) + "\n" for event in chain), encoding="utf-8")
    return file


def write_sqlite(agent, session, chain, key="agent:main:main", live=None, **entry):
    """Add a transcript to the agent's database. `live` lists the places of the live events, if the host has."""
    import zstandard

    file = agent / "agent" / "openclaw-agent.sqlite"
    file.parent.mkdir(parents=True, exist_ok=True)
    with closing(sqlite3.connect(file)) as db, db:
        db.executescript(
            """CREATE TABLE IF NOT EXISTS session_nodes (session_key, current_session_id, entry_json);
            CREATE TABLE IF NOT EXISTS session_windows (session_id, session_key);
            CREATE TABLE IF NOT EXISTS transcript_events (session_id, seq, event_json, event_zstd);
            CREATE TABLE IF NOT EXISTS session_transcript_active_events (session_id, event_seq);"""
        )
        if key:
            db.execute("INSERT INTO session_nodes VALUES (?, ?, ?)", (key, session, json.dumps(entry)))
            db.execute("INSERT INTO session_windows VALUES (?, ?)", (session, key))
        for seq, text in enumerate(map(json.dumps, chain)):
            stored = (None, zstandard.compress(text.encode())) if len(text) > 1024 else (text, None)
            db.execute("INSERT INTO transcript_events VALUES (?, ?, ?, ?)", (session, seq, *stored))
        db.executemany("INSERT INTO session_transcript_active_events VALUES (?, ?)", [(session, n) for n in live or ()])
    return file
