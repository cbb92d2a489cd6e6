"""The ways to read a mailbox that need not be compiled: iterating, and waiting in asyncio."""

from __future__ import annotations

import time
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

from hermes_synapse._core import router as core
from hermes_synapse._core.router import Message, seconds_to_wait
from hermes_synapse._core.router_errors import ClosedError, WaitTimeoutError

if TYPE_CHECKING:
    import asyncio


class Mailbox(core.Mailbox):
    """A subscription that keeps its messages until they are read, from any thread or event loop."""

    __slots__ = ("_task",)
    _task: asyncio.Task[None]  # that feeds an async handler; the loop holds its tasks only weakly

    async def aget(self, timeout: float | None = None) -> Message:
        """`get` for asyncio. If it is cancelled, it has taken no message."""
        deadline = time.monotonic() + seconds_to_wait(timeout)
        while True:
            if not await self._readable(deadline):
                raise WaitTimeoutError(f"no message on {self.pattern!r} within {timeout} s")
            with suppress(WaitTimeoutError):  # Another reader was quicker.
                return self.get(0)

    async def adrain(self, limit: int | None = None, *, timeout: float | None = 0) -> list[Message]:
        """`drain` for asyncio. If it is cancelled, it has taken no message."""
        deadline = time.monotonic() + seconds_to_wait(timeout)
        while True:
            closed = self.closed  # Read first: a last message may come between an empty drain and the close.
            messages = self.drain(limit)
            if messages or closed or limit == 0 or not await self._readable(deadline):
                return messages

    def __iter__(self) -> Iterator[Message]:
        """Each message as it comes, until the mailbox is closed and empty."""
        with suppress(ClosedError):
            while True:
                yield self.get()

    def __aiter__(self) -> AsyncIterator[Message]:
        return self

    async def __anext__(self) -> Message:
        try:
            return await self.aget()
        except ClosedError:
            raise StopAsyncIteration from None

    async def _readable(self, deadline: float) -> bool:
        """Waits for a message or the close, and takes nothing. False once the deadline has passed."""
        if len(self) or self.closed:
            return True
        seconds = deadline - time.monotonic()
        if seconds <= 0:
            return False
        import asyncio

        loop = asyncio.get_running_loop()
        woken: asyncio.Future[None] = loop.create_future()
        timer = loop.call_later(seconds, _resolve, woken) if seconds < float("inf") else None
        wake = partial(_wake_task, loop, woken)
        cancelled = True
        try:
            self._join_readers(wake)
            if not (len(self) or self.closed):
                await woken
            cancelled = False
        finally:
            self._leave_readers(wake, cancelled)
            if timer:
                timer.cancel()
        return True


def _resolve(future: asyncio.Future[None]) -> None:
    if not future.done():
        future.set_result(None)


def _wake_task(loop: asyncio.AbstractEventLoop, future: asyncio.Future[None]) -> bool:
    """False if the loop is not running, so that another reader is woken as well."""
    with suppress(RuntimeError):  # The loop is closed.
        loop.call_soon_threadsafe(_resolve, future)
    return loop.is_running()
