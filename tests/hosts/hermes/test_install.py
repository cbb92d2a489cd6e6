import json
import subprocess
import sys
import zipfile

import pytest
from click.testing import CliRunner

from hermes_synapse.cli import installing
from hermes_synapse.cli.main import cli
from hermes_synapse.config import Config
from hermes_synapse.hosts.hermes import installer, loader
from tests.support.hermes import StateDb, direct_chat
from tests.support.programs import run_cli

SETTINGS = """\
# my model
model:   {default: 'mock'}
plugins:
    enabled:
        - other   # keep this
memory:
    provider: honcho
"""

# A Python without any package, as after the host has rebuilt its environment.
_LOAD = """
import runpy, sys, unittest.mock
ctx = unittest.mock.Mock(spec=["register_hook", "register_tool", "register_command"])
runpy.run_path(sys.argv[1])["register"](ctx)
import hermes_synapse
memory = hermes_synapse.Memory(None)
memory.observe("I like green tea.")
print(hermes_synapse.__file__, ctx.register_hook.call_count > 0, memory.search("teas")[0].text, sep="\\n")
"""


def load(home):
    file = installer.plugin_folder(home) / "__init__.py"
    return subprocess.run([sys.executable, "-I", "-S", "-c", _LOAD, file], capture_output=True, text=True, timeout=240)


def files(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file() and ".db" not in path.name}


@pytest.fixture
def wheels(tmp_path):
    """Small ones, for the tests that do not load them."""
    for name in ("hermes_synapse", "numpy", "pystemmer", "ruamel_yaml"):
        zipfile.ZipFile(tmp_path / f"{name}-1-py3-none-any.whl", "w").close()
    return tmp_path


def invoke(*arguments, status=0, **options):
    result = CliRunner().invoke(cli, list(map(str, arguments)), **options)
    assert result.exit_code == status, result.output
    return result.output


def test_the_kept_wheels_run_without_an_environment_and_say_when_they_no_longer_fit(hermes_home):
    assert run_cli("install", "hermes").returncode == 0
    before = files(hermes_home)
    assert run_cli("install", "hermes").stdout == "Nothing to change.\n" and files(hermes_home) == before
    loaded = load(hermes_home)
    file, hooked, found = loaded.stdout.splitlines() or pytest.fail(loaded.stderr)
    assert str(hermes_home.resolve()) in file and (hooked, found) == ("True", "I like green tea.")

    (wheel,) = hermes_home.glob("plugins/*/wheels/hermes_synapse-*.whl")
    wheel.rename(wheel.with_name(wheel.name.replace(loader.python_tag(), "cp39")))
    first_line = load(hermes_home).stderr.splitlines()[0]
    assert "does not fit" in first_line and "hermes-synapse install hermes" in first_line


def test_uninstall_leaves_the_settings_as_they_were_and_keeps_what_was_learned(hermes_home, wheels):
    StateDb(hermes_home).chat("a", "I live in Braga.", **direct_chat("1001"))
    (settings := hermes_home / "config.yaml").write_text(SETTINGS)
    before = files(hermes_home)
    assert "Would set plugins.enabled" in invoke("install", "hermes", "--wheels", wheels, "--dry-run")
    assert files(hermes_home) == before and not (hermes_home / "insights.db").exists()

    invoke("install", "hermes", "--wheels", wheels, "--owner", "Telegram:1001")
    assert settings.read_text() == SETTINGS.replace("this\n", "this\n        - hermes-synapse\n")
    invoke("uninstall", "hermes")
    assert settings.read_text() == SETTINGS and not installer.plugin_folder(hermes_home).exists()
    assert "Braga" in json.loads(invoke("memory", "list", "--json"))[0]["text"]
    assert invoke("uninstall", "hermes") == "Nothing to change.\n"


