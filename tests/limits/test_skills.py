import pytest

from hermes_synapse import LimitError, Skills
from tests.support.capped import run_capped


def test_a_run_may_have_10_000_steps_and_names_of_1024_characters():
    with Skills() as skills:
        name = "ü" * 1024
        skills.record(name, [name] + ["step"] * 9_999, id=name)
        assert len(skills.runs(name)[0].steps) == 10_000
        with pytest.raises(LimitError, match="10,000 steps"):
            skills.record("t", iter(lambda: "endless", None))
        for arguments in ({"task_type": name + "x"}, {"steps": [name + "x"]}, {"id": name + "x"}):
            with pytest.raises(LimitError, match="1,024 characters"):
                skills.record(**{"task_type": "t"} | arguments)
        assert skills.stats()["runs"] == 1


def test_texts_and_values_are_kept_whole_up_to_their_limits_and_then_cut():
    with Skills() as skills:
        for length, count in ((16_000, 9_999), (16_001, 10_000)):
            skills.record("t", goal="ü" * length, inputs=[0] * count)
        cut, whole = skills.runs("t")
    assert (whole.goal, whole.inputs) == ("ü" * 16_000, [0] * 9_999)
    assert (cut.goal, cut.inputs) == (whole.goal + "[…]", [*whole.inputs, "[…]"])


def test_a_small_value_that_spells_a_huge_one_is_recorded_in_little_memory():
    code = """
from hermes_synapse import Skills
skills = Skills()
skills.record("t", result=[["some words " * 100_000] * 100_000] * 100_000)
print(len(str(skills.runs("t")[0].result)))
"""
    done = run_capped(code, megabytes=200)
    assert 16_000 < int(done.stdout) < 2_000_000, done.stderr
