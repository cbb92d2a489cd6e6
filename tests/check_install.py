"""Installs the package outside the checkout, in each way that users do, and runs the main job. Run by .ci/install."""

import json
import os
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from tests.support.hermes import real_hermes
from tests.support.programs import ROOT
from tests.support.tasks import fake_token

WORKER = """
import json, sys
task = json.load(sys.stdin)
print(json.dumps({"double": 2 * task["payload"], "brief": task["context"]}))
"""
GOALS = {"Check the billing migration": "invoices table", "Prüfe den Gewächshaus-Logger": "Port 8125"}
# These builds show that the sources are complete, and optimising would double their time.
UNOPTIMISED = {"CMAKE_ARGS": "-DCMAKE_C_FLAGS_RELEASE=-O0"}
# Read before the tests move the home folder, which holds pip's settings and cache.
USER = dict(os.environ)


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def install(tmp_path_factory):
    """Installs into a new environment, and returns its folder of programs."""

    def install(source, **variables):
        folder = tmp_path_factory.mktemp("install")
        run(sys.executable, "-m", "venv", folder)
        programs = folder / "bin"
        run(programs / "pip", "install", "--no-compile", source, cwd=folder, env=USER | variables)
        return programs

    return install


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("hermes")
    with real_hermes(home) as database:
        database.create_session("chat", "cli")
        for said in (
            f"The billing migration must not lock the invoices table. Run it with the token {fake_token()} tonight.",
            "Der Gewächshaus-Logger benutzt Port 8125.",
        ):
            database.append_message("chat", "user", said)
            database.append_message("chat", "assistant", "Noted.")
    return home


@pytest.fixture(scope="module")
def sdist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sdist")
    run(sys.executable, "-m", "build", "--sdist", "--outdir", folder, ROOT, env=USER)
    (archive,) = folder.iterdir()
    return archive


def check_main_job(programs, home, folder):
    tasks = [{"id": goal, "type": "review", "goal": goal, "payload": len(goal)} for goal in GOALS]
    (folder / "tasks.jsonl").write_text("\n".join(map(json.dumps, tasks)), encoding="utf-8")
    (folder / "worker.py").write_text(WORKER, encoding="utf-8")
    alone = {"cwd": folder, "env": {"PATH": str(programs), "HOME": str(folder)}}

    location = run("python", "-c", "import hermes_synapse; print(hermes_synapse.__file__)", **alone)
    assert Path(location).is_relative_to(programs.parent)
    output = run(
        "hermes-synapse", "dispatch", "tasks.jsonl", "--agent", "review=python worker.py", "--from", home, **alone
    )
    lines = [json.loads(line) for line in output.splitlines()]
    assert sorted((line["id"], line["status"]) for line in lines) == [(goal, "done") for goal in GOALS]
    for line in lines:
        result = json.loads(line["result"])
        assert result["double"] == 2 * len(line["id"])
        assert GOALS[line["id"]] in result["brief"]
    assert "[REDACTED:" in output and fake_token()[4:] not in output


def test_this_environment(home, tmp_path):
    check_main_job(Path(sys.executable).parent, home, tmp_path)


def test_the_wheel_needs_no_compiler(install, home, tmp_path):
    check_main_job(install(os.environ["SYNAPSE_TEST_WHEEL"], PATH=str(tmp_path)), home, tmp_path)


def test_the_sdist_holds_the_tracked_files_and_nothing_else(sdist):
    with tarfile.open(sdist) as archive:
        packed = {member.name.partition("/")[2] for member in archive if not member.isdir()}
    tracked = run("git", "ls-files", "-z", cwd=ROOT, env=USER).split("\0")
    assert packed == {"PKG-INFO", *(name for name in tracked if name and not name.startswith((".ci/", ".git")))}


def test_the_sdist_builds(install, home, sdist, tmp_path):
    check_main_job(install(sdist, **UNOPTIMISED), home, tmp_path)


def test_a_git_url_builds(install, home, tmp_path):
    check_main_job(install(f"git+{ROOT.as_uri()}", **UNOPTIMISED), home, tmp_path)
