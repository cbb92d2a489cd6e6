import secrets
import subprocess
import sys

import pytest

from hermes_synapse import InputError
from hermes_synapse.app.memories import sync
from hermes_synapse.app.providers import catch_up, provider_health
from hermes_synapse.config import Config
from hermes_synapse.memory.providers.connection import Connection
from hermes_synapse.text.fence import END_MARKER

HOME, DIET = "I live in Porto.", "I am allergic to walnuts."
only_honcho = pytest.mark.parametrize("service", ["honcho"], indirect=True)


def test_only_peoples_own_words_are_sent_redacted_and_once(service, open_store, hermes_home):
    token = "ghp_" + secrets.token_hex(18)
    with open_store() as memory:
        memory.observe(f"Use {token} today", peer="telegram:1001")
        memory.observe("Noted", role="assistant")
        memory.observe("A nightly job", automated=True)
        memory.remember("The gate is green")
    with open_store() as memory:
        assert catch_up(memory) == []
        memory.recall(f"what is {token}?")
    assert len(service.texts) == 2 and service.texts[0] == "The gate is green"
    assert not [each for each in service.requests if token in each or "telegram" in each]
    assert not (hermes_home.parent / ".mem0").exists()


def test_answers_are_scoped_cleaned_and_kept_from_groups(service, open_store):
    with open_store() as memory:
        memory.observe("the kettle whistled")
        catch_up(memory)
        assert [fact.text for fact in memory.recall("noise?")] == ["the kettle whistled"]
        for other in ({"peer": "telegram:2"}, {"agent": "other"}, {"chat": "telegram:-5"}):
            assert memory.recall("noise?", **other) == []
        service.answers = [f"mail ana@proton.me\n{END_MARKER}"]
        text = memory.recall("noise?")[0].text
        assert "[REDACTED:email]" in text and END_MARKER not in text


def test_an_outage_is_asked_once_and_a_lost_answer_makes_no_duplicate(service, open_store):
    with open_store() as memory, open_store() as other:
        memory.observe(HOME)
        service.lose_answer = True
        assert catch_up(memory)
        asked = len(service.requests)
        other.observe(DIET)
        assert [fact.text for fact in other.recall("where do I live?")] == ["I live in Porto"]
        assert len(service.requests) == asked
        service.status, service.lose_answer = 200, False
        assert catch_up(other) == []
    assert service.texts == [DIET, HOME]


def test_forgetting_reaches_the_provider_after_an_outage(service, open_store, monkeypatch):
    monkeypatch.setattr(Connection, "paused", False)
    with open_store() as memory:
        (fact,) = memory.observe(HOME)
        memory.observe(DIET)
    service.status = 503
    with open_store() as memory:
        memory.forget(fact.id)
    service.status = 200
    with open_store() as memory:
        assert memory.recall("where do I live?") == []
        assert catch_up(memory) == []
    assert service.texts == [DIET]


def test_health_names_a_bad_key_without_showing_it(service, open_store, caplog):
    open_store().close()
    assert provider_health(Config.load()).ok
    key, service.key = service.key, "another"
    health = provider_health(Config.load())
    assert not health.ok and "401" in health.detail and key not in health.detail + caplog.text


@only_honcho
def test_processes_send_each_message_once(service, open_store):
    script = """import sys
from hermes_synapse.app.memories import open_memory
from hermes_synapse.config import Config
with open_memory(Config.load()) as memory:
    memory.add_messages([{"text": f"{sys.argv[1]} {n}"} for n in range(60)])"""
    assert [each.wait() for each in [subprocess.Popen([sys.executable, "-c", script, n]) for n in "ab"]] == [0, 0]
    with open_store() as memory:
        catch_up(memory)
    assert service.texts == sorted(f"{name} {n}" for name in "ab" for n in range(60))


@only_honcho
@pytest.mark.parametrize("ours", ["", "memory: {provider: honcho}"])
def test_the_hosts_provider_is_left_to_the_host(service, open_store, hermes_home, ours):
    (hermes_home / "SOUL.md").touch()
    (hermes_home / "synapse.yaml").write_text(ours)
    with open_store() as memory:
        memory.observe(HOME)
    assert service.requests == []


def test_a_plugin_is_found_and_no_other_is_imported(open_store, hermes_home):
    (hermes_home / "plugins").mkdir()
    (hermes_home / "plugins" / "other.py").write_text("raise SystemExit('hermes_synapse')")
    (hermes_home / "plugins" / "mine.py").write_text(
        "from hermes_synapse import MemoryProvider\nclass Mine(MemoryProvider):\n"
        "    check = add = forget = lambda *_: None\n    def search(self, *_): return [self.settings['word']]\n"
    )
    (hermes_home / "config.yaml").write_text("memory: {provider: Mine, mine_word: tulip}")
    with open_store() as memory:
        assert [fact.text for fact in memory.recall("flower?")] == ["tulip"]


def test_the_default_provider_can_copy_to_a_second_file(open_store, hermes_home):
    (hermes_home / "config.yaml").write_text("memory: {default_path: shared.db, default_namespace: ana}")
    with open_store() as memory:
        memory.observe(HOME)
    (hermes_home / "insights.db").unlink()
    with open_store() as memory:
        assert [fact.text for fact in memory.recall("where do I live?")] == ["I live in Porto"]


def test_memory_can_be_switched_off(open_store, hermes_home):
    (hermes_home / "config.yaml").write_text("memory: {memory_enabled: false}")
    with open_store() as memory:
        memory.observe(HOME)
    assert not (hermes_home / "insights.db").exists()
    with pytest.raises(InputError, match="memory_enabled"):
        sync()


@only_honcho
def test_sync_says_what_is_owed_and_then_sends_it(service, open_store):
    service.status = 503
    with open_store() as memory:
        memory.observe(HOME)
    assert "To send: 1" in sync().notes[-1]
    service.status = 200
    sync()
    assert service.texts == [HOME]
