"""Takes runs in, and decides when they are reason enough to write or rewrite a card."""

from collections.abc import Iterable
from sqlite3 import Connection

from hermes_synapse.skills import goals, store
from hermes_synapse.skills.alignment import Alignment
from hermes_synapse.skills.model import Run, Version
from hermes_synapse.skills.settings import SkillSettings
from hermes_synapse.skills.store import Task

ALIGNED_RUNS = 20
"""A procedure comes from this many of the latest successes, so it follows a change, and its cost does not grow."""

_DOUBT = 2.0  # wrong steps that a single run may hide


def learn(connection: Connection, runs: Iterable[Run], settings: SkillSettings) -> int:
    """Store the runs whose ids are new, and return how many those are."""
    by_type: dict[str, list[Run]] = {}
    for run in store.unknown_runs(connection, runs):
        by_type.setdefault(run.task_type, []).append(run)
    for task_type, new in by_type.items():
        task = store.add_runs(connection, store.ensure_task(connection, task_type), new)
        goals.add(connection, task, [run.goal for run in new])
        _review(connection, task, settings)
    return sum(map(len, by_type.values()))


def _review(connection: Connection, task: Task, settings: SkillSettings) -> None:
    if task.successes < settings.min_success_samples:
        return
    old = store.current_version(connection, task) if task.version else None
    # The original skill sorted steps by frequency, so its cards are redone as soon as runs allow.
    unordered = old is not None and old.source == "imported" and not task.reviewed
    if old and not unordered and not _due(task, settings):
        return
    alignment = Alignment(store.latest_paths(connection, task, ALIGNED_RUNS))
    steps = alignment.consensus(old.steps if old else ())
    task = store.update_task(connection, task, reviewed=task.runs)
    if old is None or (unordered and steps):
        store.add_version(connection, task, "learned", steps, alignment.runs)
    elif steps == old.steps:
        store.confirm_version(connection, task, alignment.runs)
    elif steps and _improvement(alignment, old, steps) >= settings.min_improvement:
        # An evolved text stays: it has won a measurement, and following it is what may have changed the steps.
        task = store.add_version(connection, task, "learned", steps, alignment.runs, old.instructions)
        store.update_task(connection, task, rewrites=task.rewrites + 1)


def _due(task: Task, settings: SkillSettings) -> bool:
    return task.runs - task.reviewed >= settings.min_new_executions and task.rewrites < settings.max_refines_per_task


def _improvement(alignment: Alignment, old: Version, steps: list[str]) -> float:
    """The share of the expected mistakes that `steps` avoid: those seen in the runs, and those that few runs hide."""
    before = alignment.edits(old.steps) + _DOUBT / max(old.runs, 1)
    after = alignment.edits(steps) + _DOUBT / alignment.runs
    return 1 - after / before
