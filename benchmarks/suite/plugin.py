"""The hooks that Hermes Agent calls in a turn."""

import sqlite3
from contextlib import closing
from itertools import count
from pathlib import Path

from hermes_synapse.hosts.hermes.plugin import Plugin
from hermes_synapse.hosts.hermes.turns import Place

from .briefs import goals
from .sync import OnSyncedHome, write_synced_home

_TURNS_IN_SESSION = 25
_PATIENCE = 600


class Terminal:
    """Stands for the host: one person's sessions on the command line, after so many messages and 1,000 facts."""

    def __init__(self, folder, messages):
        self._folder, self._turns, self._history = Path(folder), count(), []
        self.database = self._folder / "state.db"
        if not self.database.exists():
            write_synced_home(self._folder, messages)
        (self._folder / "synapse.yaml").write_text(f"persistence: true\nplugin: {{turn_seconds: {_PATIENCE}}}")
        self._plugin, self._session = Plugin(self), ""

    def home(self):
        return self._folder

    def place(self):
        return Place()

    def store(self, message):
        """The host's own part of a turn."""
        number = next(self._turns)
        if number % _TURNS_IN_SESSION == 0:
            self._session, self._history = f"live{number}", []
        with closing(sqlite3.connect(self.database)) as db, db:
            db.execute("INSERT OR IGNORE INTO sessions (id, source) VALUES (?, 'cli')", (self._session,))
            db.executemany(
                "INSERT INTO messages (session_id, role, content, timestamp) VALUES (?, ?, ?, ?)",
                [(self._session, *said, 1.78e9 + number) for said in (("user", message), ("assistant", "Noted."))],
            )

    def hooks(self, message):
        """All that the plugin does on the host's thread. Returns what it added."""
        given = {"session_id": self._session, "platform": "cli", "user_message": message}
        added = self._plugin.pre_llm_call(**given, conversation_history=list(self._history))
        text = added["context"] if added else ""
        self._history.append({"role": "user", "content": message, "api_content": f"{message}\n\n{text}"})
        self._history.append({"role": "assistant", "content": "Noted."})
        self._plugin.post_llm_call(**given, conversation_history=list(self._history))
        self._plugin.on_session_end()
        return text

    def settle(self):
        self._plugin.home().settle(_PATIENCE)

    def close(self):
        self.settle()
        self._plugin.home().ask(lambda service: service.resident.close(), _PATIENCE)


class Turns(OnSyncedHome):
    def setup(self, messages):
        super().setup(messages)
        self.terminal, self.asked = Terminal(self.home, messages), goals(5)

    def teardown(self, messages):
        self.terminal.close()

    def time_5_turns_with_their_background_work(self, messages):
        for message in self.asked:
            self.terminal.store(message)
            self.terminal.hooks(message)
            self.terminal.settle()

    peakmem_5_turns = time_5_turns_with_their_background_work
