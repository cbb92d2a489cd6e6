"""Writes the demo's conversation as Hermes Agent would have stored it."""

import json
import sqlite3
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

_DAY = 86_400
_USER = "Prefers short answers.\n§\nRuns a community greenhouse in Braga."
_SCHEMA = """
CREATE TABLE sessions (id TEXT PRIMARY KEY, source TEXT);
CREATE TABLE messages (id INTEGER PRIMARY KEY, session_id TEXT, role TEXT, content TEXT, timestamp REAL);
"""


@dataclass(frozen=True)
class Scene:
    """One session, and a task that cannot be done well without something said in it."""

    type: str
    goal: str
    needs: str
    turns: list[str]


def load_scenes(planted: dict[str, str]) -> list[Scene]:
    """The bundled conversation, with the `planted` secrets filled in."""
    scenes = json.loads(Path(__file__).with_name("conversation.json").read_text("utf-8"))
    return [Scene(**scene | {"turns": [turn.format_map(planted) for turn in scene["turns"]]}) for scene in scenes]


def write_home(home: Path, scenes: list[Scene]) -> None:
    (home / "memories").mkdir()
    (home / "memories" / "USER.md").write_text(_USER, "utf-8")
    with closing(sqlite3.connect(home / "state.db")) as database, database:
        database.executescript(_SCHEMA)
        for days_ago, scene in zip(range(len(scenes), 0, -1), scenes, strict=True):
            start = time.time() - days_ago * _DAY
            database.execute("INSERT INTO sessions VALUES (?, 'cli')", (scene.type,))
            database.executemany(
                "INSERT INTO messages VALUES (NULL, ?, ?, ?, ?)",
                [
                    (scene.type, "assistant" if number % 2 else "user", text, start + 30 * number)
                    for number, text in enumerate(scene.turns)
                ],
            )
