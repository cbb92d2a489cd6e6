import json
import os
import subprocess
import time

import pytest
from click.testing import CliRunner

from hermes_synapse.cli.main import cli
from tests.support.hermes import StateDb, direct_chat
from tests.support.programs import CLI
from tests.support.tasks import fake_token


def run(*arguments, status=0, stdin=None):
    result = CliRunner().invoke(cli, list(map(str, arguments)), input=stdin, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def texts(*arguments):
    return [each["text"] for each in json.loads(run(*arguments, "--json").stdout)]


@pytest.fixture
def host(hermes_home):
    host = StateDb(hermes_home).chat("a", "I live in Porto and I like tea.", "Noted.", "I moved to Braga.")
    host.chat("b", "the garden gate is broken", "I like teamwork.", "I like teamwork. 我喜欢蕨类植物。")
    host.chat("dm", "I like green tea in the garden.", **direct_chat("7"))
    for number in range(30):
        host.chat(f"job{number}", "garden status ok", source="cron")
    return host


@pytest.fixture
def synced(host, monkeypatch):
    monkeypatch.setenv("HERMES_PERSISTENCE_ENABLED", "true")
    assert "Messages added: 37" in run("sync").stdout
    return host


@pytest.mark.parametrize(
    "command", ["sync", "memory add x", "memory remove x", "memory clear", "memory dream", "memory import"]
)
def test_a_write_without_persistence_says_how_to_switch_it_on(host, command):
    assert "HERMES_PERSISTENCE_ENABLED=true" in run(*command.split(), status=2).stderr


@pytest.mark.parametrize(
    "command", ["search tea", "memory list", "memory card", "memory clear", "memory export", "brief"]
)
def test_a_missing_store_is_not_made_for_nothing(host, tmp_path, command):
    json.loads(run(*command.split(), "--store", tmp_path / "store", "--json").stdout)
    assert not (tmp_path / "store").exists()


@pytest.mark.parametrize("state", ["host", "synced"])
def test_search_finds_the_owners_chats_before_jobs_and_names_whom_it_left_out(request, state):
    request.getfixturevalue(state).chat("new", f"garden key {fake_token()}")
    found = texts("search", "garden", "-k", 3)
    assert {text[:15] for text in found[:2]} == {"the garden gate", "garden key [RED"}
    assert "telegram:7" in run("search", "garden").stderr
    assert texts("search", "garden", "--peer", "telegram:7") == ["I like green tea in the garden."]


@pytest.mark.parametrize(
    "question", ["what did we do yesterday?", "o que aconteceu ontem", "昨天做了什么", "was war gestern"]
)
def test_a_question_about_a_time_returns_that_period(synced, question):
    noon = time.mktime((*time.localtime()[:3], 12, 0, 0, 0, 0, -1)) - 86400
    synced.chat("then", "fired the kiln", "cone six", time=noon).chat("now", "yesterday was fine", time=time.time())
    run("sync")
    synced.chat("late", "swept up", time=noon + 60)
    assert texts("search", question) == ["fired the kiln", "cone six", "swept up"]


@pytest.mark.parametrize("question", ["what happened on 4 March 2025?", "2025年3月4日做了什么"])
def test_a_date_alone_returns_that_day(host, question):
    host.chat("then", "fired the kiln", "cone six", time=time.mktime((2025, 3, 4, 12, 0, 0, 0, 0, -1)))
    host.chat("other", "4 March 2025 was a Tuesday")
    assert texts("search", question) == ["fired the kiln", "cone six"]


def test_facts_are_listed_and_explained(synced):
    assert "I live in Porto" not in texts("memory", "list")
    assert "I live in Porto" in texts("memory", "list", "--all")
    assert "I moved to Braga" in run("memory", "card").stdout.splitlines()
    line = next(line for line in run("memory", "list").stdout.splitlines() if "Braga" in line)
    grounds = run("memory", "why", line.split()[0])
    assert "user: I moved to Braga." in grounds.stdout
    assert "I live in Porto" in grounds.stdout
    assert "telegram:7" in grounds.stderr
    assert json.loads(run("memory", "why", line.split()[0], "--json").stdout)["sources"][0]["message"]["session"] == "a"
    run("memory", "why", line.split()[0], "--peer", "telegram:7", status=2)


def test_add_says_what_it_removed(tmp_path):
    assert "removed from it" in run("memory", "add", "the key is", fake_token(), "--store", tmp_path).stderr
    assert texts("memory", "list", "--store", tmp_path)[0].startswith("the key is [REDACTED:")


def test_remove_takes_whole_words_or_an_id_of_one_person(synced):
    for keyword in ("TEA", "蕨类", "Porto"):
        run("memory", "remove", keyword)
    left = json.loads(run("memory", "list", "--all", "--json").stdout)
    assert [fact["text"] for fact in left] == ["I like teamwork", "I moved to Braga"]
    run("memory", "remove", left[0]["id"], "--peer", "telegram:7", status=2)
    run("memory", "remove", left[0]["id"])
    run("memory", "remove", "%", status=2)
    assert texts("memory", "list") == ["I moved to Braga"]
    run("memory", "clear")
    run("sync")
    assert texts("memory", "list") == texts("search", "Braga") == []
    assert len(texts("memory", "list", "--peer", "telegram:7")) == 1


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(("answer", "is_kept"), [(b"n\n", True), (b"y\n", False)])
def test_a_terminal_is_asked_first(synced, answer, is_kept):
    keyboard, terminal = os.openpty()
    os.write(keyboard, answer)
    done = subprocess.run([*CLI, "memory", "remove", "Braga"], stdin=terminal, capture_output=True, timeout=240)
    os.close(keyboard)
    os.close(terminal)
    assert b"I moved to Braga" in done.stderr
    assert ("I moved to Braga" in texts("memory", "list")) == is_kept


def test_a_dream_by_hand_does_not_wait(synced):
    assert [json.loads(run("memory", "dream", *flag, "--json").stdout)["ran"] for flag in (["--if-due"], [])] == [
        False,
        True,
    ]


def test_an_export_moves_a_store_through_a_pipe_or_a_file(synced, tmp_path):
    owners = run("memory", "export")
    assert "telegram:7" in owners.stderr
    run("memory", "import", "--store", tmp_path, stdin=owners.stdout_bytes)
    assert texts("memory", "list", "--store", tmp_path) == texts("memory", "list")
    run("memory", "export", tmp_path / "all.jsonl", "--everyone")
    added = json.loads(run("memory", "import", tmp_path / "all.jsonl", "--store", tmp_path, "--json").stdout)
    assert (added["messages"], added["facts"]) == (1, 1)
    assert json.loads(run("sync", "--store", tmp_path, "--json").stdout)["added"] == 0


def test_a_mistyped_kind_is_refused(tmp_path):
    add = ("memory", "add", "Tea, no sugar", "--store", tmp_path, "--json", "--kind")
    assert "preference" in run(*add, "prefernce", status=2).stderr
    assert json.loads(run(*add, "Preference").stdout)["kind"] == "preference"


@pytest.mark.skipif(os.name == "nt", reason="there every name is taken for a user's")
def test_a_name_may_begin_with_a_tilde_that_is_no_user(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run("memory", "add", "I like tea", "--store", "~old store")
    run("memory", "export", "~copy.jsonl", "--store", "~old store")
    run("report", "--to", "file:~draft.md")
    assert {file.name for file in tmp_path.iterdir()} == {"~old store", "~copy.jsonl", "~draft.md"}
    assert "does not exist" in run("brief", "--from", "~nobody here", status=2).stderr


@pytest.mark.parametrize("store", [[], ["--store", "mistyped"]])
def test_an_export_without_a_store_does_not_replace_a_backup(tmp_path, monkeypatch, store):
    monkeypatch.chdir(tmp_path)
    (backup := tmp_path / "backup.jsonl").write_text("last night's")
    assert "no store" in run("memory", "export", backup, "--everyone", *store, status=2).stderr
    assert backup.read_text() == "last night's"


def test_remove_also_erases_the_facts_of_messages_that_were_not_read_yet(tmp_path):
    store = ("--store", tmp_path)
    run("memory", "add", "I like peanuts", *store)
    run("memory", "import", *store, stdin=json.dumps({"type": "message", "text": "I am allergic to peanuts."}))
    run("memory", "remove", "peanuts", *store)
    assert texts("memory", "list", "--all", *store) == []
