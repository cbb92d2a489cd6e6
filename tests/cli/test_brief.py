import json
import time

import pytest

from tests.support.hermes import StateDb, direct_chat
from tests.support.openclaw import events, write_sqlite
from tests.support.programs import run_cli


@pytest.fixture
def db(hermes_home):
    db = StateDb(hermes_home).chat("a", "杭州的预算是多少？", "三千元。").curate(["Mora em Braga"])
    return db.chat("b", "the kiln is hot", time=time.time() - 60, **direct_chat("1001"))


def test_the_brief_goes_to_stdout_and_notes_to_stderr(db):
    done = run_cli("brief", "杭州", "预算")
    assert done.returncode == 0
    assert "user: 杭州的预算是多少？\nassistant: 三千元。" in done.stdout
    assert "kiln" not in done.stdout
    assert done.stderr.startswith("Note: left out the conversations of telegram:1001.")


def test_json_holds_the_text_and_its_parts(db):
    options = ("--peer", "local", "--peer", "telegram:1001", "--since", "1h", "--tokens", "200")
    result = json.loads(run_cli("brief", "--from", db.path, *options, "--json").stdout)
    assert list(result) == ["text", "tokens", "sections", "relevant", "latest", "notes"]
    assert result["sections"] == [{"title": "About the user", "entries": ["Mora em Braga"]}]
    (turn,) = result["latest"]
    assert turn.pop("time").endswith("+00:00")
    assert turn == {"session": "b", "role": "user", "speaker": "telegram:1001", "text": "the kiln is hot"}
    assert turn["text"] in result["text"]


def test_an_openclaw_agent_is_briefed_from_its_own_chat(tmp_path):
    write_sqlite(tmp_path / "agents" / "main", "s", events("water the ferns"))
    write_sqlite(tmp_path / "agents" / "ops", "s", events("release moved to Friday"), "agent:ops:main")
    main = run_cli("brief", "release", "--from", tmp_path)
    assert ("ferns" in main.stdout, "Friday" in main.stdout, "ops" in main.stderr) == (True, False, True)
    assert "release moved to Friday" in run_cli("brief", "release", "--from", tmp_path / "agents" / "ops").stdout


def test_without_a_home_it_prints_nothing_and_says_why():
    done = run_cli("brief", "anything")
    assert (done.returncode, done.stdout) == (0, "")
    assert "no Hermes home" in done.stderr


@pytest.mark.parametrize(
    "option", [("--from", "nonesuch"), ("--since", "soon"), ("--peer", "1001"), ("--tokens", "-1")]
)
def test_bad_usage_exits_2_with_the_cause(db, option):
    done = run_cli("brief", *option)
    assert (done.returncode, done.stdout) == (2, "")
    assert option[1] in done.stderr
    assert "Traceback" not in done.stderr
