"""Open tasks, from `wake-state/tasks.json` and from a queue."""

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from zoneinfo import ZoneInfo

from hermes_synapse._base.files import parse_json, read_text
from hermes_synapse._base.json5 import Json5Text
from hermes_synapse._base.settings import setting_name
from hermes_synapse._base.times import local_time
from hermes_synapse.cron.reports.urgency import fold, labels
from hermes_synapse.errors import InputError
from hermes_synapse.text.dates import parse_since
from hermes_synapse.transcripts.values import as_seconds

if TYPE_CHECKING:
    from hermes_synapse.dispatch import TaskInfo

_TITLES = ("title", "name", "task", "goal", "text", "content", "description")
_TIMESTAMP = re.compile(r"[0-9]{9,13}(?:\.[0-9]+)?")
_YEAR_FIRST = re.compile(r"([0-9]{4})-?([0-9]{2})-?([0-9]{2})\b")
_EITHER_WAY = re.compile(r"(0?[1-9]|1[0-2])[/-](0?[1-9]|1[0-2])[/-]([0-9]{4})\b")
_FENCE = re.compile(r"^```\w*[ ]*$", re.MULTILINE)


class OpenTask(NamedTuple):
    text: str
    urgent: bool = False


def listed_tasks(home: Path, now: float, zone: ZoneInfo | None, note: Callable[[str], None]) -> list[OpenTask]:
    file = home / "wake-state" / "tasks.json"
    try:
        items = _parsed(read_text(file), file) if file.exists() else []
    except InputError as error:
        note(f"the task list was left out: {error}")
        return []
    if isinstance(items, dict):
        items = _fields(items).get("tasks") if items else []
    if not isinstance(items, list):
        note(f'the task list was left out: {file} must hold a list, or {{"tasks": [...]}}')
        return []
    entries = [_fields(item) if isinstance(item, dict) else {"title": item} for item in items]
    titled = [(title, entry) for entry in entries if (title := _text(entry, *_TITLES))]
    if len(titled) < len(entries):
        note(f"tasks without a title were left out of {file}: {len(entries) - len(titled)}")
    return [_task(title, entry, now, zone) for title, entry in titled if not _is_closed(entry)]


def _parsed(text: str, file: Path) -> object:
    """People and models write this file, and leave comments, closing commas and code fences in it."""
    try:
        return parse_json(text, file)
    except InputError:
        return Json5Text(_FENCE.sub("", text), str(file)).get(())


def queued_tasks(tasks: Iterable["TaskInfo"]) -> list[OpenTask]:
    """A line for each type and status, since a queue may hold thousands."""
    groups: dict[tuple[str, str], tuple[int, str]] = {}
    for task in tasks:
        count, goal = groups.get((task.type, task.status), (0, task.goal))
        groups[task.type, task.status] = count + 1, goal
    return [
        OpenTask(f"{type} ({count:,} {status}): {goal}".removesuffix(": "), status == "failed")
        for (type, status), (count, goal) in groups.items()
    ]


def _fields(item: Mapping[str, object]) -> dict[str, object]:
    return {setting_name(name): value for name, value in item.items()}


def _text(entry: Mapping[str, object], *names: str) -> str:
    values = (entry.get(name) for name in names)
    return next(filter(None, (str(value).strip() for value in values if isinstance(value, str | int | float))), "")


def _means(label: str, kind: str) -> bool:
    return fold(label).rstrip(".!。") in labels(kind)


def _is_closed(entry: Mapping[str, object]) -> bool:
    is_ticked = _text(entry, "done", "completed").lower() in ("true", "yes", "1")
    return is_ticked or _means(_text(entry, "status", "state"), "closed")


def _task(title: str, entry: Mapping[str, object], now: float, zone: ZoneInfo | None) -> OpenTask:
    status, priority = _text(entry, "status", "state"), _text(entry, "priority")
    due = _text(entry, "due", "due_date", "due_at", "deadline")
    day = _day(due, now, zone)
    urgent = _means(status, "open_urgent") or _means(priority, "open_urgent")
    due = str(day) if day and not _EITHER_WAY.match(due) else due
    details = ", ".join(filter(None, (status, priority and f"priority {priority}", due and f"due {due}")))
    is_due = day is not None and day <= local_time(now, zone).date()
    return OpenTask(f"{title} ({details})" if details else title, urgent or is_due)


def _day(text: str, now: float, zone: ZoneInfo | None) -> date | None:
    """Only a date with its year counts: nobody knows when a "Friday" in a file was written."""
    with suppress(ValueError, OverflowError):
        if _TIMESTAMP.fullmatch(text):
            return local_time(as_seconds(text), zone).date()
        if found := _EITHER_WAY.match(text):  # A reminder that comes early does less harm than a late one.
            return date(int(found[3]), *sorted(map(int, found.group(1, 2))))
        if re.search(r"[0-9]{4}", text):
            return local_time(parse_since(text, now, zone), zone).date()
    with suppress(ValueError):
        if found := _YEAR_FIRST.match(text):
            return date(*map(int, found.groups()))
    return None
