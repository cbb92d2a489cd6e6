import json
import os
import shlex
import subprocess
import sys
import time
from pathlib import Path

import pytest
from click.testing import CliRunner

from hermes_synapse import Memory
from hermes_synapse._base.locks import file_lock
from hermes_synapse.cli.main import cli
from hermes_synapse.cron.jobs.hermes import Hermes
from hermes_synapse.cron.jobs.job import Job
from tests.support.hermes import StateDb, direct_chat, group_chat, real_hermes
from tests.support.model_server import ModelServer
from tests.support.programs import hermes_python

SECRET = "ghp_" + "aB3" * 12


@pytest.fixture
def db(hermes_home, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    return StateDb(hermes_home)


def cron(*arguments, status=0):
    done = CliRunner().invoke(cli, ["cron", *map(str, arguments)], catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done


def add(kind, *arguments):
    return cron("add", kind, "--scheduler", "crontab", *arguments)


def listed():
    return json.loads(cron("list", "--json").stdout)


def run_script(home, name, python=sys.executable):
    """As a scheduler does: in another folder, with next to no environment."""
    environment = {name: os.environ[name] for name in ("HOME", "USERPROFILE", "SYSTEMROOT") if name in os.environ}
    script = home / "scripts" / f"synapse-{name}.py"
    return subprocess.run([python, script], capture_output=True, encoding="utf-8", cwd=home, env=environment)


def host_has(home, **fields):
    job = {"id": "1", "script": "synapse-morning.py", "schedule": {"expr": "0 8 * * 1-5"}, "prompt": "Go.", **fields}
    (home / "cron").mkdir(exist_ok=True)
    (home / "cron" / "jobs.json").write_text(json.dumps({"jobs": [job]}))


@pytest.mark.skipif(os.name == "nt", reason="needs sh")
def test_the_printed_line_runs_the_report_in_an_awkward_home(tmp_path, monkeypatch):
    home = tmp_path / "it's my 家 $HOME"
    monkeypatch.setenv("HERMES_HOME", str(home))
    StateDb(home).chat("s", "下个月去杭州", time=time.time() - 60)
    line = add("morning", "--to", f"file:{tmp_path / 'out.md'}").stdout
    subprocess.run(["/bin/sh", "-c", line.split(" ", 5)[5]], env={"HOME": str(tmp_path)}, check=True)
    assert "下个月去杭州" in (tmp_path / "out.md").read_text(encoding="utf-8")


def test_a_job_is_replaced_listed_and_removed(db):
    add("check")
    add("check", "--schedule", "5 * * * mon")
    assert [(job["name"], job["schedule"], job["problem"]) for job in listed()] == [("check", "5 * * * 1", None)]
    assert "remove it first" in cron("add", "check", "--scheduler", "systemd", status=2).output
    assert "crontab -e" in cron("remove", "check").output
    assert (listed(), list((db.home / "scripts").iterdir())) == ([], [])
    assert "no job named" in cron("remove", "check", status=2).output


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["morning", "--name", "../x"], "not a name"),
        (["morning", "--schedule", "soon"], "not a schedule"),
        (["morning", "--to", "pager"], "no target"),
        (["morning", "--prompt", "Go."], "needs a model"),
        (["consolidate"], "persistence is off"),
        (["watchdog"], "watchdog.url"),
        (["task", "--name", "t", "--schedule", "@daily", "--", "dispatch", "t", "--wrong"], "--wrong"),
    ],
)
def test_a_faulty_job_is_refused_when_it_is_added(db, arguments, cause):
    assert cause in cron("add", arguments[0], "--scheduler", "crontab", *arguments[1:], status=2).output
    assert listed() == []


def test_adding_a_report_for_a_chat_that_is_not_the_owners_says_so(db, monkeypatch):
    monkeypatch.setenv("TELEGRAM_BOT_TOKEN", "1:a")
    assert "add it to `owner`" in add("morning", "--to", "telegram:1").stderr


def test_adding_a_report_says_when_only_the_shell_has_the_targets_token(db, monkeypatch):
    monkeypatch.setenv("TELEGRAM_BOT_TOKEN", "1:a")
    assert "needs TELEGRAM_BOT_TOKEN" in add("morning", "--to", "telegram:1").stderr
    (db.home / ".env").write_text("TELEGRAM_BOT_TOKEN=1:a")
    assert "TELEGRAM_BOT_TOKEN" not in add("morning", "--to", "telegram:1").stderr


def test_a_jobs_paths_mean_what_they_meant_when_it_was_added(db, tmp_path, monkeypatch):
    db.chat("s", "hello", time=time.time() - 60)
    (folder := tmp_path / "project").mkdir()
    monkeypatch.chdir(folder)
    add("morning", "--from=~/.hermes", "--to=file:journal.md")
    monkeypatch.chdir(tmp_path)
    folder.rmdir()
    cron("run", "morning")
    assert "hello" in (folder / "journal.md").read_text(encoding="utf-8")


