import json
import sys

import pytest
from click.testing import CliRunner
from hypothesis import given
from hypothesis import strategies as st

from hermes_synapse import Memory
from hermes_synapse._base.json5 import Json5Text
from hermes_synapse.cli.main import cli
from hermes_synapse.config import Config
from hermes_synapse.hosts.openclaw.installer import OpenClaw
from tests.support.openclaw import events, write_sqlite

COMMENTED = """\
// my settings
{ // top
    url: 'http://a/*b*/', n: [+1, .5, 0xFF, Infinity,],
    mcp: {
        /* mine */ servers: {
            "other": {command: 'it\\'s } 窑'}, // keep
        },
    },
}
"""


def run(*arguments, status=0):
    done = CliRunner().invoke(cli, arguments, catch_exceptions=False)
    assert done.exit_code == status, done.output
    return done.output


@pytest.fixture
def host():
    found = OpenClaw.find()
    found.state.mkdir()
    return found


@pytest.mark.parametrize(
    "saved",
    [
        COMMENTED.encode(),
        COMMENTED.replace("\n", "\r\n").encode("utf-8-sig"),
        COMMENTED.encode("utf-16"),
        COMMENTED.replace("\n", "\r\n", 3).encode(),
        COMMENTED.replace("\n", "\r").encode(),
        b"{}",
        b'{"a":1}',
        b"{\n\ta: 1 // last\n}",
        b"{mcp: {servers: { // none yet\n}}}",
    ],
)
def test_installing_twice_and_uninstalling_restores_every_byte(host, saved):
    host.settings.write_bytes(saved)
    run("install", "openclaw")
    assert host.entry()["command"] == sys.executable and "--guard" in host.entry()["args"]
    assert host.skill_is_current()
    assert "Nothing to change" in run("install", "openclaw")
    run("uninstall", "openclaw")
    assert host.settings.read_bytes() == saved and list(host.state.iterdir()) == [host.settings]
    assert "Nothing to change" in run("uninstall", "openclaw")


def test_it_links_the_owner_and_takes_in_the_history(host, hermes_home):
    write_sqlite(host.state / "agents" / "main", "one", events("My kiln is hot"), "agent:main:telegram:direct:1001")
    assert "Would" in run("install", "openclaw", "--dry-run")
    assert not (hermes_home.exists() or host.settings.exists() or host.skill.exists())
    run("install", "openclaw", "--owner", "Telegram:1001")
    assert Config.load().owner == ("local", "telegram:1001")
    assert json.loads(host.settings.read_text())["mcp"]["servers"]["hermes-synapse"]["env"] == {
        "HERMES_HOME": str(hermes_home)
    }
    with Memory(hermes_home / "insights.db") as memory:
        assert memory.search("kiln", peer="telegram:1001")


def test_an_update_keeps_what_the_user_added_to_the_entry(host):
    host.settings.write_text("{mcp: {servers: {a: {}, 'hermes-synapse': {command: 'old', env: {A: 'b'}}}}}")
    run("install", "openclaw", "--no-guard")
    assert (host.entry()["command"], host.entry()["env"]["A"]) == (sys.executable, "b")
    assert "--guard" not in host.entry()["args"]
    run("uninstall", "openclaw")
    assert host.settings.read_text() == "{mcp: {servers: {a: {}}}}"


@pytest.mark.parametrize(
    ("text", "cause"),
    [("{\n a: 1\n b: 2}", "line 3"), ("{a: 'x", "line 1"), ("{} /*", "line 1"), ("[]", "object"), ("{mcp: 1}", "mcp")],
)
def test_broken_settings_are_refused_before_any_change(host, hermes_home, text, cause):
    host.settings.write_text(text)
    assert cause in run("install", "openclaw", status=2)
    assert host.settings.read_text() == text and not (hermes_home.exists() or host.skill.exists())


def test_an_edited_skill_is_left_alone(host):
    run("install", "openclaw")
    edited = host.skill.read_bytes().replace(b"# Memory", b"# My memory")
    host.skill.write_bytes(edited)
    assert "left alone" in run("install", "openclaw")
    run("uninstall", "openclaw")
    assert host.skill.read_bytes() == edited


def test_an_update_keeps_the_agent_the_guard_and_the_users_own_options(host):
    for agent in ("main", "ops"):
        write_sqlite(host.state / "agents" / agent, "one", events("Hello"))
    run("install", "openclaw", "--agent", "ops", "--no-guard")
    host.settings.write_bytes(host.settings.read_bytes().replace(b'"mcp",', b'"mcp", "--read-only",'))
    run("install", "openclaw")
    assert host.entry()["args"][3:] == ["--from", str(host.state / "agents" / "ops"), "--read-only"]
    run("install", "openclaw", "--agent", "main", "--guard")
    assert host.entry()["args"][3:] == ["--from", str(host.state / "agents" / "main"), "--guard", "--read-only"]


def test_settings_of_nothing_but_a_comment_keep_it(host):
    host.settings.write_bytes(b"// later")
    run("install", "openclaw")
    assert host.settings.read_bytes().startswith(b"// later\n{") and host.entry()


def test_profiles_agents_and_variables_choose_the_place(hermes_home, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENCLAW_STATE_DIR", str(tmp_path))
    for agent in ("ops", "shop"):
        write_sqlite(tmp_path / "agents" / agent, "one", events("Hello"))
    assert "ops, shop" in run("install", "openclaw", status=2)
    run("install", "openclaw", "--agent", "ops")
    assert str(tmp_path / "agents" / "ops") in OpenClaw.find().entry()["args"]
    run("install", "openclaw", "--profile", "work")
    assert (hermes_home.parent / ".openclaw-work" / "openclaw.json").exists()


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-99, 99) | st.text(max_size=6),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=8,
)


@given(st.dictionaries(st.text(max_size=3), VALUES, max_size=3), st.sampled_from([None, 2, "\t"]), st.booleans())
def test_plain_json_stays_plain_json(data, indent, escaped):
    text, keys = json.dumps(data, indent=indent, ensure_ascii=escaped), ("ours", "entry")
    document = Json5Text(text, "file")
    assert document.get(()) == data
    edited = document.with_value(keys, [1])
    assert json.loads(edited.text) == {**data, "ours": {"entry": [1]}}
    assert json.loads(edited.without(keys).text) == data
