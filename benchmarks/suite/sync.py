"""Syncing a Hermes database, and briefing from the store."""

import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from hermes_synapse.app.memories import brief_from, open_memory, sync
from hermes_synapse.config import Config

from .briefs import goals, write_history


def add_turn(path):
    """One more message in the latest session."""
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(
            """INSERT INTO messages (session_id, role, content, timestamp)
            SELECT session_id, 'user', content || id, timestamp + 60 FROM messages ORDER BY id DESC LIMIT 1"""
        )


class Synced:
    params = (1_000, 100_000)
    param_names = ("messages",)
    timeout = 600

    def setup(self, messages):
        self.folder = tempfile.TemporaryDirectory()
        home = Path(self.folder.name)
        self.path, self.config = write_history(home / "state.db", messages), Config(home, store=home)
        self.memory, self.goals = open_memory(self.config), goals(20)
        sync(config=self.config, memory=self.memory)

    def teardown(self, messages):
        self.memory.close()
        self.folder.cleanup()

    def time_nothing_new(self, messages):
        sync(config=self.config, memory=self.memory)

    def time_one_new_turn(self, messages):
        add_turn(self.path)
        sync(config=self.config, memory=self.memory)

    def time_20_briefs(self, messages):
        for goal in self.goals:
            brief_from(self.memory, goal, config=self.config)