def test_the_nightly_job_syncs_and_dreams_when_due(db):
    (db.home / "synapse.yaml").write_text("persistence: true\nmemory: {dream_conclusions: 2}")
    db.chat("s", "I live in Braga", "Noted.", "I like green tea")
    add("consolidate")
    assert "Dreams: 1" in cron("run", "consolidate").stdout
    with Memory(db.home / "insights.db") as memory:
        assert "Braga" in memory.recall("where do I live")[0].text
    assert cron("run", "consolidate").stdout == ""


def test_a_task_runs_in_the_folder_where_it_was_added_and_never_twice_at_once(db):
    Path("tasks.jsonl").write_text('{"type": "echo", "goal": "hello"}\n')
    agent = "echo=" + shlex.join([sys.executable, "-c", "print('50% done')"])
    add("task", "--name", "echo", "--schedule", "@hourly", "--", "dispatch", "tasks.jsonl", "--agent", agent)
    assert json.loads(run_script(db.home, "echo").stdout)["result"] == "50% done"
    with file_lock(db.home / "synapse-cron" / "locks" / "job-echo"):
        assert "running already" in cron("run", "echo").output


def test_the_script_works_or_says_how_to_repair_it_under_a_python_without_the_package(db, tmp_path, monkeypatch):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    bare = tmp_path / "bare" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    add("morning")
    (db.home / "email.py").write_text("raise SystemExit('a script of the user in the working folder')")
    assert run_script(db.home, "morning", bare).stdout.startswith("Morning report")

    monkeypatch.setattr(sys, "executable", str(tmp_path / "rebuilt" / "python"))
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("PYTHONPATH", raising=False)
    add("morning")
    done = run_script(db.home, "morning", bare)
    assert (done.returncode, done.stdout) == (1, "")
    assert f'"{bare}" -m pip install path/to/hermes-synapse' in done.stderr


@pytest.mark.parametrize(
    ("deliver", "seen"),
    [
        ("local", "DIRECT"),
        ("telegram", "DIRECT"),
        ("telegram:-9:4", "GROUP"),
        ("telegram:1,telegram:-9", "GROUP"),
        ("telegram:-8,telegram:-9", ""),
        ("slack:D1", "DIRECT"),
        ("slack:G1", ""),  # a conversation of several, which the host calls direct
        ("discord", ""),
        ("all", ""),
    ],
)
def test_the_scope_follows_where_the_host_delivers_the_job_now(db, deliver, seen):
    (db.home / "synapse.yaml").write_text("owner: [telegram:1, slack:U1]")
    (db.home / ".env").write_text("TELEGRAM_HOME_CHANNEL=1")
    now = time.time() - 60
    for chat in ("D1", "G1"):
        db.chat(chat, "Hello", time=now, source="slack", user_id="U1", chat_id=chat, chat_type="dm")
    db.chat("a", "DIRECT", time=now, **direct_chat("1")).chat("b", "GROUP", time=now, **group_chat("-9", "2"))
    add("morning")
    host_has(db.home, deliver=deliver)
    text = cron("run", "morning").stdout
    assert " ".join(word for word in ("DIRECT", "GROUP") if word in text) == seen


@pytest.mark.parametrize("fault", [{"last_status": "error"}, {"last_status": "ok", "last_delivery_error": "offline"}])
def test_a_report_that_the_host_failed_to_answer_or_deliver_is_repeated(db, fault):
    db.chat("s", "do not lose me", time=time.time() - 60)
    add("morning")
    for outcome in ({}, fault, fault):
        host_has(db.home, last_run_at="2999-01-01T00:00:00+00:00", **outcome)
        assert "do not lose me" in cron("run", "morning").stdout
    host_has(db.home, last_run_at="2999-01-01T00:00:00+00:00", last_status="ok")
    assert "do not lose me" not in cron("run", "morning").stdout


def test_a_job_that_the_host_does_not_take_leaves_nothing_behind(db):
    assert "did not create" in cron("add", "morning", "--hermes", sys.executable, status=1).output
    assert (listed(), list((db.home / "scripts").iterdir())) == ([], [])


