"""Syncing a Hermes database, and briefing from the store."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from hermes_synapse.app.memories import brief_from, open_memory, sync
from hermes_synapse.config import Config

from . import Benchmark
from .briefs import goals, sentences, write_history


def add_turn(path):
    """One more message in the latest session."""
    with closing(sqlite3.connect(path)) as db, db:
        db.execute(
            """INSERT INTO messages (session_id, role, content, timestamp)
            SELECT session_id, 'user', content || id, timestamp + 60 FROM messages ORDER BY id DESC LIMIT 1"""
        )


def write_synced_home(home, messages):
    """A Hermes home whose history is in the store, with 1,000 facts."""
    home.mkdir(exist_ok=True)
    write_history(home / "state.db", messages)
    (home / "synapse.yaml").write_text("persistence: true\n")
    config = Config.load(home)
    with open_memory(config) as memory:
        sync(config=config, memory=memory)
        for text in sentences(1000, 8, seed=3):
            memory.remember(text)


class OnSyncedHome(Benchmark):
    """The store knows its source by its path, so each sample gets a fresh copy in the same place."""

    params = (1_000, 100_000)
    param_names = ("messages",)

    def setup_cache(self):
        for messages in self.params:
            write_synced_home(Path("home").resolve(), messages)
            Path("home").rename(str(messages))

    def setup(self, messages):
        shutil.rmtree("home", ignore_errors=True)
        self.home = shutil.copytree(str(messages), Path("home").resolve())


class Synced(OnSyncedHome):
    def setup(self, messages):
        super().setup(messages)
        self.path, self.config = self.home / "state.db", Config.load(self.home)
        self.memory, self.goals = open_memory(self.config), goals(20)
        sync(config=self.config, memory=self.memory)

    def teardown(self, messages):
        self.memory.close()

    def time_nothing_new(self, messages):
        sync(config=self.config, memory=self.memory)

    def time_one_new_turn(self, messages):
        add_turn(self.path)
        sync(config=self.config, memory=self.memory)

    def time_20_briefs(self, messages):
        for goal in self.goals:
            brief_from(self.memory, goal, config=self.config)

    peakmem_20_briefs = time_20_briefs

    def peakmem_first_sync(self, messages):
        config = Config.load(self.home, store=self.home / "empty")
        with open_memory(config) as memory:
            sync(config=config, memory=memory)
