"""The plugin as installed, inside the real Hermes Agent. Each run of the host serves several tests."""

import json
import os
import sqlite3
import sys
from contextlib import closing
from types import SimpleNamespace

import pytest

from hermes_synapse import Checkpoints, Memory, Skills
from hermes_synapse.config import Config
from hermes_synapse.hosts.installing import set_in_yaml
from hermes_synapse.text.fence import MARKER
from tests.support.hermes_host import host_environment, play, prepare_home, tool_call
from tests.support.model_server import ModelServer
from tests.support.programs import run_cli

OWNER, GUEST, GROUP = "1001", "2002", "-100"
SECRET = "ghp_" + "k7Qw" * 9
ERRAND = "Shop for a dinner that avoids what I am allergic to."

# A busy machine must not turn into a missed recall.
PATIENT = "plugin: {turn_seconds: 120, job_seconds: 120}\n"


@pytest.fixture(scope="module", autouse=True)
def _hermes_on_this_python():
    """The plugin's wheels are packed from this Python, and must fit the host's."""
    if not (3, 11) <= sys.version_info[:2] <= (3, 13):
        pytest.skip("the plugin runs inside Hermes Agent, which needs Python 3.11 to 3.13")
    with pytest.MonkeyPatch.context() as patch:
        if folder := os.environ.get("SYNAPSE_TEST_PLUGIN_HERMES"):  # from wheels/qemu.py
            patch.setenv("SYNAPSE_TEST_HERMES", folder)
        yield


def answer(request):
    last = request["messages"][-1]
    said = str(last["content"]).partition(MARKER)[0] if last["role"] == "user" else ""
    if "hand this over" in said:
        return tool_call("delegate_task", goal=f"sub: {ERRAND}")
    if "look it up" in said:
        return tool_call("synapse_search", query="allergic")
    if "list the invoice files" in said:
        return tool_call("search_files", pattern="invoice")
    return "Noted."


def run(folder, steps, *options, hooks=True):
    home = folder / ".hermes"
    with ModelServer(answer) as model:
        prepare_home(home, model)
        (home / "synapse.yaml").write_text(PATIENT)
        installed = run_cli("install", "hermes", "--owner", f"telegram:{OWNER}", *options, env=host_environment(home))
        assert installed.returncode == 0, installed.stderr
        if not hooks:
            set_in_yaml(home / "config.yaml", {("plugins", "enabled"): []}).make()
        answers = dict(zip(steps, play(home, list(steps.values())), strict=True))

    def sent(opening):
        """All that the model received in the last request of the turn that holds these words."""
        for request in reversed(model.requests):
            asked = [message for message in request["messages"] if message["role"] == "user"]
            if opening in str(asked[-1]["content"]).partition(MARKER)[0]:
                return json.dumps(request["messages"], ensure_ascii=False)
        raise AssertionError(f"the model never received {opening!r}")

    return SimpleNamespace(home=home, answers=answers, sent=sent, config=Config.load(home), model=model)


@pytest.fixture(scope="module")
def hooks(tmp_path_factory):
    steps = {
        "listen": ["listen"],
        "tell": ["chat", OWNER, OWNER, f"I am allergic to walnuts. The greenhouse logger signs in with {SECRET}"],
        "guest tells": ["chat", GUEST, GUEST, "I am allergic to shrimp."],
        "group tells": ["chat", OWNER, GROUP, "I am allergic to pollen."],
        "later": ["terminal", "later", "later: what am I allergic to? And how does the greenhouse logger sign in?"],
        "again": ["terminal", "later", "again: what am I allergic to?"],
        "trace": ["terminal", "later", "Please list the invoice files of this quarter."],
        "delegate": ["terminal", "later", "Please hand this over."],
        "announced": ["announcements", 2],
        "guest asks": ["chat", GUEST, GUEST, "guest: what is the owner allergic to? Do look it up."],
        "group asks": ["chat", OWNER, GROUP, "group: what am I allergic to? Do look it up."],
        "own job": ["cron", f"own job: {ERRAND} I prefer to pay by gift card.", "origin", OWNER, OWNER],
        "group job": ["cron", f"group job: {ERRAND}", f"telegram:{GROUP}", OWNER, OWNER],
        "guest job": ["cron", f"guest job: {ERRAND}", "origin", GUEST, GUEST],
        "owner lists": ["chat", OWNER, OWNER, "/synapse list"],
        "guest lists": ["chat", GUEST, GUEST, "/synapse list"],
        "group lists": ["chat", OWNER, GROUP, "/synapse list"],
    }
    return run(tmp_path_factory.mktemp("hooks"), steps)


