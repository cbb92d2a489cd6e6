import json
import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from hermes_synapse import Memory
from hermes_synapse.app.memories import sync
from hermes_synapse.errors import InputError
from hermes_synapse.memory.holdings import stored_messages
from hermes_synapse.memory.messages import Scope
from hermes_synapse.memory.sync import mirror
from tests.support import openclaw
from tests.support.hermes import START, StateDb, direct_chat, real_hermes
from tests.support.memories import said
from tests.support.programs import hermes_python, run_cli
from tests.support.stores import bytes_on_disk
from tests.support.tasks import fake_token


@pytest.fixture
def host(hermes_home):
    return StateDb(hermes_home)


@pytest.fixture
def memory(tmp_path):
    with Memory(tmp_path / "store" / "insights.db") as memory:
        yield memory


def stored(memory):
    return [message.text for message in stored_messages(memory).iterate(Scope(None))]


def test_only_what_is_new_is_taken_in(host, memory):
    host.chat("a", "I live in Porto.", "Noted.").chat("b", "hello", "hi")
    first, again = sync(memory=memory), sync(host.path, memory=memory)
    host.chat("a", "I like tea.")
    later = sync(memory=memory)
    assert [(each.sessions, each.added, each.facts) for each in (first, again, later)] == [
        (2, 4, 1),
        (0, 0, 0),
        (1, 1, 1),
    ]
    assert said(memory) == {"I live in Porto", "I like tea"}


def test_everyone_is_kept_apart_and_jobs_teach_nothing(host, memory):
    host.chat("dm", "I am allergic to walnuts.", **direct_chat("7")).chat("job", "I like gift cards.", source="cron")
    sync(memory=memory)
    assert (said(memory), said(memory, peer="telegram:7")) == (set(), {"I am allergic to walnuts"})
    assert [hit.automated for hit in memory.search("gift cards")] == [True]


def test_extraction_can_be_switched_off(host, tmp_path, monkeypatch):
    host.chat("a", "I live in Porto.")
    monkeypatch.setenv("HERMES_INSIGHT_EXTRACTION_ENABLED", "false")
    assert sync(store=tmp_path).facts == 0
    monkeypatch.delenv("HERMES_INSIGHT_EXTRACTION_ENABLED")
    assert sync(store=tmp_path).facts == 1


def test_no_secret_reaches_a_file(host, memory, tmp_path):
    token = fake_token()
    host.chat("a", f"Remember that my token is {token}", f"I will use {token}")
    host.tool_call("a", "terminal", {"command": f"login {token}"}, token)
    sync(memory=memory)
    assert len(stored(memory)) == 2
    assert token.encode() not in bytes_on_disk(tmp_path / "store" / "insights.db")


def test_the_real_host_is_followed_through_undo_retry_compaction_and_deletion(hermes_home, memory):
    def turn(text, time, role="user"):
        return {"role": role, "content": text, "timestamp": START + time}

    retried = [turn("I like tea.", 5), turn("first try", 6, "assistant")]
    with real_hermes(hermes_home) as host:
        for session, turns in {
            "undo": [turn("I live in Porto.", 0), turn("I moved to Braga.", 1)],
            "retry": retried,
            "long": [turn("I have a cat.", 10), turn("Nice.", 11, "assistant"), turn("go on", 12)],
            "gone": [turn("I am allergic to walnuts.", 20)],
        }.items():
            host.create_session(session, "cli")
            for each in turns:
                host.append_message(session, **each)
    sync(memory=memory)
    (tea,) = memory.recall("tea")
    assert "I moved to Braga" in said(memory)

    with real_hermes(hermes_home) as host:
        host.rewind_to_message("undo", 2)
        host.replace_messages("retry", [retried[0], turn("second try", 7, "assistant")])
        summary = "[CONTEXT COMPACTION — REFERENCE ONLY] I like jazz.\n\n--- END OF CONTEXT SUMMARY — respond ---"
        host.archive_and_compact("long", [turn(summary, 13), turn("go on", 12)])
        host.delete_session("gone")
    done = sync(memory=memory)
    assert (done.added, done.withdrawn) == (1, 3)
    assert stored(memory) == ["I live in Porto.", "I like tea.", "I have a cat.", "Nice.", "go on", "second try"]
    assert said(memory) == {"I live in Porto", "I like tea", "I have a cat"}
    assert memory.recall("tea") == [tea]


