"""Hermes homes for tests: `StateDb` writes one quickly, and `real_hermes` has Hermes Agent's own code write it."""

import itertools
import json
import os
import sqlite3
import subprocess
from contextlib import closing, contextmanager
from pathlib import Path

from tests.support.programs import hermes_python

START = 1_780_000_000.0  # 2026-05-28

# The columns that we read, and one that we must not.
_SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS sessions (
    id TEXT PRIMARY KEY, source TEXT NOT NULL, user_id TEXT, session_key TEXT, chat_id TEXT, chat_type TEXT,
    thread_id TEXT, model_config TEXT, parent_session_id TEXT, end_reason TEXT, profile_name TEXT);
CREATE TABLE IF NOT EXISTS messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT, session_id TEXT NOT NULL, role TEXT NOT NULL, content TEXT,
    tool_call_id TEXT, tool_calls TEXT, timestamp REAL NOT NULL, observed INTEGER DEFAULT 0,
    active INTEGER DEFAULT 1, compacted INTEGER DEFAULT 0, api_content TEXT);
"""


def direct_chat(user, platform="telegram"):
    """The columns of a session in a direct chat."""
    key = f"agent:main:{platform}:dm:{user}"
    return {"source": platform, "user_id": user, "session_key": key, "chat_id": user, "chat_type": "dm"}


def group_chat(chat, user, platform="telegram"):
    """The columns of one member's session in a group."""
    key = f"agent:main:{platform}:group:{chat}:{user}"
    return {"source": platform, "user_id": user, "session_key": key, "chat_id": chat, "chat_type": "group"}


class StateDb:
    """`state.db` and the memory files of `home`. Nothing stays open. Undated messages lie a minute apart."""

    def __init__(self, home):
        self.home = Path(home)
        self.path = self.home / "state.db"
        self._clock = itertools.count(START, 60)
        self.home.mkdir(parents=True, exist_ok=True)
        with self.connect() as connection:
            connection.executescript(_SCHEMA)

    @contextmanager
    def connect(self):
        with closing(sqlite3.connect(self.path)) as connection:
            connection.execute("PRAGMA synchronous = OFF")
            with connection:
                yield connection

    def execute(self, statement, *parameters):
        with self.connect() as connection:
            return connection.execute(statement, parameters).lastrowid

    def chat(self, session, *texts, time=None, source="cli", **columns):
        """A session with these `columns`, unless it exists, in which user and assistant take turns to say `texts`."""
        self._insert("sessions", id=session, source=source, **columns)
        clock = self._clock if time is None else itertools.count(time)
        rows = zip(itertools.repeat(session), itertools.cycle(("user", "assistant")), texts, clock)
        with self.connect() as connection:
            connection.executemany("INSERT INTO messages (session_id, role, content, timestamp) VALUES (?,?,?,?)", rows)
        return self

    def message(self, session, role, content, **columns):
        """Add one row, and return its id."""
        columns.setdefault("timestamp", next(self._clock))
        return self._insert("messages", session_id=session, role=role, content=content, **columns)

    def tool_call(self, session, name, arguments, result, call_id="call"):
        """The assistant calls a tool. A `result` of None was never stored."""
        call = {"id": call_id, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
        self.message(session, "assistant", "", tool_calls=json.dumps([call]))
        if result is not None:
            self.message(
                session, "tool", result if isinstance(result, str) else json.dumps(result), tool_call_id=call_id
            )

    def curate(self, user=(), memory=()):
        (self.home / "memories").mkdir(exist_ok=True)
        for name, entries in (("USER.md", user), ("MEMORY.md", memory)):
            (self.home / "memories" / name).write_text("\n§\n".join(entries), encoding="utf-8")
        return self

    def _insert(self, table, **columns):
        marks = ", ".join("?" * len(columns))
        return self.execute(f"INSERT OR IGNORE INTO {table} ({', '.join(columns)}) VALUES ({marks})", *columns.values())


_REPLAY = """
import json, pathlib, sys
from hermes_state import SessionDB

database = SessionDB(pathlib.Path(sys.argv[1]))
for method, arguments, keywords in json.load(sys.stdin):
    getattr(database, method)(*arguments, **keywords)
database.close()
"""


class _Recorder:
    def __init__(self):
        self.calls = []

    def __getattr__(self, method):
        return lambda *arguments, **keywords: self.calls.append((method, arguments, keywords))


@contextmanager
def real_hermes(home):
    """Stands for the host's `SessionDB` of `home`. The calls, which return nothing, run when the block ends."""
    recorder = _Recorder()
    yield recorder
    Path(home).mkdir(parents=True, exist_ok=True)
    done = subprocess.run(
        [hermes_python(), "-c", _REPLAY, Path(home, "state.db")],
        input=json.dumps(recorder.calls),
        env={**os.environ, "HERMES_HOME": str(home)},
        cwd=home,
        capture_output=True,
        text=True,
        timeout=240,
    )
    assert done.returncode == 0, done.stderr
