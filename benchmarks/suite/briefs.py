"""Briefs, and the Hermes databases that the table of targets and the quality measurement share with them."""

import itertools
import random
import sqlite3
from contextlib import closing

from hermes_synapse.app.briefs import Briefer, brief
from hermes_synapse.transcripts import open_source

from . import Benchmark

# The columns and the indexes of Hermes Agent 0.19 that bear on reading.
_SCHEMA = """
PRAGMA journal_mode = WAL;
CREATE TABLE sessions (id TEXT PRIMARY KEY, source TEXT, chat_id TEXT, chat_type TEXT);
CREATE TABLE messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT, session_id TEXT, role TEXT, content TEXT, tool_call_id TEXT, tool_calls TEXT,
    tool_name TEXT, effect_disposition TEXT, timestamp REAL, token_count INTEGER, finish_reason TEXT, reasoning TEXT,
    reasoning_content TEXT, reasoning_details TEXT, codex_reasoning_items TEXT, codex_message_items TEXT,
    platform_message_id TEXT, observed INTEGER DEFAULT 0, active INTEGER DEFAULT 1, compacted INTEGER DEFAULT 0,
    api_content TEXT);
CREATE INDEX idx_messages_session_active ON messages(session_id, active, timestamp);
"""
_COMMON = "the to and I a of it you is that for in we this with on can what please then"
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
GROUP = "telegram:-1"


def write_database(path, messages, group=False):
    """`messages` are (session, role, content, time), on the command line or in the chat `GROUP`."""
    place = ("telegram", "-1", "group") if group else ("cli", None, None)
    with closing(sqlite3.connect(path)) as db, db:
        db.executescript(_SCHEMA)
        db.executemany("INSERT INTO messages (session_id, role, content, timestamp) VALUES (?, ?, ?, ?)", messages)
        db.execute("INSERT INTO sessions SELECT DISTINCT session_id, ?, ?, ? FROM messages", place)
    return path


def sentences(count, words, seed):
    """Invented prose: half of it common words, half from 20,000 others with Zipf's frequencies."""
    chance = random.Random(0)
    vocabulary = ["".join(chance.choices(_SYLLABLES, k=chance.randint(2, 4))) for _ in range(20_000)]
    weights = list(itertools.accumulate(1 / (rank + 10) for rank in range(len(vocabulary))))
    chance.seed(seed)
    common = _COMMON.split()
    for _ in range(count):
        rare = chance.choices(vocabulary, cum_weights=weights, k=chance.randint(words // 4, words * 3 // 4))
        yield " ".join(f"{chance.choice(common)} {word}" for word in rare).capitalize() + chance.choice("..?")


def write_history(path, count):
    """`count` messages of about 130 characters, 50 to a session."""
    messages = (
        (f"20260101_000000_{n // 50:06x}", ("user", "assistant")[n % 2], text, 1.76e9 + 60.0 * n)
        for n, text in enumerate(sentences(count, 24, seed=1))
    )
    return write_database(path, messages)


def goals(count):
    return list(sentences(count, 8, seed=2))


class Briefs(Benchmark):
    params = (1_000, 100_000)
    param_names = ("messages",)

    def setup_cache(self):
        for messages in self.params:
            write_history(f"{messages}.db", messages)

    def setup(self, messages):
        self.path = f"{messages}.db"
        self.goals = goals(300)  # more than a Briefer remembers
        self.briefer = Briefer(self.path)
        self.briefer.brief("warm")

    def time_read(self, messages):
        open_source(self.path).turns()

    def time_cold_start(self, messages):
        brief(self.goals[0], self.path)

    def time_300_briefs(self, messages):
        for goal in self.goals:
            self.briefer.brief(goal)

    peakmem_300_briefs = time_300_briefs
