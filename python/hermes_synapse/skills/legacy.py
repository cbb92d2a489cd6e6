"""Takes over the original skill's `skills.db`. No row is dropped: what cannot be understood is kept as text."""

import json
from collections.abc import Iterator
from itertools import islice
from sqlite3 import Connection
from typing import Any

from hermes_synapse._base.times import to_seconds
from hermes_synapse.errors import InputError
from hermes_synapse.skills import goals, learning, store
from hermes_synapse.skills.intake import MAX_NAME, MAX_STEPS, Intake
from hermes_synapse.skills.model import Run, Step
from hermes_synapse.skills.settings import SkillSettings

_UNNAMED = "(unnamed)"
_RUNS_AT_ONCE = 5000


def recognise(connection: Connection) -> bool:
    columns = "SELECT name FROM pragma_table_info(?)"
    return all(
        (column,) in connection.execute(columns, (table,)).fetchall()
        for table, column in (("executions", "execution_json"), ("skill_cards", "skill_json"))
    )


def take_in(original: Connection, connection: Connection, intake: Intake, settings: SkillSettings) -> None:
    original.text_factory = lambda data: data.decode(errors="replace")
    query = "SELECT task_type, name, description, skill_json, invocation_count, success_rate FROM skill_cards"
    for row in original.execute(f"{query} ORDER BY last_updated"):
        _take_card(connection, intake, *row)
    runs = map(intake.run, _runs(original, intake))
    while batch := list(islice(runs, _RUNS_AT_ONCE)):
        learning.learn(connection, batch, settings)


def _take_card(connection: Connection, intake: Intake, task_type: Any, *row: Any) -> None:
    name, description, text, uses, success_rate = row
    card = _object(text)
    task = store.ensure_task(connection, intake.name(_name(task_type, intake), "a task type"))
    statistics = {
        _name(step, intake): [
            int(_number(figures.get("occurrences")) or 0),
            _number(figures.get("success_rate")) or 0.0,
            (_number(figures.get("avg_time_ms")) or 0.0) / 1000,
        ]
        for step, figures in _typed(card.get("step_stats"), dict).items()
        if isinstance(figures, dict)
    }
    inherited: dict[str, Any] = {
        key: intake.text(str(value)) for key, value in (("name", name), ("description", description)) if value
    }
    inherited["figures"] = {
        "success_rate": _number(success_rate) or 0.0,
        "seconds": _number(card.get("avg_total_time")),
        "example_inputs": intake.value(card.get("example_input") if card else text),
        "step_statistics": statistics,
    }
    uses = max(int(_number(count) or 0) for count in (uses, card.get("invocation_count")))
    task = store.update_task(connection, task, inherited=json.dumps(inherited), uses=task.uses + uses)
    store.add_version(
        connection, task, "imported", [_name(step, intake) for step in _typed(card.get("steps"), list)], 0
    )
    goals.add(connection, task, [inherited.get("name", "")])


def _runs(original: Connection, intake: Intake) -> Iterator[Run]:
    query = "SELECT execution_id, task_type, execution_json, created_at, success FROM executions"
    for id, task_type, text, created_at, success in original.execute(f"{query} ORDER BY created_at, rowid"):
        run = _object(text)
        yield Run(
            _name(task_type, intake),
            [_step(step, intake) for step in _typed(run.get("steps"), list)[:MAX_STEPS]],
            bool(success),
            inputs=run.get("input_params"),
            result=run.get("output_result") if run else text,
            seconds=_number(run.get("total_time")),
            time=_time(created_at) or 0.0,
            id=id if isinstance(id, str) and id.strip() and len(id) <= MAX_NAME else None,
        )


def _step(step: Any, intake: Intake) -> Step:
    if not isinstance(step, dict):
        return Step(_name(step, intake))
    start, end = _time(step.get("started_at")), _time(step.get("finished_at"))
    return Step(
        _name(step.get("step_name"), intake),
        start,
        None if start is None or end is None else max(end - start, 0.0),
        bool(step.get("success", True)),
        step.get("error"),
        result=step.get("result"),
    )


def _name(name: Any, intake: Intake) -> str:
    text = "" if name is None else intake.text(str(name))[:MAX_NAME]
    return text if text.strip() else _UNNAMED


def _object(text: Any) -> dict[str, Any]:
    try:
        return dict(_typed(json.loads(text), dict))
    except (TypeError, ValueError, RecursionError):
        return {}


def _typed(value: Any, kind: type) -> Any:
    return value if isinstance(value, kind) else kind()


def _number(value: Any) -> float | None:
    return float(value) if isinstance(value, int | float) and 0 <= value < 2**53 else None


def _time(value: Any) -> float | None:
    try:
        return to_seconds(value)
    except InputError:
        return None
