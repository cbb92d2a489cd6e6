from itertools import count

import pytest

from hermes_synapse import Briefer, Memory, brief
from hermes_synapse.app.memories import brief_from, sync
from hermes_synapse.config import Config
from hermes_synapse.context.briefs import Section
from hermes_synapse.memory.messages import MessageStore
from tests.support.hermes import StateDb, direct_chat, group_chat


@pytest.fixture
def host(hermes_home):
    host = StateDb(hermes_home).chat("a", "I am allergic to walnuts.", "Noted.")
    host.chat("b", "Which port does the greenhouse logger use?", "Let me look.")
    host.message("b", "assistant", "It is 8125.")
    for number in range(40):
        host.chat(f"talk{number}", f"small talk {number} about the weather", f"reply {number}")
    return host


@pytest.fixture
def memory(host, tmp_path):
    with Memory(tmp_path / "insights.db") as memory:
        sync(memory=memory)
        yield memory


def test_the_store_gives_the_turns_that_the_files_would_and_the_facts(memory, tmp_path):
    from_files, from_store = (brief("greenhouse port", tokens=3000, store=store) for store in (None, tmp_path))
    assert from_store.to_dict()["relevant"] == from_files.to_dict()["relevant"]
    assert from_store.to_dict()["latest"] == from_files.to_dict()["latest"]
    assert [(each.title, each.entries) for each in from_store.sections] == [
        ("Learned from the user", ("I am allergic to walnuts",))
    ]


def test_turns_that_are_not_synced_yet_are_there_and_undone_ones_are_not(host, memory, tmp_path):
    host.chat("new", "The kiln fires on Friday, whatever the weather.", "Good.")
    host.execute("UPDATE messages SET active = 0 WHERE content = 'It is 8125.'")
    briefer = Briefer(store=tmp_path, tokens=250)
    assert "kiln" in briefer.brief("weather for the kiln").text
    assert briefer.brief().latest[-1].text == "Good."
    text = briefer.brief("greenhouse port and weather").text
    assert "Which port" in text
    assert "8125" not in text
    assert memory.search("kiln") == []


@pytest.mark.parametrize("changed", [False, True])
def test_a_forgotten_message_does_not_return_from_the_files(host, memory, tmp_path, changed):
    memory.forget(memory.recall("walnuts")[0].id)
    if changed:
        host.chat("a", "one more thing")
    assert "walnuts" in brief("allergy").text
    assert "walnuts" not in brief("allergic to walnuts", store=tmp_path).text


def test_facts_are_scoped_to_the_person_and_the_chat(host, memory, tmp_path):
    host.chat("dm", "I like jazz.", **direct_chat("7")).chat("group", "I like chess.", **group_chat("-1", "7"))
    sync(memory=memory)

    def facts(**scope):
        return {entry for each in Briefer(store=tmp_path, **scope).brief("likes").sections for entry in each.entries}

    assert facts() == {"I am allergic to walnuts"}
    assert facts(peers=["telegram:7"]) == {"I like jazz", "I like chess"}
    assert facts(peers=["telegram:7", "local"], chat="telegram:-1") == {"I like chess"}


def test_an_open_memory_is_briefed_as_it_is_now_with_further_sections(memory):
    def text(**options):
        sections = [Section("How it worked before", ["build, test, ship"])]
        return brief_from(memory, "dinner", config=Config.load(), sections=sections, **options).text

    (fact,) = memory.observe("I love risotto for dinner.")
    assert "risotto" in text()
    assert "build, test, ship" in text()
    assert text(chat="telegram:-1") == ""
    memory.forget(fact.id)
    assert "risotto" not in text()


def test_a_brief_makes_no_store(host, tmp_path):
    assert "8125" in brief("greenhouse port", store=tmp_path / "store").text
    assert not (tmp_path / "store").exists()


def test_many_briefs_search_a_copy_that_shows_what_the_store_would_and_follows_it(host, memory, tmp_path, monkeypatch):
    def flood(query):
        return [briefer.brief(f"{query} {'?' * next(marks)}").text for _ in range(12)]

    def search(*arguments):
        searches.append(1)
        return original(*arguments)

    host.chat("dm", "My greenhouse port is a secret.", **direct_chat("7"))
    sync(memory=memory)
    host.chat("new", "The kiln fires on Friday.", "Good.")
    host.execute("UPDATE messages SET active = 0 WHERE content = 'It is 8125.'")
    briefer, marks, searches, original = Briefer(store=tmp_path, tokens=400), count(1), [], MessageStore.search
    monkeypatch.setattr(MessageStore, "search", search)
    first, *_, last = flood("greenhouse port")
    assert first == last
    assert "Which port" in last and "kiln" in last and "8125" not in last and "secret" not in last
    searches.clear()
    assert all("user: I am allergic to walnuts." in text for text in flood("allergic"))
    assert not searches

    memory.forget(memory.recall("walnuts")[0].id)
    assert not any("walnuts" in text for text in flood("allergic"))
    memory.remember("I live in Porto")
    memory.add_messages([{"text": "The boiler is serviced in May.", "session": "other"}])
    assert all("Porto" in text and "in May" in text for text in flood("boiler"))
