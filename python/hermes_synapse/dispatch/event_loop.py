"""The event loop on which async workers run."""

import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import asyncio


class EventLoop:
    """Has a thread of its own, so that a caller may block on a result. It starts with the first coroutine."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._loop: asyncio.AbstractEventLoop | None = None
        self._jobs: set[asyncio.Future[object]] = set()  # The loop itself holds them only weakly.

    def schedule(self, work: Awaitable[object]) -> tuple["Future[object]", Callable[[], None]]:
        """The outcome of `work`, which is set only once it has really ended, and a function that cancels it."""
        import asyncio

        outcome: Future[object] = Future()
        loop = self._started()
        job: asyncio.Future[object]

        def end(job: "asyncio.Future[object]") -> None:
            self._jobs.discard(job)
            try:
                outcome.set_result(job.result())
            except BaseException as error:
                outcome.set_exception(error)

        def begin() -> None:
            nonlocal job
            job = asyncio.ensure_future(work)
            self._jobs.add(job)
            job.add_done_callback(end)

        def cancel() -> None:
            with suppress(RuntimeError):  # The loop has been closed.
                loop.call_soon_threadsafe(lambda: job.cancel())

        loop.call_soon_threadsafe(begin)
        return outcome, cancel

    def close(self) -> None:
        with self._lock:
            loop, self._loop = self._loop, None
        if loop is not None:
            with suppress(RuntimeError):  # It had not started to run, and has closed already.
                loop.call_soon_threadsafe(loop.stop)

    def _started(self) -> "asyncio.AbstractEventLoop":
        import asyncio

        with self._lock:
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                threading.Thread(target=self._serve, args=[self._loop], name="synapse-async", daemon=True).start()
            return self._loop

    def _serve(self, loop: "asyncio.AbstractEventLoop") -> None:
        import asyncio

        while self._loop is loop:
            with suppress(SystemExit, KeyboardInterrupt):  # A worker's `sys.exit()` fails its task, and no other.
                loop.run_forever()
        if leftovers := asyncio.all_tasks(loop):
            for leftover in leftovers:
                leftover.cancel()
            loop.run_until_complete(asyncio.wait(leftovers, timeout=1))
        loop.close()
