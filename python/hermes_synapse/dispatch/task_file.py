"""Reads a TASKS file: JSON Lines, or the same objects as a JSON array or spread over several lines."""

import re
from collections.abc import Iterable, Iterator
from pathlib import PurePath
from typing import Any, cast

from hermes_synapse._base.json_records import read_records, unique_keys
from hermes_synapse._base.settings import setting_name
from hermes_synapse._base.times import from_iso
from hermes_synapse._core.jsontext import encode
from hermes_synapse.dispatch.checks import check_name, check_text
from hermes_synapse.dispatch.options import TaskOptions, make_template
from hermes_synapse.dispatch.queues.contract import MAX_VALUE_BYTES
from hermes_synapse.dispatch.task_list import TaskLine, TaskList
from hermes_synapse.errors import InputError

_OPTIONS = ("context", "priority", "retries", "timeout", "not_before", "expires")
_FIELDS = ("type", "goal", "payload", "id", *_OPTIONS)
_KNOWN = frozenset(_FIELDS)
_BARE_DATE = re.compile(r"\s*20[0-9]{2}[01][0-9][0-3][0-9]\s*")
_TIME = "must be Unix seconds, or a time with its zone such as 2026-03-01T09:00:00+01:00"
_LONGEST_TASK = 8 * MAX_VALUE_BYTES
"""Characters: room for the largest goal, payload and context, with escapes and indents."""

__all__ = ["TaskLine", "TaskList", "check_size", "parse_option", "parse_tasks"]


def parse_tasks(text: str | Iterable[str], name: str) -> TaskList:
    """Every task in `text`, or in its pieces. Raises InputError, naming the line, at the first that is wrong."""
    tasks = TaskList(PurePath(name).name)
    tasks.extend(_lines(text, name))
    return tasks


def check_size(task: TaskLine, limit: int) -> None:
    """For a queue that takes less than a file may hold."""
    check_text(task.goal, f"{task.where}: the goal", limit)
    check_text(task.options.get("context") or "", f"{task.where}: the context", limit)
    encode(task.payload, f"{task.where}: the payload", limit)


def _lines(text: str | Iterable[str], name: str) -> Iterator[TaskLine]:
    for where, value in read_records(text, name, _LONGEST_TASK):
        try:
            yield _task(where, value)
        except InputError as error:
            raise type(error)(f"{where}: {error}") from None


def _task(where: str, value: object) -> TaskLine:
    if not isinstance(value, dict):
        raise InputError('a task must be an object such as {"type": "review", "goal": "...", "payload": {}}')
    if not _KNOWN.issuperset(value):
        value = unique_keys([(key if key in _KNOWN else setting_name(key), item) for key, item in value.items()])
        if unknown := [key for key in value if key not in _KNOWN]:
            raise InputError(f'a task has no field {unknown[0]!r}; it has {", ".join(_FIELDS)}. Put data in "payload"')
    fields: dict[str, Any] = {key: item for key, item in value.items() if item is not None}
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
    if isinstance(id, int) and not isinstance(id, bool):
        id = str(id)
    return TaskLine(where, id if id == "" else check_name(id, "the id"), type, goal, payload, options)


def parse_option(name: str, value: object) -> object:
    """An option of a task, from the way people write it."""
    if name == "retries" and isinstance(value, float) and value.is_integer():  # as a data frame exports it
        return int(value)
    # As Unix seconds, 20260301 would be in 1970, and the task would run at once.
    if name in ("not_before", "expires") and isinstance(value, str | int) and _BARE_DATE.fullmatch(str(value)):
        raise InputError(f"{name} {_TIME}")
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
        moment = from_iso(value)
        if moment.utcoffset() is not None:
            return moment.timestamp()
    except (ValueError, OverflowError):
        pass
    raise InputError(f"{name} {_TIME}")
