import json

import pytest

from hermes_synapse.hosts.hermes import threads
from hermes_synapse.hosts.hermes.plugin import Plugin
from hermes_synapse.hosts.hermes.turns import Place
from tests.support.hermes import StateDb, direct_chat, group_chat


class Bench:
    """Calls the hooks as the host does. The owner, a guest and a group have each named an allergy."""

    def __init__(self, folder):
        self.folder, self.db, self.bound = folder, StateDb(folder), Place()
        self.db.chat("own", "I am allergic to walnuts.", "Noted.", **direct_chat("1001"))
        self.db.chat("guest", "I am allergic to shrimp.", "Noted.", **direct_chat("2002"))
        self.db.chat("group", "I am allergic to pollen.", "Noted.", **group_chat("-100", "1001"))
        self.configure()

    def home(self):
        return self.folder

    def place(self):
        return self.bound

    def configure(self, **settings):
        settings = {"turn_seconds": 120, "job_seconds": 120, **settings}
        owner = ["telegram:1001", "discord:77", "slack:U1"]
        (self.folder / "synapse.yaml").write_text(json.dumps({"owner": owner, "persistence": True, "plugin": settings}))
        self.plugin = Plugin(self)

    def turn(self, message, platform="cli", session="now", sender="", history=(), place=None):
        self.bound = place or Place()
        added = self.plugin.pre_llm_call(
            session_id=session, user_message=message, platform=platform, sender_id=sender, conversation_history=history
        )
        return added["context"] if added else ""

    def tool(self, name, session="now", **arguments):
        return json.loads(self.plugin.tool(f"synapse_{name}", arguments, session_id=session))

    def end_turn(self):
        self.plugin.on_session_end()
        assert self.plugin.home().settle(120)


@pytest.fixture
def bench(hermes_home, monkeypatch):
    monkeypatch.setattr(threads, "_reported", {})
    return Bench(hermes_home)
