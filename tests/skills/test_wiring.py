"""From work that was done to the next agent's brief."""

import json
import shlex
import subprocess
import sys

import pytest

from hermes_synapse import Briefer, Dispatcher, RetryAfter, Router, Run, Skills, brief, trace_tasks
from hermes_synapse.app.erasing import Memory
from hermes_synapse.app.memories import sync
from hermes_synapse.config import Config
from hermes_synapse.hosts.hermes.plugin import SCHEMAS
from hermes_synapse.transcripts import open_source
from tests.support import openclaw
from tests.support.hermes import StateDb, direct_chat
from tests.support.programs import CLI, run_cli

AGENT = """
import json, sys
task = json.load(sys.stdin)
if task["payload"] == "bad":
    sys.exit("the branch is locked")
print(task["context"])
"""


@pytest.fixture
def db(hermes_home):
    db = StateDb(hermes_home).chat("hello", "Good morning", "Hello.")
    (hermes_home / "synapse.yaml").write_text("persistence: true")
    return db


@pytest.fixture
def stored(db):
    with Skills(db.home / "skills.db") as skills:
        yield skills


def ask(db, session, goal, *tools, answer="Done.", **columns):
    db.chat(session, goal, **columns)
    for tool in tools:
        name, _, error = tool.partition("!")
        db.tool_call(session, name, {"password": "Falcon4471"}, {"error": error} if error else "ok")
    if answer:
        db.message(session, "assistant", answer)


def test_after_tasks_have_run_the_next_ones_brief_has_their_card(skills, db, secret):
    def review(task):
        task.progress(note="fetch")
        if task.payload == "busy" and not turned_away:
            turned_away.append(task.id)
            raise RetryAfter(0)
        task.progress(note="comment")
        if task.payload == "bad":
            raise ValueError(f"rejected {secret}")
        return task.context

    router, briefer, turned_away = Router(), Briefer(skills=skills), []
    with Dispatcher(None, router=router, briefer=lambda task: briefer.brief(task.goal, task_type=task.type).text) as d:
        d.worker("review", review)
        with trace_tasks(router, skills):
            first = [d.submit("review", payload, retries=0) for payload in ("bad", "good", "busy")]
            first.append(d.submit("review", "a guest's", peer="telegram:2002"))
            assert len(list(d.as_completed(first))) == 4
        context = d.submit("review", None, goal="Something else").result(timeout=60)
    assert "Learned" not in first[1].result()
    assert "1. fetch\n  2. comment" in context
    assert 'at comment: "ValueError: rejected [REDACTED' in context
    assert "2 of 3 runs succeeded" in context


def test_a_flood_of_tasks_is_counted_in_full(skills):
    router = Router()
    with trace_tasks(router, skills), Dispatcher(None, router=router) as d:
        d.worker("divide", lambda task: 1 / (task.payload % 1000))
        assert len(list(d.as_completed(d.submit_many("divide", range(3000), retries=0)))) == 3000
    card = skills.card("divide")
    assert (card.runs, card.successes) == (3000, 2997)
    assert sum(not run.success for run in skills.runs("divide", 3000)) == 3


def tasks_and_agent(folder, *payloads):
    lines = (json.dumps({"type": "review", "goal": "Review the patch", "payload": payload}) for payload in payloads)
    (folder / "tasks.jsonl").write_text("\n".join(lines))
    (folder / "agent.py").write_text(AGENT)
    return folder / "tasks.jsonl", "review=" + shlex.join([sys.executable, str(folder / "agent.py")])


def test_dispatch_learns_and_briefs_the_next_dispatch(db, tmp_path):
    tasks, agent = tasks_and_agent(tmp_path, 1, 2, "bad")
    assert "Learned" not in run_cli("dispatch", tasks, "--agent", agent, "--retries", "0").stdout
    tasks, agent = tasks_and_agent(tmp_path, 3)
    context = json.loads(run_cli("dispatch", tasks, "--agent", agent).stdout)["result"]
    assert "the branch is locked" in context
    assert "2 of 3 runs succeeded" in context
    card = json.loads(run_cli("skills", "show", "review", "--json").stdout)
    assert (card["runs"], card["uses"]) == (4, 1)


def test_dispatch_leaves_traces_only_with_persistence(hermes_home, tmp_path):
    tasks, agent = tasks_and_agent(tmp_path, 1, 2)
    assert run_cli("dispatch", tasks, "--agent", agent).returncode == 0
    assert not hermes_home.exists()
    assert run_cli("dispatch", tasks, "--agent", agent, "--store", tmp_path).returncode == 0
    assert "2 of 2 runs succeeded" in run_cli("brief", "review", "--store", tmp_path).stdout


@pytest.mark.skipif(sys.platform == "win32", reason="SIGTERM cannot be handled there")
def test_a_workers_tasks_teach_those_that_are_submitted_later(db, tmp_path):
    tasks, agent = tasks_and_agent(tmp_path, 1, 2)
    url = f"sqlite:///{tmp_path / 'tasks.db'}"
    with Dispatcher(url) as d, subprocess.Popen([*CLI, "worker", agent, "--queue", url]) as worker:
        try:
            for handle in d.submit_many("review", [1, 2]):
                handle.result(timeout=60)
        finally:
            worker.terminate()
    done = run_cli("dispatch", tasks, "--agent", agent, "--queue", url, "--from", db.home)
    assert "2 of 2 runs succeeded" in done.stdout, done.stderr


