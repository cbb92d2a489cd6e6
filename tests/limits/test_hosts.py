"""The stated limits of reports, jobs, the tools and the classic names, and their commands on large homes."""

import json
import time

import pytest

from hermes_synapse import HermesInsightDB, InputError, LimitError
from hermes_synapse.cron.delivery.targets import TELEGRAM_LIMIT, split_message
from hermes_synapse.cron.jobs.job import Job
from hermes_synapse.cron.jobs.schedule import Schedule
from hermes_synapse.cron.jobs.task_scheduler import MAX_TRIGGERS, task_xml
from hermes_synapse.cron.reports.knowledge import MAX_FILE_BYTES
from hermes_synapse.hosts.mcp.tasks import TASK_TOOLS
from hermes_synapse.hosts.tool_schemas import TOOLS
from tests.support.capped import run_capped
from tests.support.hermes import START, StateDb


@pytest.mark.slow
def test_a_history_larger_than_memory_gives_a_report_and_the_latest_lines(hermes_home):
    db = StateDb(hermes_home)
    with db.connect() as connection:
        connection.executemany("INSERT INTO sessions (id, source) VALUES (?, 'cli')", ((n,) for n in range(2000)))
        rows = ((n // 10, f"{n} " + "kiln " * 2000, START + n) for n in range(20_000))  # 200 MB
        connection.executemany(
            "INSERT INTO messages (session_id, role, content, timestamp) VALUES (?, 'user', ?, ?)", rows
        )
    db.chat("last", "The glaze has come", time=time.time() - 60)
    assert "The glaze has come" in run_capped(["report"], megabytes=160).stdout
    code = "from hermes_synapse import get_recent_context; print(get_recent_context(1))"
    assert run_capped(code, megabytes=160).stdout == "[user] The glaze has come\n"


def test_a_note_past_the_limit_is_left_out_unread(hermes_home):
    (notes := hermes_home / "notes").mkdir(parents=True)
    (hermes_home / "synapse.yaml").write_bytes(b"report: {notes: notes}")
    for name, size in (("at", MAX_FILE_BYTES), ("past", MAX_FILE_BYTES + 1)):
        (notes / f"{name}.md").write_bytes(f"kiln {name}\n\n".encode().ljust(size))
    with (notes / "far.md").open("wb") as file:
        file.truncate(300 << 20)
    done = run_capped(["report", "--query", "kiln"])
    assert "kiln at" in done.stdout and "kiln past" not in done.stdout
    assert done.stderr.count("over the limit of 1 MiB") == 2


@pytest.mark.slow
def test_many_jobs_and_tasks_are_listed_checked_and_reported(hermes_home):
    hosted = []
    for n in range(300):
        Job(f"j{n}", "check", "0 8 * * *", "hermes", ["report"], ".").save(hermes_home)
        hosted.append({"id": n, "script": f"synapse-j{n}.py", "schedule": {"expr": "0 8 * * *"}, "prompt": "go " * 500})
    for name, value in (("cron/jobs.json", hosted), ("wake-state/tasks.json", [f"task {n}" for n in range(10_000)])):
        (hermes_home / name).parent.mkdir()
        (hermes_home / name).write_text(json.dumps(value), encoding="utf-8")
    assert sum(bool(job["next_run"]) for job in json.loads(run_capped(["cron", "list", "--json"]).stdout)) == 300
    assert run_capped(["doctor"]).stdout.count("0 8 * * * in hermes") == 300
    (tasks,) = json.loads(run_capped(["report", "--json"]).stdout)["sections"]
    assert len(tasks["entries"]) + tasks["left_out"] == 10_000


@pytest.mark.slow
def test_large_settings_of_openclaw_get_their_entry_and_are_restored(hermes_home):
    (file := hermes_home.with_name(".openclaw") / "openclaw.json").parent.mkdir()
    saved = json.dumps({f"agent{n}": {"model": "mock", "tools": ["a", "b"]} for n in range(3000)}, indent=2).encode()
    file.write_bytes(saved)
    assert run_capped(["install", "openclaw"]).returncode == 0 and b"hermes-synapse" in file.read_bytes()
    assert run_capped(["uninstall", "openclaw"]).returncode == 0 and file.read_bytes() == saved


@pytest.mark.parametrize(
    ("length", "parts"), [(TELEGRAM_LIMIT, 1), (TELEGRAM_LIMIT + 1, 2), (TELEGRAM_LIMIT * 500, 500)]
)
def test_a_message_for_telegram_is_split_only_past_its_limit(length, parts):
    assert len(list(split_message("杭" * length, TELEGRAM_LIMIT))) == parts


def test_task_scheduler_gets_no_more_triggers_than_it_takes():
    full = Schedule.parse("0,1,5 0-15 * * *")
    assert task_xml(["python"], full, resident=False).count("<CalendarTrigger>") == MAX_TRIGGERS
    for schedule, resident in ((full, True), (Schedule.parse("0,2-59 * * * *"), False)):
        with pytest.raises(LimitError, match="48"):
            task_xml(["python"], schedule, resident=resident)


@pytest.mark.parametrize(
    ("name", "given", "key", "most"),
    [
        ("brief", {}, "tokens", 20_000),
        ("search", {"query": "a"}, "limit", 50),
        ("claim_task", {"type": "a"}, "lease", 86_400),
        ("task_status", {"id": "a"}, "wait", 50),
    ],
)
def test_a_models_numbers_are_bounded(name, given, key, most):
    tool = {**TOOLS, **TASK_TOOLS}[name]
    assert tool.checked(name, {**given, key: most})[key] == most
    for value in (most + 1, 10**400, "nan", -1):
        with pytest.raises(InputError, match=key):
            tool.checked(name, {**given, key: value})


def test_a_classic_memory_past_the_limit_names_the_setting():
    insights = HermesInsightDB(":memory:")
    insights.add_memory("kiln " * 3900, "notes", [])
    for words in (4001, 1_000_000):
        with pytest.raises(LimitError, match="fact_chars"):
            insights.add_memory("kiln " * words, "notes", [])
    assert insights.get_stats()["memory_count"] == 1