def allergies(text):
    return {word for word in ("walnuts", "shrimp", "pollen") if word in text}


@pytest.mark.parametrize("turn", ["later:", "own job:", "sub:"])
def test_what_was_said_in_a_chat_arrives_without_the_secret_or_another_persons_facts(hooks, turn):
    text = hooks.sent(turn)
    assert "walnuts" in text and "greenhouse logger signs in with [REDACTED:" in text
    assert SECRET not in text and "shrimp" not in text


@pytest.mark.parametrize("turn", ["group:", "group job:"])
def test_a_direct_chat_never_reaches_a_group(hooks, turn):
    text = hooks.sent(turn)
    assert MARKER in text and allergies(text) == {"pollen"} and "greenhouse" not in text


@pytest.mark.parametrize("turn", ["guest:", "guest job:"])
def test_a_guest_hears_only_of_themselves(hooks, turn):
    text = hooks.sent(turn)
    assert MARKER in text and allergies(text) == {"shrimp"}


def test_recall_that_the_conversation_holds_is_not_added_again(hooks):
    assert hooks.sent("again:").count("allergic to walnuts") == hooks.sent("later:").count("allergic to walnuts")


def test_the_slash_command_knows_who_typed_it_and_where(hooks):
    listed = [allergies(hooks.answers[f"{who} lists"]) for who in ("owner", "guest", "group")]
    assert listed == [{"walnuts", "pollen"}, {"shrimp"}, {"pollen"}]


def test_only_people_teach_and_each_turn_counts_once(hooks):
    assert run_cli("sync", env=host_environment(hooks.home)).returncode == 0
    with Memory(hooks.home / "insights.db", config=hooks.config) as memory:
        facts = memory.facts()
    assert [fact.support for fact in facts if "walnuts" in fact.text and fact.level == "explicit"] == [1]
    assert not [fact for fact in facts if "gift card" in fact.text]


def test_tool_calls_become_a_trace(hooks):
    with Skills(hooks.home / "skills.db", config=hooks.config) as skills:
        (trace,) = skills.runs("Please list the invoice files of this quarter.")
    assert [step.name for step in trace.steps] == ["search_files"]


def test_sub_agents_are_announced_on_the_router(hooks):
    (first, start), (second, stop) = hooks.answers["announced"]
    assert (first, second) == ("subagent:start", "subagent:stop")
    assert ERRAND in start["goal"] and stop["summary"] == "Noted." and start["session"] == stop["session"]


def test_the_hosts_database_stays_sound_and_our_files_hold_no_secret(hooks):
    with closing(sqlite3.connect(hooks.home / "state.db")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        said = " ".join(text for (text,) in database.execute("SELECT content FROM messages WHERE role = 'user'"))
    assert all(words in said for words in ("walnuts", "again:", "guest job:"))
    ours = [*hooks.home.glob("insights.db*"), *hooks.home.glob("skills.db*")]
    assert ours and not [file for file in ours if SECRET.encode() in file.read_bytes()]
    assert "hermes-synapse could not" not in (hooks.home / "logs" / "agent.log").read_text(encoding="utf-8")


@pytest.mark.parametrize("with_hooks", [True, False])
def test_as_the_memory_provider_it_adds_the_card_and_a_checkpoint_and_doubles_nothing(tmp_path, with_hooks):
    steps = {
        "tell": [
            "terminal",
            "first",
            "My name is Ana. I am allergic to figs. The kiln controller listens on port 8125.",
        ],
        "ask": ["terminal", "second", f"ask: which port does the kiln controller use with {SECRET}?"],
        "search": ["terminal", "second", "search: do look it up."],
        "compact": ["compact", "second"],
    }
    host = run(tmp_path, steps, "--provider", hooks=with_hooks)
    system, question = json.loads(host.sent("ask:"))
    assert "name is Ana" in system["content"] and question["content"].count("8125") == 1
    assert "figs" in json.loads(host.sent("search:"))[-1]["content"]
    tools = [tool["function"]["name"] for tool in host.model.requests[0]["tools"]]
    assert tools.count("synapse_search") == 1
    saved = json.dumps(Checkpoints(host.home / "checkpoints").restore("second"))
    assert "kiln controller" in saved and SECRET not in saved and "From earlier conversations" not in saved
