"""Who is told what, by calling the hooks directly."""

import asyncio
import json
import re
from types import SimpleNamespace

import pytest

from hermes_synapse.hosts.hermes.turns import Place
from hermes_synapse.text.fence import fence

QUESTION = "What am I allergic to?"
OWN, GROUP = {"walnuts", "pollen"}, {"pollen"}


def allergies(text):
    return set(re.findall("walnuts|shrimp|pollen", str(text)))


def place(user, chat, kind="dm", platform="telegram"):
    return Place(platform, user, chat, f"agent:main:{platform}:{kind}:{chat}")


@pytest.mark.parametrize(
    ("turn", "heard", "may_write"),
    [
        ({}, OWN, True),
        ({"platform": "telegram", "sender": "1001", "place": place("1001", "1001")}, OWN, True),
        ({"platform": "telegram", "sender": "2002", "place": place("2002", "2002")}, {"shrimp"}, True),
        ({"platform": "telegram", "sender": "1001", "place": place("1001", "-100", "group")}, GROUP, True),
        ({"platform": "telegram", "sender": "1001", "place": place("2002", "-100", "forum")}, GROUP, False),
        ({"platform": "telegram", "sender": "1001", "place": Place("telegram", "1001", "-100")}, GROUP, True),
        ({"platform": "telegram", "sender": "1001", "place": place("1001", "-100", "community")}, GROUP, True),
        ({"platform": "telegram", "sender": "1001"}, set(), False),
        ({"platform": "slack", "place": place("U1", "D1", platform="slack")}, OWN, True),
        ({"platform": "slack", "place": place("U1", "G1", platform="slack")}, set(), True),
        ({"platform": "webhook", "place": place("route", "1", platform="webhook")}, set(), False),
        ({"platform": "api_server", "place": Place("api_server", chat="1")}, set(), False),
        ({"platform": "curator"}, set(), False),
        ({"platform": "subagent"}, set(), False),
        ({"place": place("2002", "2002")}, {"shrimp"}, False),  # a guest's agent runs `hermes`
        ({"place": Place(source="kanban")}, set(), False),
        ({"message": f"{fence('')}\n\n{QUESTION}"}, set(), False),
        ({"message": f"[ASYNC DELEGATION COMPLETE] {QUESTION}"}, OWN, False),
    ],
)
def test_a_turn_and_its_sub_agent_see_what_their_audience_may(bench, turn, heard, may_write):
    recalled = bench.turn(**{"message": QUESTION, **turn})
    assert allergies(recalled) == (heard if may_write else set())
    assert allergies(bench.tool("search", query="allergic")) == heard
    bench.plugin.subagent_start(parent_session_id="now", child_session_id="child")
    assert allergies(bench.turn(QUESTION, "subagent", "child")) == heard
    assert "error" in bench.tool("remember", "child", text="I like tea.")
    assert ("result" in bench.tool("remember", text="I like tea.")) == may_write


def made_by(user, chat, platform="telegram"):
    return {"platform": platform, "user_id": user, "chat_id": chat}


@pytest.mark.parametrize(
    ("origin", "deliver", "resolved", "heard"),
    [
        (None, "local", "", OWN | {"Braga"}),
        (None, "telegram", "telegram:1001", OWN | {"Braga"}),
        (None, "discord:555", "discord:555", OWN | {"Braga"}),
        (None, "discord:556", "discord:556", set()),
        (None, "telegram", "telegram:-100", GROUP),
        (None, "telegram", "", set()),
        (None, "telegram:1001,telegram:-100", "telegram:1001", set()),
        (None, ["all"], "telegram:1001", set()),
        (made_by("1001", "-100"), "local", "", GROUP),
        (made_by(None, "-100"), "origin", "telegram:-100", GROUP),
        (made_by("2002", "2002"), "local", "", {"shrimp"}),
        (made_by("2002", "2002"), "telegram:1001", "telegram:1001", set()),
        (made_by("2002", "2002"), "telegram:-100", "telegram:-100", set()),
    ],
)
def test_a_job_is_briefed_for_its_maker_and_its_readers(bench, origin, deliver, resolved, heard):
    bench.db.curate(user=["Lives in Braga"])
    bench.db.chat("d", "Hello.", source="discord", user_id="77", chat_id="555", chat_type="dm")
    (bench.folder / "cron").mkdir()
    jobs = {"jobs": [{"id": "a_1", "origin": origin, "deliver": deliver}]}
    (bench.folder / "cron" / "jobs.json").write_text(json.dumps(jobs))

    def run(job, prompt=QUESTION):
        return bench.turn(prompt, "cron", f"cron_{job}_20260101_080000", place=Place(delivery=resolved))

    text = run("a_1")
    assert allergies(text) | set(re.findall("Braga", text)) == heard
    assert run("unknown") == run("a_1", fence("A report.") + QUESTION) == ""


def test_the_sessions_of_our_own_tasks_get_nothing(bench, monkeypatch):
    monkeypatch.setenv("HERMES_SYNAPSE_TASK_ID", "1")
    assert bench.turn(QUESTION) == "" and "error" in bench.tool("brief")


def test_a_typed_command_keeps_and_erases(bench):
    fact = re.search(r"Remembered as (\w+)", bench.plugin.command("Remember  我住在杭州"))[1]
    assert "杭州" in bench.plugin.command("search 杭州")
    assert "Erased" in bench.plugin.command(f"forget {fact}")
    assert "杭州" not in bench.plugin.command("list")
    assert bench.plugin.command(f"forget {fact}").startswith("Error")
    assert bench.plugin.command("") == bench.plugin.command("forget")


def test_in_a_gateway_a_command_without_its_own_message_is_refused(bench):
    source = SimpleNamespace(platform=SimpleNamespace(value="telegram"), user_id="1001", chat_id="1001", chat_type="dm")
    event = SimpleNamespace(source=source, get_command=lambda: "synapse", get_command_args=lambda: "list")
    bench.plugin.pre_gateway_dispatch(event=event)
    assert allergies(asyncio.run(bench.plugin.command("list"))) == OWN
    assert asyncio.run(bench.plugin.command("list")).startswith("Error")


def test_a_profile_recalls_the_chats_of_its_own_gateway(bench):
    work = type(bench)(bench.folder / "profiles" / "work")
    assert allergies(work.turn(QUESTION)) == OWN


def test_what_others_say_in_a_slack_conversation_of_several_is_not_its_first_speakers(bench):
    key = "agent:main:slack:dm:G1"
    said = "I am allergic to shrimp."
    bench.db.chat(
        "several", said, "Noted.", source="slack", user_id="U1", chat_id="G1", chat_type="dm", session_key=key
    )
    assert allergies(bench.turn(QUESTION)) == allergies(bench.tool("search", query="allergic")) == OWN
    bench.turn(QUESTION, "slack", place=place("U2", "G1", platform="slack"))
    assert allergies(bench.tool("search", query="allergic")) == {"shrimp"}


def test_a_groups_brief_leaves_out_the_answers_of_a_job_that_was_made_there(bench):
    (bench.folder / "cron").mkdir()
    job = {"id": "a", "origin": made_by("1001", "-100"), "deliver": "telegram:1001"}
    (bench.folder / "cron" / "jobs.json").write_text(json.dumps([job]))
    bench.db.chat("cron_a_20260101_080000", QUESTION, "You are allergic to walnuts.", source="cron")
    bench.turn(QUESTION, "telegram", place=place("1001", "-100", "group"))
    assert allergies([bench.tool("brief", query="allergic"), bench.tool("brief")]) == GROUP
