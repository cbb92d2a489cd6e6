"""Publish and subscribe inside one process. The delivery path is compiled; docs/reference/router.md is the manual."""

from __future__ import annotations

import re
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import suppress
from functools import partial
from types import FunctionType, MethodType
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from hermes_synapse._base.extras import needs_extra
from hermes_synapse._core import router as core
from hermes_synapse._core.router import Message, Subscription, seconds_to_wait
from hermes_synapse._core.router_errors import (
    ClosedError,
    MailboxFullError,
    MailboxTimeoutError,
    RequestError,
    WaitTimeoutError,
)
from hermes_synapse.errors import InputError, SynapseError

if TYPE_CHECKING:
    import asyncio

    from typing_extensions import Self

__all__ = [
    "ClosedError",
    "Mailbox",
    "MailboxFullError",
    "MailboxTimeoutError",
    "Message",
    "RequestError",
    "Router",
    "Subscription",
    "WaitTimeoutError",
    "topic_part",
]

_ASYNC_HANDLER_BACKLOG = 65_536
_MAX_PART_BYTES = 256
_SYNTAX = re.compile("[%:*]")
_CO_COROUTINE = 0x80  # as in `inspect`, which is slow to import


def topic_part(text: str) -> str:
    """Any text as one literal part, fit for both topics and patterns. Different texts give different parts."""
    part = _SYNTAX.sub(lambda found: f"%{ord(found[0]):02X}", text) or "%"
    encoded = part.encode("utf-8", "surrogatepass")
    if len(encoded) <= _MAX_PART_BYTES:
        return part
    import hashlib

    return f"{encoded[:128].decode('utf-8', 'ignore')}%%{hashlib.sha256(encoded).hexdigest()}"


class Stats(TypedDict):
    published: int
    delivered: int
    dropped: int
    errors: int
    subscriptions: int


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


