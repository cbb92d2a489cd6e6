"""The rows of tasks, runs and versions. Every function works inside its caller's transaction."""

import json
import time
from collections.abc import Iterable, Sequence
from sqlite3 import Connection
from typing import Any, NamedTuple, cast

from hermes_synapse.skills.model import Run, Source, Step, Version

_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class Task(NamedTuple):
    """A row of `tasks`."""

    task: int
    type: str
    runs: int
    successes: int
    timed: int
    seconds: float
    uses: int
    updated_at: float
    version: int
    reviewed: int
    rewrites: int
    aside_after: int
    aside_until: int
    inherited: str | None


class Outline(NamedTuple):
    """A run without its inputs and results."""

    success: bool
    error: str | None
    steps: list[Step]


def find_task(connection: Connection, task_type: str) -> Task | None:
    row = connection.execute("SELECT * FROM tasks WHERE type = ?", (task_type,)).fetchone()
    return None if row is None else Task(*row)


def ensure_task(connection: Connection, task_type: str) -> Task:
    return find_task(connection, task_type) or _new_task(connection, task_type)


def _new_task(connection: Connection, task_type: str) -> Task:
    number = connection.execute("INSERT INTO tasks (type) VALUES (?)", (task_type,)).lastrowid
    return Task(*connection.execute("SELECT * FROM tasks WHERE task = ?", (number,)).fetchone())


def tasks_with_cards(connection: Connection) -> list[Task]:
    return [Task(*row) for row in connection.execute("SELECT * FROM tasks WHERE version ORDER BY type")]


def has_instructions(connection: Connection) -> bool:
    """Whether some card has steps, a text, or runs from which pitfalls could come."""
    query = """SELECT 1 FROM tasks JOIN versions ON versions.task = tasks.task AND number = version
        WHERE steps != '[]' OR instructions != '' OR tasks.runs > successes OR EXISTS (
            SELECT 1 FROM (SELECT steps FROM runs WHERE task = tasks.task AND success = 1 ORDER BY row DESC LIMIT 100)
            WHERE steps != '[]')
        LIMIT 1"""
    return connection.execute(query).fetchone() is not None


def update_task(connection: Connection, task: Task, **changes: Any) -> Task:
    assignments = ", ".join(f"{column} = ?" for column in changes)
    connection.execute(f"UPDATE tasks SET {assignments} WHERE task = ?", (*changes.values(), task.task))
    return task._replace(**changes)


def delete_task(connection: Connection, task: Task) -> None:
    delete_goals(connection, task)
    for table in ("versions", "runs", "tasks"):
        connection.execute(f"DELETE FROM {table} WHERE task = ?", (task.task,))


def delete_goals(connection: Connection, task: Task) -> None:
    connection.execute("DELETE FROM goal_terms WHERE rowid IN (SELECT row FROM goals WHERE task = ?)", (task.task,))
    connection.execute("DELETE FROM goals WHERE task = ?", (task.task,))


def delete_run(connection: Connection, id: str) -> tuple[Task, str] | None:
    """Its task and its goal, if it was there."""
    query = "SELECT success, runs.seconds, goal, tasks.* FROM runs JOIN tasks USING (task) WHERE id = ?"
    if (row := connection.execute(query, (id,)).fetchone()) is None:
        return None
    success, seconds, goal, *task = row
    connection.execute("DELETE FROM runs WHERE id = ?", (id,))
    return count_runs(connection, Task(*task), [(success, seconds)], -1), goal


def unknown_runs(connection: Connection, runs: Iterable[Run]) -> list[Run]:
    """The first run with each id that is not stored."""
    first: dict[str | None, Run] = {}
    for run in runs:
        first.setdefault(run.id, run)
    return [run for id, run in first.items() if not has_run(connection, id)]


def has_run(connection: Connection, id: str | None, time: float | None = None) -> bool:
    query = "SELECT 1 FROM runs WHERE id = ? AND time = coalesce(?, time)"
    return connection.execute(query, (id, time)).fetchone() is not None


def has_run_unlike(connection: Connection, task: Task, id_pattern: str) -> bool:
    """Whether some run lacks a goal, or has an id that does not match the glob."""
    query = "SELECT 1 FROM runs WHERE task = ? AND (id NOT GLOB ? OR goal = '')"
    return connection.execute(query, (task.task, id_pattern)).fetchone() is not None


def first_goals(connection: Connection, task: Task, limit: int) -> list[str]:
    """Each once, the earliest first."""
    query = "SELECT goal FROM runs WHERE task = ? AND goal != '' GROUP BY goal ORDER BY min(row) LIMIT ?"
    return [goal for (goal,) in connection.execute(query, (task.task, limit))]