def test_similar_requests_in_a_transcript_share_a_card_that_briefs_carry(db, stored):
    ask(db, "a", "Deploy the billing service to staging", "read_file", "todo", "terminal")
    ask(db, "b", "please deploy billing service now", "read_file", "terminal!port in use", "terminal")
    ask(db, "c", "Deploy the billing service again", "read_file", "terminal!port in use")
    ask(db, "d", "Price the billing service", "web_search")
    assert [sync().traces, sync().traces] == [4, 0]
    (card,) = stored.cards()
    assert (card.steps, card.runs, card.successes) == (["read_file", "terminal"], 3, 2)
    assert "Falcon4471" not in repr(stored.runs(card.task_type))
    assert 'at terminal: "port in use"' in run_cli("brief", "deploying billing").stdout
    assert "Learned" not in brief("water the ferns").text


def test_the_plugins_own_tools_are_no_steps(db, stored):
    for session in "abc":
        ask(db, session, "Deploy the billing service", "read_file", *(each["name"] for each in SCHEMAS), "terminal")
    sync()
    (card,) = stored.cards()
    assert card.steps == ["read_file", "terminal"]


def test_only_the_owners_own_finished_requests_are_traced(db, stored):
    ask(db, "guest", "Book the flight", "browser", **direct_chat("2002"))
    ask(db, "cron", "Book the flight", "browser", source="cron")
    ask(db, "vague", "go on", "browser")
    ask(db, "notes", "Remember that I like trains", "memory")
    ask(db, "open", "Book the flight", "browser", answer=None)
    assert sync().traces == 0
    db.message("open", "assistant", "Booked.")
    assert sync().traces == 1
    ask(db, "open", "Book the hotel", "browser")
    assert (sync().traces, stored.stats()["runs"]) == (1, 2)


def test_a_card_reaches_no_guest_and_no_group(db, stored):
    stored.record_many(Run("deploy", ["secret-sauce"]) for _ in range(2))
    readers = [{}, {"peers": ["telegram:2002"]}, {"chat": "telegram:-100"}]
    assert ["secret-sauce" in Briefer(**reader).brief("deploy").text for reader in readers] == [True, False, False]


def forget_by_command(home):
    assert run_cli("memory", "remove", "Zanzibar", "--yes").returncode == 0


def forget_in_python(home):
    with Memory(home / "insights.db", config=Config(home.parent)) as memory:
        memory.forget(memory.recall("Zanzibar")[0].id)


@pytest.mark.parametrize("forget", [forget_by_command, forget_in_python])
def test_erasing_a_fact_erases_the_trace_of_the_message_that_said_it(db, stored, forget):
    ask(db, "a", "I live in Zanzibar. Check the weather forecast", "web_search")
    ask(db, "b", "Check the weather forecast", "web_search")
    ask(db, "c", "Check the weather forecast for tomorrow", "web_search")
    assert sync().traces == 3
    forget(db.home)
    assert stored.stats()["runs"] == 2
    db.chat("a", "Thanks")
    assert sync().traces == 0
    assert stored.find("weather forecast").runs == 2
    stored.close()
    assert not any(b"anzibar" in file.read_bytes() for file in db.home.glob("skills.db*"))


def test_erasing_says_when_it_could_not_reach_the_traces(db):
    ask(db, "a", "I live in Zanzibar. Check the weather forecast", "web_search")
    sync()
    (db.home / "skills.db").write_text("not a database" * 100)
    done = run_cli("memory", "clear", "--json")
    assert json.loads(done.stdout) == {"erased": 1, "pending": True}
    assert "still on disk" in done.stderr


@pytest.mark.parametrize(
    "change",
    [
        ["UPDATE messages SET active = 0 WHERE session_id = 'a'"],
        ["DELETE FROM messages WHERE session_id = 'a'", "DELETE FROM sessions WHERE id = 'a'"],
    ],
    ids=["undo", "deletion"],
)
def test_a_trace_goes_when_the_host_takes_its_request_back(db, stored, change):
    ask(db, "a", "Check the weather forecast of Zanzibar", "web_search")
    ask(db, "b", "Check the weather forecast", "web_search")
    assert sync().traces == 2
    for statement in change:
        db.execute(statement)
    sync()
    assert stored.stats()["runs"] == 1
    assert "Zanzibar" not in brief("weather forecast").text


def test_a_session_that_the_host_rewrote_is_counted_once(db, stored):
    ask(db, "a", "Check the weather forecast", "web_search")
    sync()
    db.execute("UPDATE messages SET id = id + 1000 WHERE session_id = 'a'")
    sync()
    assert stored.stats()["runs"] == 1