class Router(core.Router):
    """Delivers each message to the subscriptions whose pattern matches its topic. Safe from any thread.

    `on_error(error, message, subscription)` is told of each exception in a handler. By default it is logged
    with its traceback, redacted.
    """

    C_DECLARATIONS = """
        typedef struct { const char *data; size_t size; } syn_bytes;
        typedef struct {
            uint32_t version;
            uint32_t size;
            double sent_at;
            syn_bytes topic, sender, session_id, trace_id;
            syn_bytes payload;
            void *payload_object;
        } syn_message;
        typedef int (*syn_handler)(const syn_message *message, void *context);
    """
    """For `ffi.cdef`, and for the C source of a handler."""

    def __init__(self, *, on_error: Callable[[BaseException, Message, Subscription], object] | None = None) -> None:
        if on_error is not None and not callable(on_error):
            raise TypeError(f"on_error must be callable, not {type(on_error).__name__}")
        self._on_error = on_error

    def subscribe(
        self,
        pattern: str,
        handler: Callable[[Message], object],
        *,
        agent: str | None = None,
        group: str | None = None,
        context: object = None,
    ) -> Subscription:
        """Calls `handler(message)` on the publisher's thread. Of those in one `group`, one gets each message.

        An `async def` runs on the current event loop instead, one message at a time. A cffi function pointer is called
        as a `syn_handler`, with the cffi pointer `context`.
        """
        if not callable(handler):
            raise TypeError(f"a handler must be callable, not {type(handler).__name__}")
        if type(handler).__module__ == "_cffi_backend":
            return self._subscribe(pattern, (handler, context), agent, group, *_c_addresses(handler, context))
        if context is not None:
            raise InputError("context is only for a handler that is a cffi function pointer")
        if _is_async(handler):
            return self._subscribe_async(pattern, handler, agent, group)
        return self._subscribe(pattern, handler, agent, group)

    def mailbox(
        self,
        pattern: str,
        *,
        agent: str | None = None,
        group: str | None = None,
        capacity: int = 4096,
        on_full: Literal["block", "error", "drop_oldest"] = "block",
        block_timeout: float | None = 10.0,
    ) -> Mailbox:
        """Keeps up to `capacity` messages. A publisher that is blocked for `block_timeout` seconds gets an error."""
        mailbox = Mailbox.__new__(Mailbox)
        mailbox._configure(capacity, on_full, block_timeout)
        self._attach(mailbox, pattern, agent, group)
        return mailbox

    def request(
        self,
        topic: str,
        payload: Any = None,
        *,
        timeout: float | None = 30.0,
        sender: str | None = None,
        session_id: str | None = None,
        trace_id: str | None = None,
    ) -> Any:
        """Publishes, and returns the first value that a subscriber passes to `message.reply`."""
        request = _Request(topic, timeout)
        with request.replies:
            request.sent(self._ask(request.replies, topic, payload, sender, session_id, trace_id))
            while not request.settled(request.replies.drain(timeout=request.seconds_left())):
                pass
        return request.answer

    async def arequest(
        self,
        topic: str,
        payload: Any = None,
        *,
        timeout: float | None = 30.0,
        sender: str | None = None,
        session_id: str | None = None,
        trace_id: str | None = None,
    ) -> Any:
        """`request` for asyncio."""
        request = _Request(topic, timeout)
        with request.replies:
            request.sent(self._ask(request.replies, topic, payload, sender, session_id, trace_id))
            while not request.settled(await request.replies.adrain(timeout=request.seconds_left())):
                pass
        return request.answer

    def stats(self) -> Stats:
        """Totals since the router was made, and the number of open subscriptions."""
        return Stats(
            published=self._published,
            delivered=self._delivered,
            dropped=self._dropped,
            errors=self._errors,
            subscriptions=len(self.subscriptions()),
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _subscribe_async(
        self, pattern: str, handler: Callable[[Message], Any], agent: str | None, group: str | None
    ) -> Subscription:
        import asyncio

        try:
            loop = asyncio.get_running_loop()
        except RuntimeError:
            raise InputError("an async handler must be subscribed from the event loop that is to run it") from None
        mailbox = self.mailbox(pattern, agent=agent, group=group, capacity=_ASYNC_HANDLER_BACKLOG)
        mailbox.drain(0)  # Makes this thread its reader, so that filling it from here fails soon.
        mailbox._task = loop.create_task(self._feed(mailbox, handler))
        mailbox._task.add_done_callback(lambda _: mailbox.close())
        return mailbox

    async def _feed(self, mailbox: Mailbox, handler: Callable[[Message], Awaitable[object]]) -> None:
        import asyncio

        async def handle(message: Message) -> None:
            await handler(message)

        async for message in mailbox:
            # A task for each message lets the loop breathe, and tells a cancellation inside the handler from our own.
            (error,) = await asyncio.gather(handle(message), return_exceptions=True)
            if error is not None:
                self._handler_failed(mailbox, message, error)
            del message, error  # Or they would live until the next message.

    def _report(self, error: BaseException, message: Message, subscription: Subscription) -> None:
        if self._on_error is not None:
            try:
                self._on_error(error, message, subscription)
            except Exception as second:
                _log_failure("on_error", second, message)
            else:
                return
        _log_failure(f"The handler of {subscription!r}", error, message)


def _log_failure(who: str, error: BaseException, message: Message) -> None:
    import logging
    import traceback

    from hermes_synapse.privacy import door

    report = f"{who} raised {type(error).__name__} on {message!r}"
    try:
        report = door().redact(f"{report}\n{''.join(traceback.format_exception(error)).rstrip()}")
    except SynapseError:  # The text often quotes the payload, so it is never logged unfiltered.
        report += "; its text is left out, since the privacy settings cannot be read"
    logging.getLogger(__name__).error("%s", report)


class _Request:
    """What `request` and `arequest` share: all but the waiting."""

    answer: Any

    def __init__(self, topic: str, timeout: float | None) -> None:
        self.replies = Mailbox.__new__(Mailbox)
        self._topic = topic
        self._timeout = timeout
        self._deadline = time.monotonic() + seconds_to_wait(timeout)

    def sent(self, deliveries: int) -> None:
        if not deliveries:
            raise RequestError(f"nobody subscribes to {self._topic!r}")
        self._may_answer = deliveries

    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def settled(self, outcomes: list[Any]) -> bool:
        """True with the answer, False while one may still come, and otherwise an error."""
        if not outcomes:
            closed = self.replies.closed
            self.replies.close()  # From here `reply` returns False, so an answer that it accepted is never lost.
            outcomes += self.replies.drain()
            if not outcomes and closed:
                raise ClosedError(f"the router was closed before a reply on {self._topic!r}")
            if not outcomes:
                raise WaitTimeoutError(f"no reply on {self._topic!r} within {self._timeout} s")
        answered, value = outcomes[-1]
        if answered:
            self.answer = value
            return True
        self._may_answer -= len(outcomes)
        if not self._may_answer:
            raise RequestError(f"every handler of {self._topic!r} failed") from value
        return False


def _is_async(handler: object) -> bool:
    while isinstance(handler, partial | MethodType):
        handler = handler.func if isinstance(handler, partial) else handler.__func__
    if isinstance(handler, FunctionType):
        return bool(handler.__code__.co_flags & _CO_COROUTINE)
    import inspect

    return inspect.iscoroutinefunction(handler) or inspect.iscoroutinefunction(type(handler).__call__)


def _c_addresses(function: Any, context: Any) -> tuple[int, int]:
    with needs_extra("cffi", "A handler written in C"):
        from cffi import FFI

    ffi = FFI()
    kind: Any = ffi.typeof(function)
    if not (
        kind.kind == "function"
        and not kind.ellipsis
        and kind.result == ffi.typeof("int")
        and [argument.kind for argument in kind.args] == ["pointer", "pointer"]
    ):
        raise InputError(f"a C handler must be an int(*)(const syn_message *, void *), not {kind.cname}")
    if not function:
        raise InputError("a C handler cannot be NULL")
    if context is None:
        context = ffi.NULL
    if not isinstance(context, ffi.CData) or ffi.typeof(context).kind not in ("pointer", "array"):
        raise TypeError(f"context must be a cffi pointer, not {type(context).__name__}")
    return int(ffi.cast("uintptr_t", function)), int(ffi.cast("uintptr_t", context))
