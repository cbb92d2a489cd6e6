"""Checks what callers record, and makes it fit to keep: plain JSON, redacted, and only then cut to size."""

import dataclasses
import math
import os
import time
from collections.abc import Iterable, Mapping, Set
from itertools import islice
from typing import Any

from hermes_synapse._base.times import to_seconds
from hermes_synapse.errors import InputError, LimitError
from hermes_synapse.privacy import Redactor
from hermes_synapse.skills.model import Run, Step

MAX_NAME = 1024
MAX_STEPS = 10_000
MAX_TEXT = 16_000
MAX_VALUES = 10_000
_CHARACTERS_A_VALUE = 100
_MAX_DEPTH = 30
_LONGEST_NUMBER = 1000  # bits; Python refuses to print a far longer one
_CUT = "[…]"
_STEP_FIELDS = frozenset(field.name for field in dataclasses.fields(Step))

StepLike = Step | str | Mapping[str, Any]


def plain(value: object) -> Any:
    """A copy of any value as JSON data. What JSON has no form for becomes its `repr`. Never raises."""
    return value if value is None or type(value) is str else _Copy().of(value, ())


def describe_error(error: BaseException) -> str:
    try:
        message = str(error)
    except Exception:
        message = ""
    return f"{type(error).__name__}: {message}" if message else type(error).__name__


def check_name(name: object, what: str) -> str:
    if not isinstance(name, str) or not name.strip():
        raise InputError(f"{what} must be a text that is not blank")
    if len(name) > MAX_NAME:
        raise LimitError(f"{what} is longer than {MAX_NAME:,} characters")
    return _encodable(name)


class _Copy:
    def __init__(self) -> None:
        self._left = MAX_VALUES

    def of(self, value: object, above: tuple[int, ...]) -> Any:
        self._left -= 1
        if isinstance(value, str):
            return self._text(value)
        if value is None or isinstance(value, bool):
            return value
        if isinstance(value, int):
            return value if value.bit_length() <= _LONGEST_NUMBER else _CUT
        if isinstance(value, float) and math.isfinite(value):
            return value
        if isinstance(value, bytes | bytearray):
            return f"<{len(value)} bytes>"
        if id(value) in above or len(above) == _MAX_DEPTH:
            return _CUT
        try:
            return self._object(value, (*above, id(value)))
        except Exception:  # A foreign `repr` or iterator may do anything.
            return f"<{type(value).__name__}>"

    def _object(self, value: Any, above: tuple[int, ...]) -> Any:
        # Fields keep their names, by which the filter knows a password.
        if dataclasses.is_dataclass(value) and not isinstance(value, type):
            value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value) if field.repr}
        elif isinstance(value, tuple) and hasattr(value, "_asdict"):
            value = value._asdict()
        if isinstance(value, Mapping):
            fields: dict[str, Any] = {}
            for key, item in value.items():
                if self._left <= 0:
                    return fields | {_CUT: None}
                fields[self._text(key if isinstance(key, str) else str(key))] = self.of(item, above)
            return fields
        if isinstance(value, list | tuple | Set):
            items: list[Any] = []
            for item in value:
                if self._left <= 0:
                    return [*items, _CUT]
                items.append(self.of(item, above))
            return items
        return self._text(os.fsdecode(value) if isinstance(value, os.PathLike) else repr(value))

    def _text(self, text: str) -> str:
        """Long texts count as several values. They are cut only later, since the filter must see them whole."""
        self._left -= min(len(text), MAX_TEXT) // _CHARACTERS_A_VALUE
        return text


class Intake:
    def __init__(self, door: Redactor) -> None:
        self._door = door

    def run(self, run: Run) -> Run:
        """`run` as it is stored."""
        if not isinstance(run, Run):
            raise InputError(f"a run must be a Run, not {type(run).__name__}")
        if isinstance(run.steps, str | bytes | Mapping | Set) or not isinstance(run.steps, Iterable):
            raise InputError(f"steps must be a list of names or Steps, not {type(run.steps).__name__}")
        if not isinstance(run.goal, str):
            raise InputError(f"a goal must be text, not {type(run.goal).__name__}")
        steps = [self._step(step) for step in islice(run.steps, MAX_STEPS + 1)]
        if len(steps) > MAX_STEPS:
            raise LimitError(f"a run has at most {MAX_STEPS:,} steps")
        return Run(
            self.name(run.task_type, "a task type"),
            steps,
            _flag(run.success),
            self.text(run.goal),
            self.value(run.inputs),
            self.value(run.result),
            self._error(run.error),
            _duration(run.seconds),
            time.time() if run.time is None else to_seconds(run.time),
            os.urandom(8).hex() if run.id is None else check_name(run.id, "a run's id"),
        )

    def name(self, name: object, what: str) -> str:
        return self._door.redact(check_name(name, what))

    def text(self, text: str) -> str:
        return text and _encodable(_shorten(self._door.redact(text)))

    def value(self, value: object) -> Any:
        return None if value is None else _shorten(self._door.redact_data(plain(value)))

    def _step(self, step: StepLike) -> Step:
        if isinstance(step, Mapping):
            if "name" not in step or not step.keys() <= _STEP_FIELDS:
                raise InputError(f"a step needs a name, and has only the fields {', '.join(sorted(_STEP_FIELDS))}")
            step = Step(**step)
        if not isinstance(step, Step):
            return Step(self.name(step, "a step's name"))
        error = self._error(step.error)
        return Step(
            self.name(step.name, "a step's name"),
            None if step.started_at is None else to_seconds(step.started_at, "started_at"),
            _duration(step.seconds),
            _flag(step.success) and error is None,
            error,
            self.value(step.inputs),
            self.value(step.result),
        )

    def _error(self, error: object) -> str | None:
        if error is None:
            return None
        return self.text(describe_error(error) if isinstance(error, BaseException) else str(plain(error))) or None


def _flag(success: object) -> bool:
    if success not in (True, False):
        raise InputError(f"success must be True or False, not {type(success).__name__}")
    return bool(success)


def _duration(seconds: float | None) -> float | None:
    if seconds is not None and not (hasattr(seconds, "__float__") and 0 <= seconds < math.inf):
        raise InputError(f"seconds must be a number from 0 up, not {seconds!r}")
    return None if seconds is None else float(seconds)


def _encodable(text: str) -> str:
    """`text` without lone surrogates, which SQLite refuses."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def _shorten(value: Any) -> Any:
    if isinstance(value, str):
        return value if len(value) <= MAX_TEXT else value[:MAX_TEXT] + _CUT
    if isinstance(value, dict):
        return {_shorten(key): _shorten(item) for key, item in value.items()}
    return list(map(_shorten, value)) if isinstance(value, list) else value
