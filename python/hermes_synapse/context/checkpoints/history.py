"""Saving, listing and restoring. Each save after the first holds only what changed."""

import builtins
import hashlib
import json
import logging
import time
from dataclasses import dataclass
from typing import Any

from hermes_synapse._base.files import StrPath, decode_text, user_path
from hermes_synapse.context.checkpoints.delta import apply, canonical, difference
from hermes_synapse.context.checkpoints.shelves import FolderShelf, MemoryShelf, key_for
from hermes_synapse.errors import InputError, StorageError
from hermes_synapse.privacy import Redactor, door

FORMAT = "hermes-synapse-checkpoint"
VERSION = 1

_NAMES_AT_HAND = 32
_FIELDS = {"name": str, "time": int | float, "label": str, "digest": str, "delta": dict}

log = logging.getLogger(__name__)


class _NewerFormatError(StorageError):
    pass


@dataclass(frozen=True)
class Checkpoint:
    """One save."""

    name: str
    number: int
    time: float
    label: str
    size: int
    """The bytes that this save added."""


class Checkpoints:
    """Numbered saves of JSON state, under names such as a session's id.

    They are kept in `folder`, which threads and processes may share, or in memory if it is None.
    """

    def __init__(self, folder: StrPath | None = None, *, redactor: Redactor | None = None) -> None:
        self._shelf = MemoryShelf() if folder is None else FolderShelf(user_path(folder))
        self._redactor = redactor or door()
        # The digest and state of the latest save of a few names, which spare the next from replaying its series.
        self._latest: dict[str, tuple[str, Any]] = {}

    def save(self, name: str, state: Any, *, label: str = "") -> Checkpoint:
        """Save `state`, any JSON value, redacted. Once this returns, the save survives a crash."""
        key = _key(name)
        if not isinstance(label, str):
            raise InputError(f"a checkpoint's label must be text, not {type(label).__name__}")
        try:
            state = json.loads(json.dumps(self._redactor.redact_data(state), allow_nan=False))
        except InputError:
            raise
        except (TypeError, ValueError, RecursionError) as error:
            raise InputError(f"a checkpoint's state must be JSON: {error}") from None
        digest = _digest(state)
        with self._shelf.locked():
            numbers = self._shelf.numbers(key)
            number = max(numbers, default=0) + 1
            if len(numbers) < number - 1:  # A file is missing, and the series may have needed it.
                self._latest.pop(key, None)
            record = {
                "format": FORMAT,
                "version": VERSION,
                "name": name,
                "time": time.time(),
                "label": self._redactor.redact(label),
                "digest": digest,
                "delta": difference(self._base(key, number - 1), state),
            }
            # The error handler writes a lone surrogate as the escape that JSON has for it.
            data = json.dumps(record, ensure_ascii=False).encode(errors="backslashreplace")
            self._shelf.write(key, number, data)
            self._latest[key] = digest, state
            for stale in [*self._latest][:-_NAMES_AT_HAND]:
                self._latest.pop(stale, None)
        return _summary(record, number, len(data))

    def restore(self, name: str, number: int | None = None) -> Any:
        """The state as of save `number`, or of the latest."""
        key = _key(name)
        numbers = self._shelf.numbers(key)
        if not numbers:
            raise InputError(f"there is no checkpoint named {name!r}")
        if number is not None and number not in numbers:
            raise InputError(f"{name!r} has no save {number}; its latest is {numbers[-1]}")
        try:
            state = self._replay(key, number or numbers[-1])
        except StorageError:
            self._latest.pop(key, None)  # The next save must not build on this series.
            raise
        # Through JSON, because a replayed list may hold one object in two places.
        return json.loads(json.dumps(state))

    def list(self, name: str | None = None) -> builtins.list[Checkpoint]:
        """The saves under `name`, or under every name, oldest first. A damaged one is left out with a warning."""
        found = []
        for key in self._shelf.keys() if name is None else [_key(name)]:
            for number in self._shelf.numbers(key):
                try:
                    record, size = self._read(key, number)
                except StorageError as error:
                    log.warning("%s", error)
                else:
                    found.append(_summary(record, number, size))
        return found if name is not None else sorted(found, key=lambda checkpoint: checkpoint.time)

    def delete(self, name: str) -> int:
        """Remove every save under `name`, and return how many there were."""
        key = _key(name)
        if not self._shelf.numbers(key):  # Taking the lock would make the folder.
            return 0
        with self._shelf.locked():
            count = len(self._shelf.numbers(key))
            if count:
                self._shelf.remove(key)
            self._latest.pop(key, None)
        return count

    def _base(self, key: str, number: int) -> Any:
        """The state that the next save builds on. None makes that save a whole one."""
        if number == 0:
            return None
        try:
            digest, state = self._latest.pop(key, ("", None))
            return state if self._read(key, number)[0]["digest"] == digest else self._replay(key, number)
        except _NewerFormatError:
            raise
        except StorageError as error:
            log.warning("%s; saving the whole state instead", error)
            return None

    def _replay(self, key: str, number: int) -> Any:
        records = [self._read(key, number)[0]]
        while "set" not in records[-1]["delta"]:
            records.append(self._read(key, number - len(records))[0])
        state = None
        try:
            for record in reversed(records):
                state = apply(state, record["delta"])
            if _digest(state) == records[0]["digest"]:
                return state
        except (LookupError, TypeError, AttributeError):
            pass
        raise StorageError(f"{self._shelf.describe(key, number)} or a save before it was altered: the checksum fails")

    def _read(self, key: str, number: int) -> tuple[dict[str, Any], int]:
        place, data = self._shelf.describe(key, number), self._shelf.read(key, number)
        try:
            record = json.loads(decode_text(data, place))
            if record["format"] == FORMAT and record["version"] > VERSION:
                raise _NewerFormatError(f"{place} has format version {record['version']}: upgrade hermes-synapse")
            if record["format"] == FORMAT and all(isinstance(record[field], kind) for field, kind in _FIELDS.items()):
                return record, len(data)
        except (ValueError, LookupError, TypeError, RecursionError):
            pass
        raise StorageError(f"{place} is damaged; the saves before it can still be restored by number")


def _key(name: str) -> str:
    if not isinstance(name, str) or not name:
        raise InputError("a checkpoint's name must be a text that is not empty")
    return key_for(name)


def _digest(state: Any) -> str:
    return hashlib.sha256(canonical(state).encode()).hexdigest()


def _summary(record: dict[str, Any], number: int, size: int) -> Checkpoint:
    return Checkpoint(record["name"], number, record["time"], record["label"], size)
