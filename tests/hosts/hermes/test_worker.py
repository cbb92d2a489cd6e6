"""`--agent TYPE=@hermes`, with the real host."""

import json
import os
import secrets
import sqlite3
import sys
from contextlib import closing

import pytest

from hermes_synapse import Memory
from tests.support.hermes_host import host_environment, prepare_home
from tests.support.model_server import ModelServer, Raw
from tests.support.programs import run_cli


def refusal(status):
    return Raw(status, json.dumps({"error": {"message": "Not now."}}))


def dispatch(home, model, goal, *options):
    prepare_home(home, model)
    (work := home.parent / "work").mkdir()
    task = json.dumps({"type": "shop", "goal": goal})
    done = run_cli(
        "dispatch", "-", "--agent", "shop=@hermes", *options, stdin=task, env=host_environment(home), cwd=work
    )
    return done.returncode, json.loads(done.stdout or pytest.fail(done.stderr))


def test_a_429_is_waited_out_and_the_sessions_teach_nothing(hermes_home):
    text = "An API that answers HTTP 401 wants a key."
    with ModelServer() as model:
        model.reply = lambda _: text if sessions(hermes_home) > 1 else refusal(429)
        status, result = dispatch(hermes_home, model, "I prefer to pay by gift card.")
    assert (status, result["status"], result["result"], result["attempts"]) == (0, "done", text, 1)
    assert sessions(hermes_home) == 2
    assert run_cli("sync", "--store", hermes_home).returncode == 0
    with Memory(hermes_home / "insights.db") as memory:
        assert memory.facts() == [] and all(hit.automated for hit in memory.search("gift card"))


def test_a_401_fails_for_good(hermes_home):
    with ModelServer(refusal(401)) as model:
        status, result = dispatch(hermes_home, model, "Buy glaze.", "--retries", "3")
    assert (status, result["status"], result["attempts"]) == (1, "failed", 1)
    assert "401" in result["error"]


@pytest.mark.skipif(os.name != "posix", reason="the stand-in for the host is a script")
def test_a_long_failure_is_redacted_before_it_is_cut(tmp_path):
    secret = secrets.token_hex(18)
    said = f"ghp_{secret}{' x' * 985}"  # Its last 2,000 characters begin inside the token.
    (program := tmp_path / "hermes").write_text(f"#!{sys.executable}\nprint({said!r})")
    program.chmod(0o700)
    task, env = json.dumps({"type": "a", "goal": "Go."}), {"PATH": str(tmp_path), "HERMES_HOME": str(tmp_path / "home")}
    done = run_cli("dispatch", "-", "--agent", "a=@hermes", "--no-brief", "--retries", "0", stdin=task, env=env)
    assert "did not finish its turn" in done.stdout and secret[-20:] not in done.stdout + done.stderr


def test_a_missing_host_is_named(tmp_path):
    done = run_cli("dispatch", "-", "--agent", "a=@hermes", env={"PATH": str(tmp_path), "HERMES_HOME": str(tmp_path)})
    assert done.returncode == 2 and "`hermes` was not found" in done.stderr


def sessions(home):
    with closing(sqlite3.connect(home / "state.db")) as database:
        return database.execute("SELECT count(*) FROM sessions").fetchone()[0]
