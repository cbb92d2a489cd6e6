import sqlite3
from contextlib import closing

import pytest

from hermes_synapse import Skills, Step, StorageError
from hermes_synapse.skills import learning
from tests.support.original_skills import execution, skill_card, write_original


def dump(path):
    with closing(sqlite3.connect(path)) as connection:
        return list(connection.iterdump())


@pytest.fixture
def original(tmp_path, secret):
    executions = [execution(f"e{n}", "clip", ["load", "cut", "save"], n != 1, 1000.0 + n) for n in range(4)]
    executions.append(execution("e9", "once", ["login"], input_params={"password": "Falcon4471", "note": secret}))
    cards = [skill_card("clip", ["cut", "load", "save"], 7), skill_card("orphan", ["a"], example_input={"k": secret})]
    return write_original(tmp_path / "skills.db", executions, cards)


def test_every_run_and_card_is_taken_in(original):
    with Skills(original) as skills:
        assert skills.stats() == {"runs": 5, "cards": 2, "uses": 7}
        assert [(run.id, run.success) for run in skills.runs("clip", 3)] == [("e3", True), ("e2", True), ("e1", False)]
        assert skills.runs("clip")[0].steps[0] == Step("load", 1003.0, 0.5, result="load")
        clip, orphan = skills.cards()
        assert (clip.id, clip.name, clip.steps) == (skill_card("clip", [])[0], "Skill clip", ["load", "cut", "save"])
        assert (orphan.steps, orphan.success_rate, orphan.step_statistics["a"].seconds) == (["a"], 0.75, 0.5)
        assert skills.rollback("clip").steps == ["cut", "load", "save"]


def test_the_backup_is_named_and_untouched_while_the_store_is_redacted(original, secret, caplog):
    before = dump(original)
    with Skills(original) as skills:
        assert str(skills.backup) in caplog.text
        assert dump(skills.backup) == before
    assert secret.encode() not in original.read_bytes()
    assert b"Falcon4471" not in original.read_bytes()
    with Skills(original) as again:
        assert (again.backup, again.stats()["runs"]) == (None, 5)


def test_damaged_rows_are_kept_as_text(tmp_path):
    executions = [
        ("e1", "job", '{"steps": [', 1.0, 1),
        ("", "", '{"steps": [7, {"error": {"a": 1}, "started_at": "x"}], "total_time": NaN}', "yesterday", 0),
    ]
    path = write_original(tmp_path / "skills.db", executions, [("id", "job", None, None, "[]", None, None, None, None)])
    with Skills(path) as skills:
        assert skills.stats() == {"runs": 2, "cards": 1, "uses": 0}
        assert skills.runs("job")[0].result == '{"steps": ['
        assert skills.card("job").name == "job"


def test_a_failed_migration_leaves_the_file_as_it_was(original, monkeypatch):
    def fail(*_):
        raise StorageError("the disk is full")

    before = dump(original)
    monkeypatch.setattr(learning, "_review", fail)
    with pytest.raises(StorageError, match="full"):
        Skills(original)
    assert dump(original) == before


def test_another_programs_database_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / "other.db")) as connection:
        connection.execute("CREATE TABLE executions (x)")
    with pytest.raises(StorageError, match="not a skills store"):
        Skills(tmp_path / "other.db")
