import json
import secrets
import subprocess
import sys
import threading

import pytest

from hermes_synapse import InputError
from hermes_synapse.app.memories import sync
from hermes_synapse.app.providers import catch_up
from hermes_synapse.app.resident import Caller, Resident
from hermes_synapse.config import Config
from hermes_synapse.hosts.doctor import provider as doctor
from hermes_synapse.hosts.doctor.finding import attempt
from hermes_synapse.memory.providers import link, outbox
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


def health():
    (finding,) = attempt("provider", doctor.check(Config.load()), doctor.FIX)
    return finding


def test_health_names_a_bad_key_without_showing_it(service, open_store, caplog):
    open_store().close()
    assert health().status == "ok"
    key, service.key = service.key, "another"
    found = health()
    assert found.status == "problem" and "401" in found.detail and key not in found.detail + caplog.text


@only_honcho
def test_processes_send_each_message_once(service, open_store):
    script = """import sys
from hermes_synapse.app.memories import open_memory
from hermes_synapse.app.resident import Caller, Resident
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


def test_an_entry_point_is_found_and_no_other_is_loaded(open_store, hermes_home, tmp_path, monkeypatch):
    info = tmp_path / "site" / "flowers-1.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Name: flowers\nVersion: 1\n")
    points = "[hermes_synapse.memory_providers]\nbroken = missing:Nothing\nFlowers = flowers:Flowers\n"
    (info / "entry_points.txt").write_text(points)
    (info.parent / "flowers.py").write_text(
        "from hermes_synapse import MemoryProvider\nclass Flowers(MemoryProvider):\n"
        "    check = add = forget = lambda *_: None\n    def search(self, *_): return ['tulip']\n"
    )
    monkeypatch.syspath_prepend(info.parent)
    (hermes_home / "config.yaml").write_text("memory: {provider: flowers}")
    with open_store() as memory:
        assert [fact.text for fact in memory.recall("flower?")] == ["tulip"]
    (hermes_home / "config.yaml").write_text("memory: {provider: weeds}")
    assert "there is no provider 'weeds'" in health().detail


@only_honcho
def test_an_open_store_sends_in_the_background_what_another_wrote(service, open_store, monkeypatch):
    with open_store() as writer:
        monkeypatch.setattr(link, "POLL_SECONDS", 0.05)
        with open_store():
            writer.observe(HOME)
            assert service.written.wait(60)
            assert service.texts == [HOME]


@only_honcho
def test_a_read_that_hangs_is_answered_from_the_store_and_not_tried_again(service, open_store, monkeypatch, caplog):
    asked, released = threading.Semaphore(0), threading.Event()

    def hang(space):
        asked.release()
        released.wait(60)
        return []

    with open_store() as memory:
        memory.observe(HOME)
        catch_up(memory)
        service.find = hang
        monkeypatch.setattr(link, "READ_SECONDS", 0.2)
        try:
            answers = [[fact.text for fact in memory.recall("where do I live?")] for _ in range(3)]
            assert answers == [["I live in Porto"]] * 3
            assert asked.acquire(timeout=60) and not asked.acquire(blocking=False)
        finally:
            released.set()
    assert caplog.text.count("did not answer within 0.2 s") == 1


@pytest.mark.parametrize("status", [400, 413, 422])
def test_refused_messages_hold_up_nothing_and_are_tried_again_later(service, open_store, monkeypatch, caplog, status):
    service.refusals = {"Porto": status}
    with open_store() as memory:
        memory.observe(HOME, session="a")
        memory.observe(DIET, session="b")
        assert "To send: 1" in catch_up(memory)[0]
        assert service.texts == [DIET] and f"refused some messages: it answered HTTP {status}" in caplog.text
        assert memory.recall("where do I live? Porto?") and "refused a question" in caplog.text
        assert [fact.text for fact in memory.recall("noise?")] == [DIET]
        service.refusals = {}
        assert catch_up(memory)
        monkeypatch.setattr(outbox, "_REFUSAL_SECONDS", -1)
        assert catch_up(memory) == []
    assert service.texts == [DIET, HOME]
    assert service.key not in caplog.text and "Porto" not in caplog.text


def test_a_refused_deletion_counts_as_an_outage(service, open_store, caplog):
    with open_store() as memory:
        (fact,) = memory.observe(HOME)
        catch_up(memory)
        service.refusals = {"DELETE": 400}
        memory.forget(fact.id)
        assert "To erase: 1" in catch_up(memory)[0]
        asked = len(service.requests)
    assert len(service.requests) == asked and "is not used for now: it answered HTTP 400" in caplog.text


@only_honcho
def test_a_brief_holds_the_providers_answer_unless_it_is_for_a_group(service, open_store):
    service.answers = ["Prefers the night train"]
    resident = Resident(Config.load())
    try:
        resident.memory.observe(HOME)
        assert "night train" in resident.brief("Book the journey", Caller()).text
        assert "night train" not in resident.brief("Book the journey", Caller(chat="telegram:-5")).text
    finally:
        resident.close()


@only_honcho
def test_in_the_hosts_home_our_own_settings_choose_the_provider(service, open_store, hermes_home):
    (hermes_home / "SOUL.md").touch()
    (hermes_home / "config.yaml").write_text("memory: {provider: mem0}")
    (hermes_home / "synapse.yaml").write_text("memory: {provider: Honcho}")
    open_store().close()
    assert "memory.provider_settings.url" in health().detail
    chosen = {"provider": "honcho", "provider_settings": {"url": service.url, "api_key": service.key}}
    (hermes_home / "synapse.yaml").write_text(json.dumps({"memory": chosen}))
    with open_store() as memory:
        memory.observe(HOME)
    assert service.texts == [HOME]
