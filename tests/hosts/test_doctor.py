import json
import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from importlib import metadata

import pytest
from click.testing import CliRunner

from hermes_synapse import Dispatcher, Memory, Skills
from hermes_synapse.cli.main import cli
from hermes_synapse.cron.jobs.job import Job
from hermes_synapse.hosts.hermes import installer
from hermes_synapse.hosts.openclaw.installer import OpenClaw
from tests.support.hermes import StateDb
from tests.support.openclaw import events, write_sqlite


@pytest.fixture(autouse=True)
def _no_host_of_this_machine(monkeypatch):
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(installer, "find_hermes", lambda: None)


def run(*arguments):
    return CliRunner().invoke(cli, arguments, catch_exceptions=False)


def findings(status):
    done = run("doctor", "--json")
    report = json.loads(done.stdout)
    assert done.exit_code == (not report["ok"])
    assert all(each["fix"] for each in report["findings"] if each["status"] == "problem")
    return {each["name"]: f"{each['detail']} {each['fix']}" for each in report["findings"] if each["status"] == status}


def settings(home, text):
    home.mkdir(exist_ok=True)
    (home / "synapse.yaml").write_text(text)


def files(home):
    """Every reader of a database that is in use signs in to its -shm file."""
    return {path: path.name.endswith("-shm") or path.stat().st_mtime_ns for path in home.parent.rglob("*")}


def test_a_new_machine_has_no_problem_and_gets_no_file(hermes_home):
    done = run("doctor")
    assert done.exit_code == 0 and "No problems" in done.stdout
    assert {"hermes", "openclaw", "persistence"} <= findings("off").keys()
    assert not files(hermes_home)


def test_a_full_installation_is_found_and_left_untouched(hermes_home):
    StateDb(hermes_home).chat("one", "Hello").execute("PRAGMA journal_mode = WAL")
    write_sqlite(OpenClaw.find().state / "agents" / "main", "one", events("Hello"))
    for host in ("hermes", "openclaw"):
        assert run("install", host).exit_code == 0
    Skills(hermes_home / "skills.db").close()
    Dispatcher(f"sqlite:///{hermes_home / 'tasks.db'}").close()
    before, found = files(hermes_home), findings("ok")
    assert {"core", "hermes history", "hermes plugin", "openclaw history", "openclaw server"} <= found.keys()
    assert all("format" in found[name] for name in ("memory store", "skills store", "task queue"))
    assert not findings("problem") and files(hermes_home) == before

    (hermes_home / "config.yaml").write_text("memory: {provider: hermes-synapse}")
    assert "provider alone" in findings("ok")["hermes plugin"]
    settings(hermes_home, "persistence: false")
    assert "persistence is off" in findings("problem")["hermes plugin"]

    (hermes_home / "config.yaml").write_text("plugins: {enabled: []}")
    file = OpenClaw.find().settings
    file.write_text(file.read_text().replace(json.dumps(sys.executable), '"gone"'))
    problems = findings("problem")
    assert "install hermes" in problems["hermes plugin"] and "install openclaw" in problems["openclaw server"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("owner: [", "not valid YAML"),
        ("breif: {}", "no setting 'breif'"),
        ("brief: {tokens: many}", "brief.tokens"),
        ("privacy: {patterns: {ticket: '('}}", "ticket"),
        ("report: {timezone: Mars/Base}", "Mars/Base"),
        ("llm: {model: small}", "base_url"),
        (f"brief: {{tokens: ghp_{'a1B2' * 9}}}", "[REDACTED:"),
    ],
)
def test_a_wrong_setting_is_named_and_the_hosts_are_still_checked(hermes_home, text, cause):
    settings(hermes_home, text)
    assert cause in findings("problem")["settings"]
    assert "openclaw" in findings("off")


