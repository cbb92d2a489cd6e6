"""A task as its worker sees it."""

import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from hermes_synapse._core.attempt import Attempt
from hermes_synapse._core.jsontext import decode
from hermes_synapse.dispatch.checks import check_amount
from hermes_synapse.errors import InputError

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from hermes_synapse.dispatch.handle import Handle
    from hermes_synapse.dispatch.node import Node
    from hermes_synapse.dispatch.options import TaskOptions

_MAX_STEPS = 200
_SHARED_PROGRESS_INTERVAL = 0.25
_UNREAD: Any = object()

_cancelling = threading.Lock()


class Task(Attempt):
    """One attempt at a task. Every attempt has its own copy of the payload."""

    # Most attempts use none of these, so they cost nothing until they are set.
    _payload = _UNREAD
    _on_cancel: tuple[Callable[[], object], ...] = ()
    _fraction = 0.0
    _note = ""
    _steps: tuple[tuple[float, str], ...] = ()
    _reported = 0.0
    _follow_ups = 0
    _node: "Node"

    @property
    def type(self) -> str:
        return self._record.type

    @property
    def goal(self) -> str:
        return self._record.goal

    @property
    def payload(self) -> Any:
        if self._payload is _UNREAD:
            self._payload = decode(self._record.payload)
        return self._payload

    @property
    def context(self) -> str:
        """The submitter's `context`, then the brief. Both are redacted."""
        return self._record.context

    @property
    def peer(self) -> str | None:
        return self._record.peer or None

    @property
    def cancelled(self) -> bool:
        """Whether to stop: the task was cancelled, timed out or lost its lease. What the worker returns is ignored."""
        return self._cancelled

    def sleep(self, seconds: float) -> bool:
        """Wait, but no longer than until the task is cancelled. Returns `cancelled`."""
        woken = threading.Event()
        self._when_cancelled(woken.set)
        try:
            return woken.wait(min(seconds, threading.TIMEOUT_MAX))
        finally:
            with _cancelling:
                self._on_cancel = tuple(hook for hook in self._on_cancel if hook != woken.set)

    def progress(self, fraction: float | None = None, note: str = "") -> None:
        """Say how far the work is, from 0 to 1. Each new `note` also names a step in the report of this attempt."""
        if fraction is not None:
            if check_amount(fraction, "progress", zero=True) > 1:
                raise InputError(f"progress must be from 0 to 1, not {fraction}")
            self._fraction = fraction
        if note and (note := self._node.journal.clean(str(note))) != self._note:
            self._note = note
            if len(self._steps) < _MAX_STEPS:
                self._steps += ((time.time(), note),)
        # What is skipped here goes out with the next heartbeat.
        if not self._node.queue.shared or time.monotonic() - self._reported > _SHARED_PROGRESS_INTERVAL:
            self._reported = time.monotonic()
            self._node.renew([self])

    def follow_up(
        self, type: str, payload: object = None, *, goal: str = "", key: str = "", **options: "Unpack[TaskOptions]"
    ) -> "Handle":
        """Submit a task once, however often this one is attempted. It inherits the peer and the batch.

        Follow-ups are told apart by `key`, or else by their order. The first attempt's content stands.
        """
        if not key:
            self._follow_ups += 1
        name = f"key:{key}" if key else f"number:{self._follow_ups}"
        return self._node.intake.follow_up(self._record, name, type, payload, goal, options)

    def __repr__(self) -> str:
        return f"<Task {self.id} of type {self.type}, attempt {self.attempt}>"

    def _when_cancelled(self, hook: Callable[[], object]) -> None:
        with _cancelling:
            self._on_cancel += (hook,)
            late = self._cancelled
        if late:
            hook()

    def _cancel(self) -> None:
        with _cancelling:
            hooks = () if self._cancelled else self._on_cancel
            self._cancelled = True
        for hook in hooks:
            hook()
