"""Keeps our faults and our delays off the host's threads."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent import futures
from concurrent.futures import Future
from typing import Any, TypeVar

from hermes_synapse.errors import SynapseError

T = TypeVar("T")

_MOST_WAITING = 1000
_MOST_OVERDUE = 2
_QUIET_SECONDS = 600

_log = logging.getLogger("hermes_synapse.plugin")
_reported: dict[tuple[str, type], float] = {}


class Overdue(SynapseError):
    """The work goes on, but nobody waits for it."""


def report(doing: str, error: BaseException) -> None:
    """Log a fault, though not at every turn. A foreign error's message may quote a conversation, so it is left out."""
    kind, now = (doing, type(error)), time.monotonic()
    if now - _reported.get(kind, -_QUIET_SECONDS) < _QUIET_SECONDS:
        return
    _reported[kind] = now
    if isinstance(error, SynapseError | ImportError | OSError):
        cause = message_of(error)
    else:
        trace = error.__traceback__
        while trace and trace.tb_next:
            trace = trace.tb_next
        cause = type(error).__name__ + (f" in {trace.tb_frame.f_code.co_filename}:{trace.tb_lineno}" if trace else "")
    _log.warning("hermes-synapse could not %s: %s", doing, cause)


def message_of(error: BaseException) -> str:
    """It can quote a value of the settings. Those may be what is broken, so the built-in filter is used."""
    try:
        from hermes_synapse.privacy import redact

        return redact(str(error))
    except (ImportError, OSError, SynapseError):  # The installation is damaged, which only such an error can tell.
        return str(error) if isinstance(error, ImportError) else type(error).__name__


class Deadlines:
    """Runs each call on a thread of its own, so that the caller can stop waiting for it."""

    def __init__(self) -> None:
        self._overdue: set[Future[Any]] = set()

    def call(self, work: Callable[[], T], seconds: float) -> T:
        """While earlier calls are stuck, this fails at once: a store that hangs must not slow every turn."""
        if len(self._overdue) >= _MOST_OVERDUE:
            raise Overdue("memory is not answering")
        outcome: Future[T] = Future()
        threading.Thread(target=_run, args=(work, outcome), name="synapse-call", daemon=True).start()
        if not futures.wait([outcome], seconds).done:
            self._overdue.add(outcome)
            outcome.add_done_callback(self._overdue.discard)
            raise Overdue(f"memory did not answer within {seconds:g} s, and may still finish")
        return outcome.result()


def _run(work: Callable[[], T], outcome: Future[T]) -> None:
    try:
        outcome.set_result(work())
    except BaseException as error:
        outcome.set_exception(error)


class Chores:
    """Does things in order, on a thread that lives only while there are some. Past a backlog, the oldest drop out."""

    def __init__(self, doing: str, most: int = _MOST_WAITING) -> None:
        self._doing = doing
        self._waiting: deque[Callable[[], object]] = deque(maxlen=most)
        self._changed = threading.Condition()
        self._busy_since: float | None = None

    def add(self, chore: Callable[[], object]) -> None:
        with self._changed:
            self._waiting.append(chore)
            if self._busy_since is None:
                threading.Thread(target=self._work, name="synapse-chores", daemon=True).start()
                self._busy_since = time.monotonic()

    def wait(self, seconds: float) -> bool:
        """Whether all are done. There is no waiting for a chore that has already taken `seconds`."""
        with self._changed:
            left = 0.0 if self._busy_since is None else self._busy_since + seconds - time.monotonic()
            return self._changed.wait_for(lambda: self._busy_since is None, left)

    def _work(self) -> None:
        while chore := self._next():
            try:
                chore()
            except Exception as error:
                report(self._doing, error)

    def _next(self) -> Callable[[], object] | None:
        with self._changed:
            self._busy_since = time.monotonic() if self._waiting else None
            self._changed.notify_all()
            return self._waiting.popleft() if self._waiting else None
