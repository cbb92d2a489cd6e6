"""The tasks of a file, between checking all of them and submitting each."""

import marshal
import sqlite3
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from hermes_synapse.dispatch.info import PRIORITIES
from hermes_synapse.dispatch.intake import content_hash
from hermes_synapse.dispatch.options import TaskOptions
from hermes_synapse.errors import InputError, StorageError

_SCHEMA = """
PRAGMA journal_mode = OFF;
PRAGMA cache_size = -4096;
CREATE TABLE tasks (id TEXT UNIQUE, repeats INTEGER, priority TEXT, task BLOB);
BEGIN;
"""
_ADD = "INSERT OR IGNORE INTO tasks VALUES (?, ?, ?, ?)"


class TaskLine(NamedTuple):
    where: str
    """The file and the line, as an error names them."""
    id: str
    type: str
    goal: str
    payload: Any
    options: TaskOptions


class TaskList:
    """Tasks in order, each id once. Past 4 MB, SQLite keeps them in a private temporary file that it removes."""

    def __init__(self, file_name: str) -> None:
        self.types: dict[str, str] = {}
        """Where each type first occurs."""
        self._file_name, self._count = file_name, 0
        self._priorities: set[str] = set()
        self._database = sqlite3.connect("", isolation_level=None, check_same_thread=False)
        weakref.finalize(self, self._database.close)
        self._database.executescript(_SCHEMA)

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[TaskLine]:
        return self._select("1")

    def urgent_first(self, usual: str) -> Iterator[TaskLine]:
        """By priority, which is `usual` for those that have none, and then in order."""
        for priority in PRIORITIES:
            if priority == usual or priority in self._priorities:
                yield from self._select("priority IN (?, ?)", priority, "" if priority == usual else priority)

    def extend(self, tasks: Iterator[TaskLine]) -> None:
        """A task without an id gets one from the file's name, its content, and how often that has occurred."""
        with _explained():
            for task in tasks:
                if task.id:
                    self._add(task.id, task)
                    continue
                # The content as read, so that saving the file with other line ends or spacing keeps the ids.
                content = content_hash([self._file_name, task.type, task.goal, task.payload, task.options])
                if not self._insert(first := _id_of(content, 1), task, repeats=1):
                    self._database.execute("UPDATE tasks SET repeats = repeats + 1 WHERE id = ?", (first,))
                    [(repeats,)] = self._database.execute("SELECT repeats FROM tasks WHERE id = ?", (first,))
                    self._add(_id_of(content, repeats), task)

    def _add(self, id: str, task: TaskLine) -> None:
        if not self._insert(id, task, repeats=0):
            [first] = self._select("id = ?", id)
            if _content(first) != _content(task):
                raise InputError(f"{task.where}: the id {id!r} already belongs to a different task ({first.where})")

    def _insert(self, id: str, task: TaskLine, repeats: int) -> bool:
        priority = task.options.get("priority") or ""
        fields: list[Any] = [task.where, *task[2:]]
        if not self._database.execute(_ADD, (id, repeats, priority, marshal.dumps(fields))).rowcount:
            return False
        self._count += 1
        self._priorities.add(priority)
        self.types.setdefault(task.type, task.where)
        return True

    def _select(self, condition: str, *values: str) -> Iterator[TaskLine]:
        query = f"SELECT id, task FROM tasks WHERE {condition} ORDER BY rowid"
        with _explained():
            for id, task in self._database.execute(query, values):
                where, *rest = marshal.loads(task)
                yield TaskLine(where, id, *rest)


def _id_of(content: str, occurrence: int) -> str:
    return content_hash([content, occurrence])[:20]


def _content(task: TaskLine) -> str:
    return content_hash([task.type, task.goal, task.payload, task.options])


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except sqlite3.OperationalError as error:
        raise StorageError(f"cannot keep the tasks in the temporary folder: {error}") from None
