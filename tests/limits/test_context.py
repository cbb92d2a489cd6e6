"""Topics and checkpoints at their limits, and at ten times their usual size."""

import json

import pytest

from hermes_synapse import Checkpoints, LimitError, TopicTracker
from tests.support.capped import run_capped

MIB = 1 << 20


def test_a_turn_may_have_16_mi_characters():
    done = run_capped(
        "from hermes_synapse import TopicTracker\n"
        f"print(TopicTracker().process('the garden gate ' * {MIB}).total_tokens <= 80_000)"
    )
    assert done.stdout == "True\n", done.stderr


def test_a_longer_turn_is_refused_and_changes_nothing():
    tracker = TopicTracker()
    tracker.process("Fix the garden gate")
    before = tracker.status()
    with pytest.raises(LimitError, match="16"):
        tracker.process("x" * (16 * MIB + 1))
    assert tracker.status() == before


@pytest.mark.parametrize(("size", "notes"), [(MIB, ["garden.md"]), (MIB + 1, [])])
def test_a_note_may_have_1_mib(tmp_path, caplog, size, notes):
    (tmp_path / "garden.md").write_bytes((b"The garden gate. " * MIB)[:size])
    assert list(TopicTracker(notes=tmp_path).process("Fix the garden gate").notes) == notes
    assert ("over the limit of 1 MiB" in caplog.text) == (not notes)


def nested(levels):
    return json.loads("[" * levels + "]" * levels)


def test_a_state_may_be_nested_100_deep(tmp_path):
    Checkpoints(tmp_path).save("deep", nested(99))
    Checkpoints(tmp_path).save("deep", nested(100))
    with pytest.raises(LimitError, match="100"):
        Checkpoints(tmp_path).save("deep", nested(101))
    assert Checkpoints(tmp_path).restore("deep") == nested(100)


def test_a_far_deeper_file_is_refused(tmp_path):
    done = run_capped(["checkpoint", "save", "deep", "--store", tmp_path], stdin="[" * 1_000_000)
    assert (done.returncode, "nested too deeply" in done.stderr) == (2, True)


@pytest.mark.slow
def test_a_conversation_of_100_000_messages_is_saved_by_its_changes(tmp_path):
    messages = [{"role": "user", "text": f"Message {n} about the garden gate and its hinge"} for n in range(100_000)]
    command = ["checkpoint", "save", "long", "--store", tmp_path, "--json"]
    run_capped(command, stdin=json.dumps(messages[:-10]))
    assert json.loads(run_capped(command, stdin=json.dumps(messages)).stdout)["size"] < 2000
    assert json.loads(run_capped(["checkpoint", "restore", "long", "--store", tmp_path]).stdout) == messages


@pytest.mark.slow
def test_a_topic_finds_its_note_among_5000(hermes_home):
    (notes := hermes_home / "memory" / "topic").mkdir(parents=True)
    for number in range(5000):
        (notes / f"{number}.md").write_text(f"# Plant{number}x\n" + "Water it often. " * 300, "utf-8")
    done = run_capped(["topic", "--process", "How is plant4711x?", "--json"], megabytes=128)
    assert json.loads(done.stdout)["notes"] == ["4711.md"]
