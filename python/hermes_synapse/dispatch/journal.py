"""What a Dispatcher says about its work: log lines, and reports on a router. All of it is redacted."""

import json
import logging
import time
from typing import TYPE_CHECKING

from hermes_synapse._core.jsontext import decode
from hermes_synapse.config import Config
from hermes_synapse.dispatch.errors import PermanentError
from hermes_synapse.dispatch.task import Task
from hermes_synapse.errors import LimitError
from hermes_synapse.privacy import door

if TYPE_CHECKING:
    from hermes_synapse.router import Router

_HEAD, _TAIL = 500, 3500

_logger = logging.getLogger("hermes_synapse.dispatch")


class AttemptFailed(Exception):
    """A failure whose message needs no exception's name before it."""


class Journal:
    def __init__(self, config: Config, router: "Router | None") -> None:
        self.door = door(config)
        self._router = router

    def clean(self, text: str) -> str:
        """`text` redacted, and only then cut to the size of an error message."""
        text = self.door.redact(text)
        return text if len(text) <= _HEAD + _TAIL else f"{text[:_HEAD]} […] {text[-_TAIL:]}"

    def explain(self, error: BaseException) -> str:
        name = type(error).__name__
        try:
            message = str(error)
        except Exception:
            message = ""
        bare = type(error) in (AttemptFailed, PermanentError)
        return self.clean(name if not message else message if bare else f"{name}: {message}")

    def log(self, level: int, event: str, **fields: str | float) -> None:
        """One line of `event key="value"`. A formatter finds the same in the record's `event` and `fields`."""
        if not _logger.isEnabledFor(level):
            return
        if "error" in fields:
            fields["error"] = self.clean(str(fields["error"]))
        pairs = " ".join(f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in fields.items())
        _logger.log(level, "%s %s", event, pairs, extra={"event": event, "fields": fields})

    def attempts(self, tasks: list[Task]) -> None:
        """Tell of attempts whose outcome the queue has recorded."""
        if self._router is None and not _logger.isEnabledFor(logging.INFO):
            return
        for task in tasks:
            status = "done" if task._result is not None else "failed" if task._last else "retry"
            names = {"id": task.id, "type": task.type, "agent": task.agent}
            error = {"error": task._error} if task._error else {}
            self.log(logging.INFO, status, **names, attempt=task.attempt, seconds=round(task._seconds, 3), **error)
            if self._router is not None:
                self._router.publish(f"dispatch:{status}", {**names, "status": status, **self._report(task)})

    def _report(self, task: Task) -> dict[str, object]:
        record, began = task._record, time.time() - (time.monotonic() - task._began)
        return {
            "goal": self.door.redact(record.goal),
            "payload": self._redacted(record.payload),
            "result": self._redacted(task._result or b"null"),
            "error": task._error or None,
            "attempt": task.attempt,
            "peer": task.peer,
            "batch": record.batch or None,
            "parent": record.parent or None,
            "started_at": began,
            "seconds": task._seconds,
            "steps": [{"name": name, "started_at": at} for at, name in task._steps],
        }

    def _redacted(self, value: bytes) -> object:
        try:
            return self.door.redact_data(decode(value))
        except LimitError:  # Too deep for the filter to walk, but it can read the text.
            return self.door.redact(value.decode())
