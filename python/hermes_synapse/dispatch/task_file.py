"""Reads a TASKS file: JSON Lines, or the same objects as a JSON array or spread over several lines."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from pathlib import PurePath
from typing import Any, cast

from hermes_synapse._base.json_records import read_records, unique_keys
from hermes_synapse._base.settings import setting_name
from hermes_synapse._core.jsontext import encode
from hermes_synapse.dispatch.checks import check_name, check_text
from hermes_synapse.dispatch.intake import content_hash
from hermes_synapse.dispatch.options import TaskOptions, make_template
from hermes_synapse.dispatch.queues.contract import MAX_VALUE_BYTES
from hermes_synapse.errors import InputError

_OPTIONS = ("context", "priority", "retries", "timeout", "not_before", "expires")
_FIELDS = ("type", "goal", "payload", "id", *_OPTIONS)


@dataclass(frozen=True, slots=True)
class TaskLine:
    where: str
    """The file and the line, as an error names them."""
    id: str
    type: str
    goal: str
    payload: Any
    options: TaskOptions


def parse_tasks(text: str, name: str) -> list[TaskLine]:
    """Every task in `text`, each id once. Raises InputError, naming the line, at the first that is wrong."""
    tasks: dict[str, TaskLine] = {}
    occurrences: Counter[str] = Counter()
    file_name = PurePath(name).name
    for where, value in read_records(text, name):
        try:
            task = _task(where, value, file_name, occurrences)
        except InputError as error:
            raise type(error)(f"{where}: {error}") from None
        first = tasks.setdefault(task.id, task)
        if first is not task and _content(first) != _content(task):
            raise InputError(f"{where}: the id {task.id!r} already belongs to a different task ({first.where})")
    return list(tasks.values())


def _content(task: TaskLine) -> str:
    return content_hash([task.type, task.goal, task.payload])


def _task(where: str, value: object, file_name: str, occurrences: Counter[str]) -> TaskLine:
    if not isinstance(value, dict):
        raise InputError('a task must be an object such as {"type": "review", "goal": "...", "payload": {}}')
    named = unique_keys([(key if key in _FIELDS else setting_name(key), item) for key, item in value.items()])
    fields: dict[str, Any] = {key: item for key, item in named.items() if item is not None}
    if unknown := [key for key in named if key not in _FIELDS]:
        raise InputError(f'a task has no field {unknown[0]!r}; it has {", ".join(_FIELDS)}. Put data in "payload"')
    if "type" not in fields:
        raise InputError('the task has no "type"')
    type = check_name(fields["type"], "the type").strip()
    goal = check_text(fields.get("goal", ""), "the goal", MAX_VALUE_BYTES)
    payload = fields.get("payload")
    encode(payload, "the payload", MAX_VALUE_BYTES)
    options = cast(TaskOptions, {key: parse_option(key, fields[key]) for key in _OPTIONS if key in fields})
    if options:
        make_template(type, options)

    id = fields.get("id", "")
    if id == "":
        # The content as read, so that saving the file with other line ends or spacing keeps the ids.
        content = content_hash([file_name, type, goal, payload, options])
        occurrences[content] += 1
        id = content_hash([content, occurrences[content]])[:20]
    elif isinstance(id, int) and not isinstance(id, bool):
        id = str(id)
    return TaskLine(where, check_name(id, "the id"), type, goal, payload, options)


def parse_option(name: str, value: object) -> object:
    """An option of a task, from the way people write it."""
    if not isinstance(value, str) or name == "context":
        return value
    if name == "priority":
        return value.strip().lower()
    try:
        return int(value) if name == "retries" else float(value)
    except ValueError:
        if name in ("retries", "timeout"):
            return value  # The option's own check says what it wants.
    try:
        moment = datetime.fromisoformat(value.strip().upper().replace("Z", "+00:00"))
        if moment.utcoffset() is not None:
            return moment.timestamp()
    except (ValueError, OverflowError):
        pass
    raise InputError(f"{name} must be Unix seconds, or a time with its zone such as 2026-03-01T09:00:00+01:00")