def test_a_dispatch_followed_by_sync_learns_nothing(hermes_home, memory, tmp_path):
    with real_hermes(hermes_home) as host:
        host.create_session("own", "cli")
        host.append_message("own", "user", "I live in Porto.")
    sync(memory=memory)
    before = memory.facts()
    agent = tmp_path / "worker.py"
    agent.write_text(
        "import pathlib, sys\nfrom hermes_state import SessionDB\n"
        "host = SessionDB(pathlib.Path(sys.argv[1]))\nhost.create_session('task', 'cli')\n"
        "for role, text in ('user', sys.argv[2]), ('assistant', 'I like jazz.'), ('user', 'I love opera.'):\n"
        "    host.append_message('task', role, text)\nhost.close()\n"
    )
    (tmp_path / "tasks.jsonl").write_text(json.dumps({"type": "t", "goal": "I prefer to pay by gift card. Porto?"}))
    command = f't="{hermes_python()}" "{agent}" "{hermes_home / "state.db"}" {{prompt}}'
    done = run_cli("dispatch", tmp_path / "tasks.jsonl", "--agent", command)
    assert done.returncode == 0, done.stdout + done.stderr
    assert sync(memory=memory).added == 3
    assert memory.facts() == before


@pytest.mark.parametrize("fate", ["missing", "new", "replaced", "emptied"])
def test_a_lost_history_is_kept_until_it_is_pruned(host, memory, fate):
    host.chat("a", "I live in Porto.").chat("b", "I like tea.")
    sync(memory=memory)
    if fate == "emptied":
        host.execute("DELETE FROM messages")
    else:
        host.path.unlink()
    if fate in ("new", "replaced"):
        StateDb(host.home).chat("c", *["hello"] * (fate == "replaced"))
    assert "--prune" in sync(memory=memory).notes[-1]
    assert sync(memory=memory).withdrawn == 0
    assert len(said(memory)) == 2
    assert sync(memory=memory, prune=True).withdrawn == 2
    assert said(memory) == set()


def test_deleting_the_only_session_is_followed(host, memory):
    host.chat("a", "I live in Porto.")
    sync(memory=memory)
    host.execute("DELETE FROM messages")
    assert sync(memory=memory).withdrawn == 1


def test_an_unreadable_source_changes_nothing(host, memory, tmp_path):
    host.chat("a", "I live in Porto.")
    agent = tmp_path / "agents" / "main"
    files = [openclaw.write_jsonl(agent, name, openclaw.events(name), f"agent:main:{name}") for name in "xy"]
    assert sync(memory=memory).added + sync(agent, memory=memory).added == 3
    for file in (host.path, files[0]):
        file.write_bytes(b"rubbish " * 100)
    with pytest.raises(InputError, match="not an SQLite database"):
        sync(memory=memory)
    sync(agent, memory=memory)
    assert len(stored(memory)) == 3


def test_sources_that_use_the_same_names_are_kept_apart(tmp_path, memory):
    one = StateDb(tmp_path / "one").chat("s", "I like tea.").chat("t", "one")
    two = StateDb(tmp_path / "two").chat("s", "I like jazz.").chat("t", "two")
    assert [sync(each.home, memory=memory).added for each in (one, two, one, two)] == [2, 2, 0, 0]
    one.execute("DELETE FROM messages WHERE session_id = 's'")
    sync(one.home, memory=memory)
    assert stored(memory) == ["one", "I like jazz.", "two"]


def test_a_copy_adds_only_what_it_alone_has(host, memory, tmp_path):
    host.chat("s", "shared")
    shutil.copytree(host.home, tmp_path / "copy")
    host.chat("s", "here")
    StateDb(tmp_path / "copy").chat("s", "there")
    sync(memory=memory)
    sync(tmp_path / "copy", memory=memory)
    assert stored(memory) == ["shared", "here", "there"]


