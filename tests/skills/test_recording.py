import asyncio
import json
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass

import pytest

from hermes_synapse import InputError, LimitError, Run, Skills, Step
from hermes_synapse.skills.intake import MAX_STEPS, MAX_TEXT


def names(run):
    return [step.name for step in run.steps]


def on_disk(folder):
    return b"".join(file.read_bytes() for file in folder.glob("skills.db*"))


def test_a_run_is_read_back_whole(skills):
    step = Step("build", 100.0, 2.5, True, None, {"target": "all"}, [1, 2])
    whole = Run("job", [step], False, "Build it", {"pr": 7}, "log", "broke", 3.0, 99.0, "r1")
    assert skills.record_many([whole]) == 1
    assert skills.runs("job") == [whole]


def test_an_id_is_recorded_once(skills):
    assert skills.record_many([Run("job", ["a"], id="1"), Run("job", ["b"], id="1"), Run("job", ["c"], id="2")]) == 2
    assert skills.record("job", ["d"], id="2") == "2"
    assert [names(run) for run in skills.runs("job")] == [["c"], ["a"]]
    assert skills.stats() == {"runs": 2, "cards": 1, "uses": 0}


@pytest.mark.parametrize(
    "bad",
    [
        Run(""),
        Run(7),
        Run("job", "build"),
        Run("job", [None]),
        Run("job", [{"nmae": "a"}]),
        Run("job", success="no"),
        Run("job", seconds=-1),
        Run("job", time=1e15),
        {"task_type": "job"},
    ],
)
def test_one_bad_run_refuses_its_batch(skills, bad):
    with pytest.raises(InputError):
        skills.record_many([Run("job", ["a"]), bad])
    assert skills.runs("job") == []


def test_endless_steps_are_refused(skills):
    with pytest.raises(LimitError, match=f"{MAX_STEPS:,}"):
        skills.record("job", iter(lambda: "again", None))


def test_a_with_block_records_steps_timings_and_the_exception(skills):
    with pytest.raises(KeyError), skills.trace("job", goal="Ship", inputs={"v": 1}) as trace:
        with trace.step("build") as step:
            step.result = "ok"
        with skills.step("ship"):
            raise KeyError("port")
    (run,) = skills.runs("job")
    assert (run.id, run.success, run.error, run.inputs) == (trace.id, False, "KeyError: 'port'", {"v": 1})
    assert [(s.name, s.success, s.result) for s in run.steps] == [("build", True, "ok"), ("ship", False, None)]
    assert run.seconds >= sum(step.seconds for step in run.steps) > 0


def test_a_trace_can_be_finished_by_hand_and_only_once(skills):
    trace = skills.trace("job")
    assert trace.step("double")(lambda number: 2 * number)(4) == 8
    assert trace.finish(False) == trace.finish(True) == trace.id
    (run,) = skills.runs("job")
    assert (run.success, run.steps[0].inputs, run.steps[0].result) == (False, {"number": 4}, 8)


def test_threads_keep_their_steps_apart(tmp_path):
    with Skills(tmp_path / "skills.db") as skills:

        @skills.trace("job")
        def work(number):
            for part in "abc":
                with skills.step(f"{part}{number}"):
                    skills.stats()
            return number

        with ThreadPoolExecutor(8) as pool:
            assert list(pool.map(work, range(40))) == list(range(40))
        found = {run.inputs["number"]: names(run) for run in skills.runs("job")}
    assert found == {number: [f"{part}{number}" for part in "abc"] for number in range(40)}


def test_asyncio_tasks_keep_their_steps_apart(skills):
    @skills.step("fetch")
    async def fetch(number):
        await asyncio.sleep(0)
        return number

    @skills.trace("job")
    async def work(number):
        return sum(await asyncio.gather(fetch(number), fetch(number)))

    async def main():
        await fetch(-1)  # outside any trace
        return await asyncio.gather(*map(work, range(30)))

    assert asyncio.run(main()) == [2 * number for number in range(30)]
    found = {run.result: [step.result for step in run.steps] for run in skills.runs("job")}
    assert found == {2 * number: [number, number] for number in range(30)}


def test_a_step_belongs_to_the_innermost_trace_of_its_own_store(skills):
    with Skills(None) as other, skills.trace("outer"):
        with skills.trace("inner"), other.trace("elsewhere"), skills.step("a"):
            pass
        with skills.step("b"):
            pass
    assert [names(skills.runs(name)[0]) for name in ("inner", "outer")] == [["a"], ["b"]]


def test_work_survives_a_store_that_fails(caplog):
    skills = Skills(None)
    skills.close()
    assert skills.trace("job")(lambda: 7)() == 7
    assert "not recorded" in caplog.text


def test_any_result_can_be_recorded(skills):
    class Unprintable:
        def __repr__(self):
            raise RuntimeError

    loop, wide = [], ["x"]
    loop.append(loop)
    for _ in range(200):
        wide = [wide, wide]
    for result in (object(), Unprintable(), loop, wide, {(1, 2): {3}}, float("nan"), 10**5000, b"\xff", "\ud800"):
        skills.record("job\ud800", [Step("a\x00", result=result)], inputs=result, goal="\ud800", error="\ud800")
    assert len(skills.runs("job\ud800")) == 9
    json.dumps(skills.card("job\ud800").to_dict(), allow_nan=False)


def test_no_secret_reaches_the_file(tmp_path, secret):
    @dataclass
    class Login:
        password: str

    with Skills(tmp_path / "skills.db") as skills:

        @skills.trace(f"job {secret}", goal=f"use {secret}")
        def work(password, login, long):
            with skills.step(f"step {secret}", inputs=[secret]) as step:
                step.result = {secret: ValueError(secret)}
            raise ValueError(secret)

        with pytest.raises(ValueError, match=secret):
            work("Falcon4471", Login("Heron9921"), "x" * (MAX_TEXT - 20) + " " + secret)
        assert len(skills.runs(f"job {secret}")) == 1
    assert not [word for word in (secret[:12], "Falcon4471", "Heron9921") if word.encode() in on_disk(tmp_path)]


def test_removing_a_type_erases_it_from_the_disk(tmp_path):
    with Skills(tmp_path / "skills.db") as skills:
        skills.record_many(Run(name, ["a"], goal=f"visit {name}") for name in ("zanzibar", "lisbon") * 2)
        assert (skills.remove("zanzibar"), skills.remove("zanzibar")) == (True, False)
        assert [card.task_type for card in skills.cards()] == ["lisbon"]
    assert b"zanzibar" not in on_disk(tmp_path)


def test_two_objects_on_one_file_see_each_other_at_once(tmp_path):
    with Skills(tmp_path / "skills.db") as first, Skills(tmp_path / "skills.db") as second:
        first.record("job", ["a"], seconds=1)
        second.record("job", ["a"], seconds=3)
        second.count_use("job")
        card = first.card("job")
    assert (card.runs, card.seconds, card.uses) == (2, 2.0, 1)


def test_the_goal_index_is_rebuilt_when_the_tokeniser_has_changed(tmp_path):
    with Skills(tmp_path / "skills.db") as skills:
        skills.record_many(Run("job", ["a"], goal="water the garden") for _ in range(2))
    with closing(sqlite3.connect(tmp_path / "skills.db")) as connection:
        connection.executescript("DELETE FROM goal_terms; UPDATE index_versions SET version = 'old'")
    with Skills(tmp_path / "skills.db") as skills:
        assert skills.find("watering gardens").task_type == "job"