def test_traces_outlast_a_history_that_was_lost_whole(db, stored):
    ask(db, "a", "Check the weather forecast", "web_search")
    sync()
    db.execute("DELETE FROM messages")
    db.execute("DELETE FROM sessions")
    sync()
    assert stored.stats()["runs"] == 1
    sync(prune=True)
    assert stored.stats()["runs"] == 0


def test_a_damaged_transcript_costs_no_trace(stored, tmp_path):
    call = {"type": "toolCall", "id": "c", "name": "web_search", "arguments": {}}
    chain = openclaw.events(
        "Check the weather forecast",
        {"role": "assistant", "content": [call]},
        {"role": "toolResult", "toolCallId": "c", "content": "sunny"},
        "It is sunny.",
    )
    agent = tmp_path / "agents" / "main"
    file = openclaw.write_jsonl(agent, "s", chain)
    assert sync(agent).traces == 1
    file.write_bytes(b"rubbish " * 100)
    sync(agent)
    assert stored.stats()["runs"] == 1


def test_a_damaged_store_stops_neither_briefs_nor_tasks(db, tmp_path):
    (db.home / "skills.db").write_text("not a database" * 100)
    tasks, agent = tasks_and_agent(tmp_path, 1)
    done = run_cli("dispatch", tasks, "--agent", agent)
    assert (done.returncode, "Good morning" in done.stdout, "skills.db" in done.stderr) == (0, True, True)


def test_a_flood_of_briefs_gets_the_cards_that_single_ones_get():
    def title(goal, task_type):
        return [section.title.rpartition(": ")[2] for section in briefer.brief(goal, task_type=task_type).sections]

    with Skills() as skills:
        for _ in range(2):
            skills.record("run", goal="anything at all")
            skills.record("other", goal="water the garden ferns")
            skills.record("deploy", ["build", "ship"], goal="deploy the billing service")
        briefer = Briefer(skills=skills)
        for _ in range(15):
            assert title("deploy the billing service", "run") == ["deploy"]
            assert title("water the garden ferns", "run") == ["run"]  # The like goal has taught no more.
            assert title("water the garden ferns", None) == ["other"]


def undo(db, session):
    db.execute("UPDATE messages SET active = 0 WHERE session_id = ?", session)
    sync()


def test_a_removed_card_stays_away_when_its_session_goes_on(db, stored):
    ask(db, "a", "Check the weather forecast", "web_search")
    ask(db, "a", "Rotate the backup disks", "terminal", answer=None)
    assert sync().traces == 1
    assert stored.remove("Check the weather forecast")
    db.message("a", "assistant", "Done.")
    assert sync().traces == 1
    db.chat("a", "Thanks")
    assert sync().traces == 0
    assert (len(stored.runs("Rotate the backup disks")), stored.stats()["runs"]) == (1, 1)


@pytest.mark.parametrize("goal", ["", "Ship the invoices"])
def test_an_undone_request_leaves_a_recorded_type_of_its_name_alone(db, stored, goal):
    stored.record_many([Run("deploy billing", ["build"], goal=goal)] * 2)
    ask(db, "a", "deploy billing", "terminal")
    sync()
    undo(db, "a")
    assert stored.card("deploy billing").runs == 2


def test_a_card_whose_next_name_is_taken_hands_over_its_runs(db, stored):
    ask(db, "a", "Check the weather forecast of Zanzibar", "web_search")
    ask(db, "b", "Check the weather forecast", "web_search")
    ask(db, "c", "Check the weather forecast", "terminal")
    assert sync().traces == 3
    undo(db, "a")
    assert len(stored.runs("Check the weather forecast")) == stored.stats()["runs"] == 2


def test_a_card_is_still_found_by_its_early_goals_after_an_undo(db, stored):
    stored.record("weather forecast", ["web_search"], goal="Will it rain tomorrow in town?")
    stored.record_many([Run("weather forecast", ["web_search"], goal="Fetch the forecast")] * 6)
    ask(db, "a", "Check the weather forecast", "web_search")
    sync()
    undo(db, "a")
    assert stored.find("rain tomorrow in town").runs == 7


def test_traces_are_read_a_portion_at_a_time(db, stored, monkeypatch):
    monkeypatch.setenv("HERMES_INSIGHT_EXTRACTION_ENABLED", "false")
    monkeypatch.setattr("hermes_synapse.transcripts.source._SESSIONS_AT_ONCE", 2)
    for session in "abcd":
        ask(db, session, "Check the weather forecast", "web_search")
    kind, asked = type(open_source(db.home)), []
    requests = kind.requests
    monkeypatch.setattr(kind, "requests", lambda self, names: asked.append(len(names)) or requests(self, names))
    assert (sync().traces, max(asked)) == (4, 2)


def test_erasing_reaches_the_trace_of_a_session_that_was_stored_under_a_suffix(db, stored, tmp_path):
    ask(db, "a", "Rotate the backup disks", "terminal")
    other = StateDb(tmp_path / "other")
    ask(other, "a", "I live in Zanzibar. Check the weather forecast", "web_search")
    assert (sync().traces, sync(other.home, config=Config.load()).traces) == (1, 1)
    forget_in_python(db.home)
    assert (len(stored.runs("Rotate the backup disks")), stored.stats()["runs"]) == (1, 1)
