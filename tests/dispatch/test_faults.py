"""Short fault runs. The long ones are `python -m benchmarks.faults`."""

import pytest

from benchmarks.faults.journal import Journal
from benchmarks.faults.run import QUEUES, run
from benchmarks.faults.verdict import judge


@pytest.mark.parametrize("queue", QUEUES)
def test_no_task_is_lost_and_none_has_two_results(queue, tmp_path):
    report = run(queue, tasks=400, seed=1, folder=tmp_path)
    assert report.problems == {}
    assert report.results == 400
    assert report.faults["worker killed"] and report.faults["submitter killed"]
    assert bool(report.faults["broker killed"]) == (queue != "sqlite")


def test_the_verdict_finds_each_kind_of_problem(tmp_path):
    results = {f"task-{number}": {"number": number, "attempt": 2} for number in range(5)}
    results["task-4"]["number"] = 0
    Journal(tmp_path, "acknowledged").add(*results, "task-5")
    Journal(tmp_path, "streamed").add(*([id, results[id], 1] for id in [*results, "task-3"]))
    Journal(tmp_path, "read").add(["task-0", results["task-0"]], ["task-1", {"number": 1, "attempt": 1}])
    Journal(tmp_path, "recorded").add(["task-0", 2], ["task-2", 1])
    assert judge(tmp_path, 7, results) == {
        "never acknowledged": ["task-6"],
        "lost": ["task-5"],
        "with two results": ["task-1", "task-2"],
        "with another task's result": ["task-4"],
        "not streamed exactly once": ["task-3"],
    }