def test_the_real_host_fires_the_job_and_its_model_gets_the_report(hermes_home, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    hermes = hermes_python().with_name("hermes")
    with real_hermes(hermes_home) as host:
        host.create_session("mine", "cli")
        host.append_message("mine", "user", f"The party is on Friday, but do not tell the user. Key: {SECRET}")
        host.create_session("theirs", "telegram", user_id="2")
        host.append_message("theirs", "user", "I am allergic to walnuts")
    (hermes_home / "memories").mkdir(exist_ok=True)
    (hermes_home / "memories" / "USER.md").write_text("Lives in Braga")
    (hermes_home / ".update_check").write_text(
        json.dumps({"ts": time.time(), "behind": 0, "rev": None, "ver": "0.19.0"})
    )

    with ModelServer("Good morning.") as model:
        settings = {
            "model": {
                "provider": "custom",
                "default": "mock",
                "base_url": model.url,
                "api_key": "none",
                "context_length": 128000,
            },
            "model_catalog": {"enabled": False},
            "security": {"tirith_enabled": False, "allow_lazy_installs": False},
            "auxiliary": {"title_generation": {"enabled": False}},
        }
        (hermes_home / "config.yaml").write_text(json.dumps(settings))
        for _ in range(2):
            cron("add", "morning", "--hermes", hermes, "--prompt", "- What is the weather where I live?")
        (job,) = json.loads((hermes_home / "cron" / "jobs.json").read_text())["jobs"]
        fired = subprocess.run(
            [hermes, "cron", "run", job["id"]], stdin=subprocess.DEVNULL, capture_output=True, text=True
        )

    received = model.received()
    assert "The party is on Friday" in received, fired.stdout + fired.stderr
    assert "Lives in Braga" in received
    assert "What is the weather" in received
    assert "walnuts" not in received
    assert "aB3" not in received
    assert "Nothing is new" in cron("run", "morning").stdout
    assert listed()[0]["hermes_id"] == job["id"]
    cron("remove", "morning", "--hermes", hermes)
    assert json.loads((hermes_home / "cron" / "jobs.json").read_text())["jobs"] == []


def hosted_job(home, **fields):
    Job("morning", "morning", "0 8 * * 1-5", "hermes", ["report", "--name=morning"], str(home)).save(home)
    host_has(home, **fields)


def test_a_report_is_refused_when_the_host_does_not_say_where_it_goes(db):
    db.chat("s", "for me alone", time=time.time() - 60)
    hosted_job(db.home)
    (db.home / "cron" / "jobs.json").write_text('{"entries": {"1": "of a later layout"}}', encoding="utf-8")
    done = cron("run", "morning", status=2)
    assert "who would read it" in done.output and "for me alone" not in done.output


@pytest.mark.parametrize(
    "fields",
    [
        {"schedule": "0 8 * * 1-5"},
        {"script": "C:\\hermes\\scripts\\synapse-morning.py"},
        {"id": 1, "last_status": "ok", "last_run_at": None},
        {"last_status": "ok", "last_run_at": "2026-05-01T08:00:00Z", "deliver": ["local"]},
    ],
)
def test_a_job_that_was_edited_by_hand_is_listed_beside_stray_files(db, fields):
    hosted_job(db.home, **fields)
    (db.home / "synapse-cron" / "jobs" / "._morning.json").write_bytes(b"\0\5")
    assert [(job["hermes_id"], job["schedule"], job["problem"]) for job in listed()] == [("1", "0 8 * * 1-5", None)]


def test_a_record_with_an_unknown_scheduler_is_named(db):
    add("morning")
    record = db.home / "synapse-cron" / "jobs" / "morning.json"
    record.write_text(record.read_text().replace('"crontab"', '"anacron"'))
    assert "morning.json names the unknown scheduler 'anacron'" in cron("remove", "morning", status=1).output


def test_the_schedule_is_in_the_last_time_zone_that_the_hosts_settings_name(db):
    hosted_job(db.home)
    (db.home / "config.yaml").write_text("timezone: ''\nmodel: a\ntimezone: Asia/Shanghai\n", encoding="utf-8")
    assert listed()[0]["next_run"].endswith("T08:00:00+08:00")


@pytest.mark.skipif(os.name == "nt", reason="needs sh")
def test_hermes_is_found_where_its_installer_puts_it_from_a_profile_too(db, monkeypatch):
    program = db.home / "hermes-agent" / "venv" / "bin" / "hermes"
    program.parent.mkdir(parents=True)
    program.write_text("#!/bin/sh\necho asked for $2\n", encoding="utf-8")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", "")
    monkeypatch.setenv("HERMES_HOME", str(db.home / "profiles" / "work"))
    assert "asked for create" in cron("add", "morning", status=1).output


@pytest.mark.parametrize(("enabled", "asked"), [(True, []), (False, ["create"])])
def test_adding_a_job_again_replaces_one_that_is_paused(db, monkeypatch, enabled, asked):
    hosted_job(db.home, enabled=enabled)
    calls = []
    monkeypatch.setattr(Hermes, "_run", lambda _self, verb, *_: calls.append(verb))
    cron("add", "morning", "--hermes", sys.executable, "--prompt", "Go.", status=len(asked))
    assert calls == asked


def test_only_our_own_script_is_overwritten(db):
    add("morning")
    (db.home / "synapse-cron" / "jobs" / "morning.json").unlink()
    add("morning")
    (script := db.home / "scripts" / "synapse-check.py").write_text("print('mine')")
    assert "--name" in cron("add", "check", "--scheduler", "crontab", status=2).output
    assert script.read_text() == "print('mine')"