def test_stores_that_cannot_be_used_are_problems(hermes_home):
    settings(hermes_home, "persistence: true")
    Memory(hermes_home / "insights.db").close()
    if os.name == "posix":
        (hermes_home / "insights.db").chmod(0o644)
        assert "chmod 600" in findings("problem")["memory store"]
    for name in ("insights.db", "tasks.db"):
        with closing(sqlite3.connect(hermes_home / name)) as connection:
            connection.execute("PRAGMA user_version = 99")
    (hermes_home / "skills.db").write_text("not a database, " * 20)
    problems = findings("problem")
    assert "upgrade" in problems["memory store"] and "not a task queue" in problems["task queue"]
    assert "not a database" in problems["skills store"]


def test_the_extras_for_developers_are_not_offered(monkeypatch):
    extras = ["nats", "test", "test-portable", "bench", "lint"]
    monkeypatch.setattr(metadata, "requires", lambda _: [f'absent; extra == "{extra}"' for extra in extras])
    assert [name for name in findings("off") if name.startswith("extra ")] == ["extra nats"]


def test_a_missing_extra_is_a_problem_only_if_it_is_needed(hermes_home, monkeypatch):
    monkeypatch.setattr(metadata, "requires", lambda _: ['absent>=1; extra == "llm"', "pytest; extra == 'nats'"])
    assert "extra llm" in findings("off") and "extra nats" in findings("ok") and not findings("problem")
    settings(hermes_home, "llm: {model: small, base_url: 'http://127.0.0.1:9/v1'}")
    assert "hermes-synapse[llm]" in findings("problem")["language model"]


PROVIDER = """
import os, hermes_synapse
class Toy(hermes_synapse.MemoryProvider):
    add = search = forget = None
    def check(self):
        if os.environ.get("TOY_DOWN"):
            raise ConnectionError("the toy is down")
"""


def test_the_provider_is_asked_without_making_a_store(hermes_home, monkeypatch):
    settings(hermes_home, "persistence: true\nmemory: {provider: toy}")
    (hermes_home / "plugins").mkdir()
    (hermes_home / "plugins" / "toy.py").write_text(PROVIDER)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    before = files(hermes_home)
    assert "toy answers" in findings("ok")["provider"]
    monkeypatch.setenv("TOY_DOWN", "1")
    assert "ConnectionError" in findings("problem")["provider"]
    assert files(hermes_home) == before


def test_a_job_without_its_script_is_a_problem(hermes_home):
    job = Job("morning", "morning", "0 8 * * *", "crontab", ["report"], str(hermes_home))
    job.save(hermes_home)
    assert "job morning" in findings("ok")
    job.script(hermes_home).unlink()
    assert "Fix: add it again" in run("doctor").stdout


@pytest.mark.parametrize(("module", "name"), [("hermes_synapse._core", "core"), ("Stemmer", "dependency")])
def test_an_installation_that_does_not_load_is_a_finding(module, name):
    code = f"import runpy, sys; sys.modules[{module!r}] = None; runpy.run_module('hermes_synapse', run_name='__main__')"
    done = subprocess.run([sys.executable, "-c", code, "doctor", "--json"], capture_output=True, encoding="utf-8")
    assert [
        each["name"] for each in json.loads(done.stdout)["findings"] if each["fix"] and each["status"] != "off"
    ] == [name]
    assert (done.returncode, done.stderr) == (1, "")


def test_a_server_whose_history_is_gone_is_a_problem():
    agent = OpenClaw.find().state / "agents" / "ops"
    agent.mkdir(parents=True)
    run("install", "openclaw", "--agent", "ops")
    agent.rmdir()
    assert "is gone" in findings("problem")["openclaw server"]
    run("install", "openclaw")
    assert not findings("problem")


def test_a_target_that_lacks_its_variable_is_a_problem(hermes_home):
    settings(hermes_home, "delivery: {targets: {team: {kind: webhook, url_env: UNSET}, log: {kind: file, path: a}}}")
    assert "UNSET" in findings("problem")["target team"] and "target log" in findings("ok")
