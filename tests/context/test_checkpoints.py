import json
import secrets
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_synapse import Checkpoints, InputError, StorageError
from hermes_synapse.context.checkpoints.delta import apply, canonical, difference
from tests.support.programs import run_cli

SCALARS = st.sampled_from([None, True, 1, 1.0, 0, "", "a", "long " * 8, "long " * 9])
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["a", "set"]), inner))


def turns(start, stop):
    return [{"role": "user", "text": f"turn {number} 杭州 " + "words " * 50} for number in range(start, stop)]


@pytest.fixture(params=["memory", "folder"])
def checkpoints(request, tmp_path):
    return Checkpoints(tmp_path if request.param == "folder" else None)


@given(VALUES, VALUES)
def test_a_delta_turns_any_value_into_any_other(old, new):
    before = canonical(old)
    assert canonical(apply(old, json.loads(json.dumps(difference(old, new))))) == canonical(new)
    assert canonical(old) == before


def test_every_save_comes_back_as_it_was(checkpoints):
    states = [{"turns": turns(0, 3)}, {"turns": turns(1, 5), "todo": ["\ud800\0"]}, None, [1], [True]]
    for state in states:
        checkpoints.save("chat", state, label="step")
    assert [canonical(checkpoints.restore("chat", number)) for number in range(1, 6)] == list(map(canonical, states))
    assert checkpoints.restore("chat") == [True]
    assert [(saved.number, saved.label) for saved in checkpoints.list()] == [(n, "step") for n in range(1, 6)]


@pytest.mark.parametrize(
    "later", [turns(0, 201), turns(50, 201), [{"summary": "s"}, *turns(190, 200)]], ids=["added", "slid", "compacted"]
)
def test_a_later_save_holds_only_what_changed(checkpoints, later):
    first = checkpoints.save("chat", {"turns": turns(0, 200)})
    assert checkpoints.save("chat", {"turns": later}).size < first.size / 50


def test_changing_the_saved_or_the_restored_object_changes_no_save(checkpoints):
    state = {"turns": ["one"]}
    checkpoints.save("chat", state)
    state["turns"].append("two")
    checkpoints.save("chat", state)
    checkpoints.restore("chat")["turns"].clear()
    assert [checkpoints.restore("chat", n)["turns"] for n in (1, 2)] == [["one"], ["one", "two"]]


def test_names_are_text_and_not_paths(tmp_path):
    checkpoints, names = Checkpoints(tmp_path / "in"), ["../out", "CON", "con", "杭州", "a/b", "x" * 999]
    for name in names:
        checkpoints.save(name, name)
    assert [checkpoints.restore(name) for name in names] == names
    assert [path.name for path in tmp_path.iterdir()] == ["in"]


def test_no_secret_reaches_a_file(tmp_path):
    token = "ghp_" + secrets.token_hex(18)
    Checkpoints(tmp_path).save("chat", {"turns": [{"text": f"use {token}"}]}, label=token)
    (file,) = tmp_path.glob("*/*")
    assert file.read_text().count("[REDACTED:") == 2
    assert token not in file.read_text()


def test_bad_input_names_the_cause_and_saves_nothing(checkpoints):
    with pytest.raises(InputError, match="must be JSON"):
        checkpoints.save("chat", {"score": float("nan")})
    with pytest.raises(InputError, match="no checkpoint named 'chat'"):
        checkpoints.restore("chat")
    checkpoints.save("chat", 1)
    with pytest.raises(InputError, match="no save 7"):
        checkpoints.restore("chat", 7)
    assert (checkpoints.delete("chat"), checkpoints.list()) == (1, [])


@pytest.mark.parametrize("damage", [lambda text: text[:40], lambda text: text.replace("turn 1", "turn 9")])
def test_damage_is_reported_and_blocks_neither_earlier_nor_later_saves(tmp_path, damage):
    for count in (1, 2, 3):
        Checkpoints(tmp_path).save("chat", turns(0, count))
    (second,) = tmp_path.glob("*/000002.json")
    second.write_text(damage(second.read_text("utf-8")), "utf-8")
    checkpoints = Checkpoints(tmp_path)
    with pytest.raises(StorageError, match=r"00000[23]\.json"):
        checkpoints.restore("chat")
    checkpoints.save("chat", turns(0, 4))
    assert (checkpoints.restore("chat", 1), checkpoints.restore("chat")) == (turns(0, 1), turns(0, 4))


