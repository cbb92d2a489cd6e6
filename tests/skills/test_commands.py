import json

import pytest

from hermes_synapse import Run, Skills
from tests.support.original_skills import execution, write_original
from tests.support.programs import run_cli


@pytest.fixture
def run(tmp_path):
    with Skills(tmp_path / "skills.db") as skills:
        skills.record_many(Run("deploy", ["build", "ship"], goal="Release the shop") for _ in range(2))
        skills.record_many(Run("deploy", ["build", "test", "ship"]) for _ in range(6))
        skills.record_many(Run("备份", ["\x1b[2Jcopy"]) for _ in range(2))
    return lambda *words: run_cli("skills", *words, "--store", tmp_path)


def test_cards_are_listed_and_shown_by_type_id_or_goal(run):
    deploy, backup = json.loads(run("list", "--json").stdout)
    assert (deploy["steps"], deploy["success_rate"]) == (["build", "test", "ship"], 1.0)
    assert run("list").stdout.splitlines()[1].split()[:5] == [deploy["id"], "deploy", "3", "8", "100%"]
    assert [v["number"] for v in json.loads(run("show", "release", "our", "shop", "--json").stdout)["versions"]] == [
        1,
        2,
    ]
    assert "1. copy\n" in run("show", backup["id"]).stdout
    assert run("show", "nothing").returncode == 2


def test_a_card_is_rolled_back_and_removed(run):
    assert "version 1" in run("rollback", "deploy").stdout
    assert "no earlier version" in run("rollback", "deploy").stderr
    assert json.loads(run("rollback", "deploy", "2", "--json").stdout)["version"] == 2
    assert [run("remove", "deploy").returncode for _ in range(2)] == [0, 2]


def test_an_edited_export_fails_without_stopping_the_others(run, tmp_path):
    assert len(run("export", "--to", tmp_path / "out").stdout.splitlines()) == 2
    (tmp_path / "out" / "learned-deploy" / "SKILL.md").write_text("mine")
    done = run("export", "--to", tmp_path / "out", "--json")
    assert done.returncode == 1
    assert {key: list(types) for key, types in json.loads(done.stdout).items()} == {
        "written": ["备份"],
        "refused": ["deploy"],
    }


def test_without_a_store_nothing_is_made(tmp_path):
    assert "--store" in run_cli("skills", "list").stderr
    assert run_cli("skills", "list", "--json", "--store", tmp_path / "typo").stdout == "[]\n"
    assert list(tmp_path.iterdir()) == []


def test_a_migration_names_its_backup(tmp_path):
    write_original(tmp_path / "skills.db", [execution(id, "clip", ["cut"]) for id in "ab"])
    done = run_cli("skills", "list", "--store", tmp_path)
    assert ("clip" in done.stdout, "skills.db.original" in done.stderr) == (True, True)