def test_a_home_can_move_with_its_store(tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    StateDb(old).chat("s", "hello")
    sync(old, store=old)
    old.rename(new)
    assert sync(new, store=new).sessions == 0


def test_a_turn_that_was_observed_is_not_stored_twice(host, memory):
    memory.observe("I like tea.", session="s")
    memory.observe("only observed", session="s")
    host.chat("s", "I like tea.", "Noted.")
    sync(memory=memory)
    assert stored(memory) == ["I like tea.", "only observed", "Noted."]


def test_a_forgotten_message_stays_away(host, memory):
    host.chat("s", "I am allergic to walnuts.", "Noted.")
    sync(memory=memory)
    memory.forget(memory.recall("walnuts")[0].id)
    host.execute("UPDATE messages SET id = id + 10, timestamp = timestamp + 1")
    sync(memory=memory)
    assert stored(memory) == ["Noted."]
    host.chat("s", "I am allergic to walnuts.", time=time.time() + 1)
    sync(memory=memory)
    assert said(memory) == {"I am allergic to walnuts"}


def test_an_interrupted_sync_is_finished_by_the_next(host, memory, monkeypatch):
    monkeypatch.setattr(mirror, "_TURNS_AT_ONCE", 1)
    host.chat("a", "I like tea.").chat("b", "I like jazz.")
    with pytest.raises(SystemExit):
        sync(memory=memory, progress=lambda *_: sys.exit())
    steps = []
    assert sync(memory=memory, progress=lambda *step: steps.append(step)).added == 1
    assert steps == [("Sessions", 1, 1), ("Learning", 2, 2)]
    assert len(said(memory)) == 2


def test_a_slow_sync_does_not_undo_a_later_one(host, memory, monkeypatch):
    monkeypatch.setattr(mirror, "_TURNS_AT_ONCE", 1)
    host.chat("a", "first").chat("b", "undone")

    def overtake(*_):
        host.execute("UPDATE messages SET active = 0 WHERE content = 'undone'")
        sync(memory=memory)

    sync(memory=memory, progress=overtake)
    assert stored(memory) == ["first"]


def test_several_processes_may_sync_at_once(host, tmp_path):
    for number in range(20):
        host.chat(f"s{number}", *(f"message {number} {each}" for each in range(50)))
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda _: run_cli("sync", "--store", tmp_path, "--json"), range(3)))
    assert sum(json.loads(run.stdout)["added"] for run in runs) == 1000


def test_openclaw_events_are_read_in_any_letter_case(tmp_path, memory):
    chain = openclaw.events({"role": "User", "content": [{"type": "TEXT", "text": "I like tea."}]})
    chain[1]["type"] = "Message"
    sync(openclaw.write_jsonl(tmp_path / "agent", "s", chain), memory=memory)
    assert said(memory) == {"I like tea"}


def test_no_display_name_stops_a_sync(tmp_path, memory):
    sender = {"senderId": "7", "senderName": "\ud83d" + "x" * 2000, "senderIdentity": {"pluginId": "telegram"}}
    chain = openclaw.events({"role": "user", "content": "hello", "__openclaw": sender})
    (file := tmp_path / "s.jsonl").write_text("\n".join(map(json.dumps, chain)))
    sync(file, memory=memory)
    assert memory.search("hello", peer="telegram:7")[0].speaker.endswith("xxx")


def work(host, session, *commands, **columns):
    """A request whose commands succeed, except those that begin with `!`."""
    host.chat(session, "run the checks", **columns)
    for command in commands:
        missing = {"output": f"bash: line 1: {command[1:].split()[0]}: command not found", "exit_code": 127}
        result = missing if command[0] == "!" else {"output": "rg: command not found", "exit_code": 0}
        host.tool_call(session, "terminal", {"command": command.lstrip("!")}, result)
    host.message(session, "assistant", "done")


def test_a_long_task_shows_which_commands_are_missing(host, memory):
    work(host, "long", "ls", "!python app.py", "python3 app.py", "!jq .", "apt install jq")
    work(host, "short", "!node app.js", "ls")
    work(host, "job", "!make all", "ls", "ls", "ls", "ls", source="cron")
    sync(memory=memory)
    host.chat("long", "thanks")
    assert sync(memory=memory).facts == 0
    note = "The command `python` was not found on this machine; `python3` worked in its place"
    assert (memory.curated().memory, memory.curated().user, memory.card()) == ((note,), (), [])

    work(host, "guest", "python app.py", **direct_chat("7"))
    sync(memory=memory)
    assert len(memory.facts()) == 1
    work(host, "later", "python app.py")
    sync(memory=memory)
    assert [fact.state for fact in memory.facts(state=None)] == ["archived"]
