import os
import random
import subprocess
import sys
from textwrap import dedent

import pytest

from hermes_synapse import HermesConfig, hermes, hermes_config, hermes_sessions
from hermes_synapse.classic import settings, workflow
from hermes_synapse.classic.folder import install
from tests.support.examples import fill


@pytest.fixture(autouse=True)
def _as_in_a_new_process(hermes_home, monkeypatch):
    """The classic objects are one to a process, so each test gets them back as they were."""
    for name, value in vars(HermesConfig()).items():
        monkeypatch.setattr(hermes_config, name, value)
    yield
    hermes.shutdown()
    for agent in hermes_sessions.list_agents():
        hermes_sessions.on_agent_exit(agent.session_key)
    for agent_id in list(hermes.router._agents):
        hermes.unregister_agent(agent_id)
    hermes.router._held.clear()
    workflow._submitters.clear()
    while settings._stores:
        settings._stores.popitem()[1].close()


@pytest.fixture
def secret():
    return fill("sk-ant-api03-{url64:93}AA", random.Random(5))


@pytest.fixture
def folder(tmp_path):
    install(tmp_path / "the skill")
    return tmp_path / "the skill"


@pytest.fixture
def python(folder, tmp_path):
    """Runs a program, or a script with its arguments, in a new process that has the skill folder on its path."""

    def run(program, *arguments, status=0, executable=sys.executable, flags=(), path=(), **variables):
        words = ["-c", dedent(program)] if isinstance(program, str) else [program]
        done = subprocess.run(
            [executable, *flags, *words, *arguments],
            env={**os.environ, "PYTHONPATH": os.pathsep.join(map(str, [folder, *path])), "PYTHONUTF8": "1"} | variables,
            cwd=tmp_path,
            capture_output=True,
            encoding="utf-8",
            timeout=240,
        )
        assert done.returncode == status, done.stderr
        return done

    return run
