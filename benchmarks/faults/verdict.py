"""Compares what every process saw with what the queue holds in the end."""

from collections import Counter
from pathlib import Path

from benchmarks.faults.journal import Journal


def judge(folder: Path, tasks: int, results: dict[str, dict]) -> dict[str, list[str]]:
    """The ids that have each kind of problem. `results` has the tasks that the queue shows as done."""
    acknowledged, recorded, read, streamed = (
        Journal(folder, name).news() for name in ("acknowledged", "recorded", "read", "streamed")
    )
    times_streamed = Counter(id for id, _, _ in streamed)
    two_results = {id for id, result, *_ in read + streamed if results.get(id) != result}
    two_results |= {id for id, attempt in recorded if results.get(id, {}).get("attempt") != attempt}
    problems = {
        "never acknowledged": {f"task-{number}" for number in range(tasks)} - set(acknowledged),
        "lost": set(acknowledged) - results.keys(),
        "with two results": two_results,
        "with another task's result": {id for id, result in results.items() if id != f"task-{result['number']}"},
        "not streamed exactly once": {id for id in results if times_streamed[id] != 1},
    }
    return {kind: sorted(ids) for kind, ids in problems.items() if ids}