def add_runs(connection: Connection, task: Task, runs: Sequence[Run]) -> Task:
    """Store runs that have been through the `Intake`."""
    rows = ((run.id, task.task, run.success, run.time, run.seconds, run.error, *_texts(run)) for run in runs)
    connection.executemany("INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)
    return count_runs(connection, task, [(run.success, run.seconds) for run in runs])


def count_runs(
    connection: Connection, task: Task, outcomes: Sequence[tuple[bool, float | None]], sign: int = 1
) -> Task:
    """Add the success and the seconds of each run to the totals, or with a `sign` of -1 take them out."""
    durations = [seconds for success, seconds in outcomes if success and seconds is not None]
    return update_task(
        connection,
        task,
        runs=task.runs + sign * len(outcomes),
        successes=task.successes + sign * sum(success for success, _ in outcomes),
        timed=task.timed + sign * len(durations),
        seconds=task.seconds + sign * sum(durations),
        updated_at=time.time(),
    )


def _texts(run: Run) -> tuple[str, str, str]:
    steps = cast(Sequence[Step], run.steps)
    outline = [(step.name, step.started_at, step.seconds, step.success, step.error) for step in steps]
    data = [(run.inputs, run.result), *((step.inputs, step.result) for step in steps)]
    return _encode(outline), run.goal, _encode(data)


def _latest(connection: Connection, task: Task, columns: str, limit: int) -> list[Any]:
    # The index keeps successes and failures apart, so the latest of each are merged.
    newest = "ORDER BY row DESC LIMIT :n"
    halves = (
        f"SELECT * FROM (SELECT row, {columns} FROM runs WHERE task = :task AND success = {success} {newest})"
        for success in (0, 1)
    )
    query = f"SELECT {columns} FROM ({' UNION ALL '.join(halves)}) {newest}"
    return connection.execute(query, {"task": task.task, "n": limit}).fetchall()


def latest_runs(connection: Connection, task: Task, limit: int) -> list[Run]:
    runs = []
    for outline, data, success, goal, *rest in _latest(
        connection, task, "steps, data, success, goal, error, seconds, time, id", limit
    ):
        (inputs, result), *values = json.loads(data)
        steps = [Step(*step, *pair) for step, pair in zip(json.loads(outline), values, strict=True)]
        runs.append(Run(task.type, steps, bool(success), goal, inputs, result, *rest))
    return runs


def latest_outlines(connection: Connection, task: Task, limit: int) -> list[Outline]:
    rows = _latest(connection, task, "success, error, steps", limit)
    return [Outline(bool(ok), error, [Step(*step) for step in json.loads(steps)]) for ok, error, steps in rows]


def latest_paths(connection: Connection, task: Task, limit: int) -> list[list[str]]:
    """The names of the steps that worked, in the latest successful runs that were not set aside."""
    query = "SELECT steps FROM runs WHERE task = ? AND success = 1 AND row {} ? ORDER BY row DESC LIMIT ?"
    rows = connection.execute(query.format(">"), (task.task, task.aside_until, limit)).fetchall()
    rows += connection.execute(query.format("<="), (task.task, task.aside_after, limit - len(rows)))
    return [[name for name, _, _, success, _ in json.loads(steps) if success] for (steps,) in rows]


def example_inputs(connection: Connection, task: Task) -> Any:
    query = "SELECT data FROM runs WHERE task = ? AND success = 1 ORDER BY row DESC LIMIT 1"
    row = connection.execute(query, (task.task,)).fetchone()
    return None if row is None else json.loads(row[0])[0][0]


def last_run(connection: Connection) -> int:
    return int(connection.execute("SELECT max(row) FROM runs").fetchone()[0] or 0)


def versions(connection: Connection, task: Task, number: int | None = None) -> list[Version]:
    """All versions in order, or only the one with `number`."""
    query = "SELECT number, source, time, steps, runs, instructions FROM versions WHERE task = ?"
    rows = connection.execute(f"{query} AND number = coalesce(?, number) ORDER BY number", (task.task, number))
    return [Version(n, source, at, json.loads(steps), runs, text) for n, source, at, steps, runs, text in rows]


def current_version(connection: Connection, task: Task) -> Version:
    return versions(connection, task, task.version)[0]


def add_version(
    connection: Connection, task: Task, source: Source, steps: Sequence[str], runs: int, instructions: str | None = None
) -> Task:
    """Store a version and make it the current one."""
    (count,) = connection.execute("SELECT count(*) FROM versions WHERE task = ?", (task.task,)).fetchone()
    row = (task.task, count + 1, source, time.time(), _encode(steps), runs, instructions, last_run(connection))
    connection.execute("INSERT INTO versions VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row)
    return update_task(connection, task, version=count + 1, updated_at=time.time())


def confirm_version(connection: Connection, task: Task, runs: int) -> None:
    """Note that the latest `runs` successes bear out the current version."""
    query = "UPDATE versions SET runs = max(runs, ?) WHERE task = ? AND number = ?"
    connection.execute(query, (runs, task.task, task.version))


def restore_version(connection: Connection, task: Task, number: int) -> Task:
    """Make a version current, and set aside the runs since it was written, which led away from it."""
    query = "SELECT last_run FROM versions WHERE task = ? AND number = ?"
    (written,) = connection.execute(query, (task.task, number)).fetchone()
    aside = {"aside_after": written, "aside_until": last_run(connection)}
    return update_task(
        connection, task, version=number, reviewed=task.runs, rewrites=0, updated_at=time.time(), **aside
    )