def test_uninstall_leaves_a_clone_that_lies_in_the_plugins_folder(hermes_home, wheels):
    folder = installer.plugin_folder(hermes_home)
    (folder / "wheels").mkdir(parents=True)
    for name in ("notes.md", "wheels/build.py"):
        (folder / name).write_text("mine")
    before = files(folder)
    invoke("install", "hermes", "--wheels", wheels)
    loader.library(folder).mkdir(parents=True)
    invoke("uninstall", "hermes")
    assert files(folder) == before and not (folder / "lib").exists()
    assert invoke("uninstall", "hermes") == "Nothing to change.\n"


def test_the_provider_role_is_taken_only_when_asked_and_given_back(hermes_home, wheels):
    hermes_home.mkdir()
    (settings := hermes_home / "config.yaml").write_text(SETTINGS)
    assert "honcho" in invoke("install", "hermes", "--wheels", wheels, "--provider")
    assert "provider: hermes-synapse" in settings.read_text()
    invoke("uninstall", "hermes")
    assert "hermes-synapse" not in settings.read_text()


def test_the_owner_is_asked_for_at_a_terminal_and_never_guessed(hermes_home, wheels, monkeypatch):
    StateDb(hermes_home).chat("a", "Hello", **direct_chat("1001"))
    assert "--owner" in invoke("install", "hermes", "--wheels", wheels)
    assert Config.load().owner == ("local",)
    monkeypatch.setattr(installing, "_can_ask", lambda: True)
    assert "telegram:1001" in invoke("install", "hermes", "--wheels", wheels, input="slack:U1, discord:7\n")
    assert Config.load().owner == ("local", "slack:U1", "discord:7")


@pytest.mark.parametrize("saved", ["owner: [telegram: 1]", "owner:\n  - telegram: 1\n", "owner: {telegram: 1}"])
def test_identities_are_linked_however_people_space_them(hermes_home, wheels, saved):
    hermes_home.mkdir()
    (hermes_home / "synapse.yaml").write_text(saved)
    invoke("install", "hermes", "--wheels", wheels, "--owner", "slack: U1 discord:7")
    assert Config.load().owner == ("local", "telegram:1", "slack:U1", "discord:7")


def test_profiles_are_homes_of_their_own(hermes_home, wheels):
    (work := hermes_home / "profiles" / "work").mkdir(parents=True)
    assert "default, work" in invoke("install", "hermes", "--profile", "../x", status=2)
    invoke("install", "hermes", "--wheels", wheels, "--profile", "work")
    assert [installer.plugin_folder(home).exists() for home in (hermes_home, work)] == [False, True]
    invoke("install", "hermes", "--wheels", wheels, "--all-profiles")
    assert installer.plugin_folder(hermes_home).exists()
    invoke("uninstall", "hermes", "--all-profiles")
    assert not list(hermes_home.rglob("plugin.yaml"))


@pytest.mark.parametrize(
    ("settings", "option", "named"),
    [
        ("a: [", "--provider", "config.yaml"),
        ("plugins: {enabled: x}", "--provider", "list"),
        ("", "--owner=me", "peer"),
    ],
)
def test_bad_input_changes_nothing(hermes_home, wheels, settings, option, named):
    hermes_home.mkdir()
    (hermes_home / "config.yaml").write_text(settings)
    before = files(hermes_home)
    assert named in invoke("install", "hermes", "--wheels", wheels, option, status=2)
    assert files(hermes_home) == before


def test_wheels_for_another_python_than_the_hosts_are_refused(hermes_home, wheels, monkeypatch):
    monkeypatch.setattr(installer, "host_python", lambda _: sys.executable)
    (wheels / "numpy-1-py3-none-any.whl").rename(wheels / "numpy-1-cp39-cp39-any.whl")
    assert "--wheels DIR" in invoke("install", "hermes", "--wheels", wheels, status=2)
    assert not hermes_home.exists()


def test_an_update_deletes_only_the_unpacked_wheels_that_it_replaces(hermes_home, wheels):
    invoke("install", "hermes", "--wheels", wheels)
    folder = installer.plugin_folder(hermes_home)
    (stale := folder / "lib" / "stale").mkdir(parents=True)
    loader.library(folder).mkdir()
    (folder / "plugin.yaml").unlink()
    invoke("install", "hermes", "--wheels", wheels)
    assert loader.library(folder).is_dir() and not stale.exists()
