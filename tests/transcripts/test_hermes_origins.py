"""Whose each turn is."""

import json

import pytest

from hermes_synapse.text.fence import fence
from hermes_synapse.transcripts import open_source
from tests.support.hermes import StateDb, direct_chat, group_chat


def origins(db):
    return {turn.text: turn.origin for turn in open_source(db.home).turns()}


@pytest.mark.parametrize(
    ("columns", "peer", "chat", "group", "certain"),
    [
        ({"source": "cli"}, "local", "local", False, True),
        ({"source": "my-script"}, "local", "local", False, True),
        ({"source": "cli", "user_id": "mara"}, "local", "local", False, True),
        (direct_chat("1001"), "telegram:1001", "telegram:1001", False, True),
        ({"source": "Telegram", "user_id": 7}, "telegram:7", "telegram:7", False, True),
        ({"source": "telegram", "session_key": "agent:main:telegram:dm:8"}, "telegram:8", "telegram:8", False, True),
        ({"source": "new_platform", "user_id": "u"}, "new_platform:u", "new_platform:u", False, True),
        ({"source": "telegram"}, "telegram:unknown", "telegram:unknown", False, False),
        ({"source": "api_server"}, "api_server:unknown", "api_server:unknown", False, False),
        (group_chat("-5", "1003"), "telegram:1003", "telegram:-5", True, True),
        (group_chat("!r:x.org", "@a:x.org", "matrix"), "matrix:@a:x.org", "matrix:!r:x.org", True, True),
        (
            {**group_chat("-5", "1003"), "session_key": "agent:main:telegram:group:-5:12", "thread_id": "12"},
            *("telegram:unknown", "telegram:-5", True, False),
        ),
        (
            {**group_chat("-5", "1003"), "session_key": "agent:main:telegram:group:-5"},
            *("telegram:unknown", "telegram:-5", True, False),
        ),
    ],
)
def test_a_session_names_its_peer_and_chat(db, columns, peer, chat, group, certain):
    for origin in origins(db.chat("s", "hello", "hi", "more", **columns)).values():
        assert (origin.peer, origin.chat, origin.group, origin.certain) == (peer, chat, group, certain)
        assert not origin.automated


def test_overheard_words_are_not_those_of_the_sessions_user(db):
    db.chat("s", "[draft] my own words", **group_chat("-5", "1003"))
    db.message("s", "user", "[Tomas|1003]\nthe key is with Ines", observed=1)
    db.message("s", "user", "[Tomas] overheard\n\n[New message]\nafter a backfill")
    found = origins(db)
    assert found["[draft] my own words"].peer == found["after a backfill"].peer == "telegram:1003"
    overheard = found["the key is with Ines"]
    assert (overheard.peer, overheard.speaker, overheard.certain) == ("telegram:unknown", "Tomas", False)


def test_a_sub_agent_works_for_its_parents_peer(db):
    db.chat("child", "subtask", source="subagent", parent_session_id="parent")
    db.chat("parent", "task", **direct_chat("1002"))
    assert (origins(db)["subtask"].peer, origins(db)["subtask"].automated) == ("telegram:1002", True)


def test_a_cron_run_belongs_to_whoever_made_the_job(db):
    jobs = [{"id": "a1", "origin": {"platform": "telegram", "chat_id": 5, "user_id": 5}}, {"id": "b2"}]
    (db.home / "cron").mkdir()
    (db.home / "cron" / "jobs.json").write_text(json.dumps({"jobs": jobs}))
    for job in ("a1", "b2", "deleted"):
        db.chat(f"cron_{job}_20260601_080000", job, source="cron")
    assert {text: (o.peer, o.certain, o.automated) for text, o in origins(db).items()} == {
        "a1": ("telegram:5", True, True),
        "b2": ("local", True, True),
        "deleted": ("local", False, True),
    }


def test_a_session_that_our_task_started_is_automated_to_its_end(db):
    db.chat("task", fence("brief") + "\nreview", "reviewed", "go on", "went on", end_reason="compression")
    db.chat("rest", "after compaction", "yes", "and on", parent_session_id="task")
    assert all(origin.automated for origin in origins(db).values())


@pytest.mark.parametrize("columns", [{}, direct_chat("1001")])
def test_a_pasted_brief_spoils_only_its_own_exchange(db, columns):
    found = origins(db.chat("s", "hi", "hello", fence("brief"), "I read it", "thanks", "welcome", **columns))
    assert [origin.automated for origin in found.values()] == [False, False, True, True, False, False]


def test_a_profile_is_an_agent_of_its_own(db):
    db.chat("s", "to main", profile_name="default")
    profile = StateDb(db.home / "profiles" / "ops").chat("s", "to ops")
    assert {text: origin.agent for text, origin in origins(db).items()} == {"to main": "main"}
    assert {text: origin.agent for text, origin in origins(profile).items()} == {"to ops": "ops"}


def test_parents_that_form_a_cycle_or_a_long_chain_are_read(db):
    db.chat("a", "in a cycle", parent_session_id="b", end_reason="compression")
    db.chat("b", parent_session_id="a", end_reason="compression")
    with db.connect() as connection:
        connection.executemany(
            "INSERT INTO sessions (id, source, parent_session_id, end_reason) VALUES (?, 'telegram', ?, 'compression')",
            [(str(n), str(n + 1)) for n in range(3000)],
        )
    db.chat("3000", **direct_chat("9"), end_reason="compression").chat("0", "at the end")
    assert {text: o.peer for text, o in origins(db).items()} == {"in a cycle": "local", "at the end": "telegram:9"}
