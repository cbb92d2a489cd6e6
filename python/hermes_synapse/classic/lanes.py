"""Runs classic handlers off the publisher's thread: a mailbox for each agent, and a thread while it has mail."""

import logging
import os
import threading
import traceback
import weakref
from collections.abc import Callable, Coroutine
from contextlib import nullcontext
from dataclasses import dataclass

from hermes_synapse.errors import InputError
from hermes_synapse.privacy import door
from hermes_synapse.router import Mailbox, Router

CAPACITY = 65_536

# Two agents can fill each other's mailboxes, and without a limit both would wait for ever.
_BLOCK_SECONDS = 60.0
_LINGER_SECONDS = 0.1
_AT_ONCE = 256

_log = logging.getLogger(__package__)


@dataclass
class _Lane:
    agent: str
    box: Mailbox
    unfinished: int = 0


class Lanes:
    """The threads are no daemons, and end when idle. So a script's exit waits for what is queued, and for no more."""

    def __init__(self, max_workers: int | None) -> None:
        if max_workers is not None and (not isinstance(max_workers, int) or max_workers < 1):
            raise InputError(f"max_workers must be a whole number from 1 up, or None, not {max_workers!r}")
        self._max_workers = max_workers
        self._reset()
        _all.add(self)

    def _reset(self) -> None:
        self._router = Router()
        self._lanes: dict[str, _Lane] = {}
        self._slot = threading.Semaphore(self._max_workers) if self._max_workers else nullcontext()
        self._lock = threading.Lock()
        self._idle = threading.Condition(self._lock)
        self._unfinished = 0
        self._opened = 0
        self._serving = threading.local()

    @property
    def threads(self) -> int:
        return len(self._lanes)

    def put(self, agent: str, call: Callable[[], object]) -> None:
        """Queue `call` behind the agent's others. If there is no room in time, raise MailboxFullError."""
        with self._lock:
            is_new = agent not in self._lanes
            lane = self._open(agent) if is_new else self._lanes[agent]
            lane.unfinished += 1
            self._unfinished += 1
        try:
            self._router.publish(lane.box.pattern, call)
        except BaseException:
            self._finished(lane, 1)
            raise
        finally:
            if is_new:
                self._start(lane)

    def wait(self) -> None:
        """Until all calls have run, and those that they queued. A handler does not wait: it would wait for itself."""
        if not getattr(self._serving, "now", False):
            with self._idle:
                while self._unfinished:
                    self._idle.wait(_LINGER_SECONDS)  # On Windows, Ctrl-C cannot end a longer wait.

    def _open(self, agent: str) -> _Lane:
        self._opened += 1
        box = self._router.mailbox(str(self._opened), agent=agent, capacity=CAPACITY, block_timeout=_BLOCK_SECONDS)
        return self._lanes.setdefault(agent, _Lane(agent, box))

    def _start(self, lane: _Lane) -> None:
        try:
            threading.Thread(target=self._serve, args=[lane], name="synapse-classic", daemon=False).start()
        except RuntimeError:  # The system has no thread to spare, or the interpreter is exiting.
            self._serve(lane)

    def _serve(self, lane: _Lane) -> None:
        nested, self._serving.now = getattr(self._serving, "now", False), True
        while not lane.box.closed:
            messages = lane.box.drain(_AT_ONCE, timeout=_LINGER_SECONDS)
            for message in messages:
                with nullcontext() if nested else self._slot:
                    _run(lane.agent, message.payload)
            if messages:
                self._finished(lane, len(messages))
            else:
                self._close_if_idle(lane)
        self._serving.now = nested

    def _finished(self, lane: _Lane, count: int) -> None:
        with self._lock:
            lane.unfinished -= count
            self._unfinished -= count
            if not self._unfinished:
                self._idle.notify_all()

    def _close_if_idle(self, lane: _Lane) -> None:
        with self._lock:
            if not lane.unfinished:
                self._lanes.pop(lane.agent).box.close()


def _run(agent: str, call: Callable[[], object]) -> None:
    try:
        if (result := call()) is not None and isinstance(result, Coroutine):
            import asyncio

            asyncio.run(result)
    except BaseException as error:  # Even `sys.exit` must not strand the agent's other messages.
        try:
            details = door().redact(traceback.format_exc().rstrip())
        except InputError:  # Without readable settings there is no filter, and the text may hold a secret.
            details = type(error).__name__
        _log.error("A handler of %r failed\n%s", agent, details)


def _forget_threads() -> None:
    """A forked child has none of them, and what was queued is the parent's to handle."""
    for lanes in _all:
        lanes._reset()


_all: weakref.WeakSet[Lanes] = weakref.WeakSet()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_threads)