def test_a_newer_format_is_neither_read_nor_built_on(tmp_path):
    Checkpoints(tmp_path).save("chat", 1)
    (file,) = tmp_path.glob("*/*")
    file.write_text(json.dumps(json.loads(file.read_text()) | {"version": 2}))
    with pytest.raises(StorageError, match="upgrade"):
        Checkpoints(tmp_path).save("chat", 2)
    assert list(tmp_path.glob("*/*")) == [file]


def test_writers_that_share_a_folder_each_get_their_own_number(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        saves = list(pool.map(lambda n: Checkpoints(tmp_path).save("chat", turns(0, n)), range(20)))
    assert [Checkpoints(tmp_path).restore("chat", saved.number) for saved in saves] == [turns(0, n) for n in range(20)]


SAVE_FOREVER = """
import itertools, sys
from hermes_synapse import Checkpoints
checkpoints = Checkpoints(sys.argv[1])
for count in itertools.count(len(checkpoints.list()) + 1):
    print(checkpoints.save("chat", {"count": count, "text": f"{count} words " * 20_000}).number, flush=True)
"""


def test_a_killed_writer_loses_no_acknowledged_save(tmp_path):
    for saves in (1, 2, 3):
        with subprocess.Popen([sys.executable, "-c", SAVE_FOREVER, tmp_path], stdout=subprocess.PIPE) as writer:
            acknowledged = [int(writer.stdout.readline()) for _ in range(saves)][-1]
            writer.kill()
        checkpoints = Checkpoints(tmp_path)
        assert checkpoints.restore("chat")["count"] == len(checkpoints.list()) >= acknowledged


def test_the_command_saves_lists_and_restores(tmp_path):
    (tmp_path / "state.json").write_text('{"city": "杭州"}', "utf-16")
    store = ("--store", tmp_path / "store", "--json")
    assert json.loads(run_cli("checkpoint", "save", "chat", tmp_path / "state.json", *store).stdout)["number"] == 1
    assert run_cli("checkpoint", "save", "chat", *store, stdin="[2]").returncode == 0
    assert len(json.loads(run_cli("checkpoint", "list", *store).stdout)) == 2
    assert json.loads(run_cli("checkpoint", "restore", "chat", 1, *store).stdout) == {"city": "杭州"}
    bad = run_cli("checkpoint", "save", "chat", *store, stdin="{\n,")
    assert (bad.returncode, "line 2" in bad.stderr) == (2, True)


def test_the_command_says_how_to_switch_persistence_on(hermes_home):
    done = run_cli("checkpoint", "save", "chat", stdin="{}")
    assert (done.returncode, "--store DIR" in done.stderr, hermes_home.exists()) == (2, True, False)


def test_a_label_cannot_pass_for_another_save(tmp_path):
    done = run_cli(
        "checkpoint", "save", "chat", "--label", "one\nchat  #2\x1b[2J\u202e", "--store", tmp_path, stdin="1"
    )
    assert done.stdout.endswith("bytes  one chat #2\n")


def test_conversations_that_take_turns_do_not_replay_their_saves(tmp_path, monkeypatch):
    checkpoints = Checkpoints(tmp_path)
    monkeypatch.setattr(checkpoints, "_replay", None)
    for count in (1, 2, 3):
        for name in "ab":
            checkpoints.save(name, [name, *turns(0, count)])
    assert Checkpoints(tmp_path).restore("a") == ["a", *turns(0, 3)]


def test_after_a_failed_restore_the_next_save_is_whole(tmp_path):
    checkpoints = Checkpoints(tmp_path)
    for count in (1, 2):
        checkpoints.save("chat", turns(0, count))
    next(tmp_path.glob("*/000001.json")).write_text("{")
    with pytest.raises(StorageError):
        checkpoints.restore("chat")
    checkpoints.save("chat", turns(0, 3))
    assert checkpoints.restore("chat") == turns(0, 3)


def test_a_save_does_not_build_on_a_series_whose_start_was_deleted(tmp_path):
    checkpoints = Checkpoints(tmp_path)
    for count in (1, 2):
        checkpoints.save("chat", turns(0, count))
    next(tmp_path.glob("*/000001.json")).unlink()
    checkpoints.save("chat", turns(0, 3))
    assert checkpoints.restore("chat") == turns(0, 3)


def test_a_call_that_changes_nothing_makes_no_folder(tmp_path):
    checkpoints = Checkpoints(tmp_path / "mistyped")
    assert checkpoints.delete("chat") == 0
    with pytest.raises(InputError, match="label"):
        checkpoints.save("chat", 1, label=None)
    assert not (tmp_path / "mistyped").exists()
