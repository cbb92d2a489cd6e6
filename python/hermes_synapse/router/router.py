"""What the router adds to its compiled delivery path."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from hermes_synapse._core import router as core
from hermes_synapse._core.router import Message, Subscription
from hermes_synapse.errors import InputError, SynapseError
from hermes_synapse.router.handlers import C_DECLARATIONS, c_addresses, is_async
from hermes_synapse.router.mailbox import Mailbox
from hermes_synapse.router.request import Request

if TYPE_CHECKING:
    from typing_extensions import Self

_ASYNC_HANDLER_BACKLOG = 65_536


class Stats(TypedDict):
    published: int
    delivered: int
    dropped: int
    errors: int
    subscriptions: int


class Router(core.Router):
    """Delivers each message to the subscriptions whose pattern matches its topic. Safe from any thread.

    `on_error(error, message, subscription)` is told of each exception in a handler. By default it is logged
    with its traceback, redacted.
    """

    C_DECLARATIONS = C_DECLARATIONS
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
            return self._subscribe(pattern, (handler, context), agent, group, *c_addresses(handler, context))
        if context is not None:
            raise InputError("context is only for a handler that is a cffi function pointer")
        if is_async(handler):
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
        request = Request(topic, timeout)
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
        request = Request(topic, timeout)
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


core.adopt_publish(Router)


def _log_failure(who: str, error: BaseException, message: Message) -> None:
    import logging
    import traceback

    from hermes_synapse.privacy import door

    report = f"{who} raised {type(error).__name__} on {message!r}"
    try:
        report = door().redact(f"{report}\n{''.join(traceback.format_exception(error)).rstrip()}")
    except SynapseError:  # The text often quotes the payload, so it is never logged unfiltered.
        report += "; its text is left out, since the privacy settings cannot be read"
    logging.getLogger("hermes_synapse.router").error("%s", report)
