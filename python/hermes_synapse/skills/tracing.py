"""Watches a run as it happens. The open trace follows the thread or asyncio task that entered it."""

import functools
import inspect
import logging
import os
import threading
import time
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, TypeVar, cast

from hermes_synapse.errors import InputError, StorageError
from hermes_synapse.skills.intake import MAX_STEPS, check_name, describe_error, plain
from hermes_synapse.skills.model import Run, Step

F = TypeVar("F", bound=Callable[..., Any])

_log = logging.getLogger(__name__)

_open: ContextVar[tuple["Trace", ...]] = ContextVar("open traces", default=())


class _Span:
    """Something with a duration and an outcome, as a `with` block or as a decorator."""

    def __init__(self, inputs: object) -> None:
        self.result: Any = None
        """Set it to have it recorded. A decorator sets it to what the function returns."""
        self._inputs = plain(inputs)  # now, since the work may change them
        self._error: str | None = None
        self._start()

    def fail(self, error: str | BaseException = "failed") -> None:
        """Record a failure without raising."""
        self._error = describe_error(error) if isinstance(error, BaseException) else str(error) or "failed"

    def __call__(self, function: F) -> F:
        """Record each call of `function`, with its arguments as the inputs."""
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise InputError("a generator cannot be traced as a whole: use a `with` block around its caller")
        name_arguments = _argument_namer(function)

        @functools.wraps(function)
        def call(*args: Any, **kwargs: Any) -> Any:
            with self._like_this(name_arguments(args, kwargs)) as span:
                span.result = function(*args, **kwargs)
            return span.result

        @functools.wraps(function)
        async def call_async(*args: Any, **kwargs: Any) -> Any:
            async with self._like_this(name_arguments(args, kwargs)) as span:
                span.result = await function(*args, **kwargs)
            return span.result

        return cast(F, call_async if inspect.iscoroutinefunction(function) else call)

    def _like_this(self, inputs: object) -> Any:
        raise NotImplementedError

    def _start(self) -> None:
        self._started_at, self._clock = time.time(), time.perf_counter()

    def _seconds(self) -> float:
        return time.perf_counter() - self._clock


class Trace(_Span):
    """A run that is under way. It is recorded when its `with` block ends, or by `finish`."""

    def __init__(
        self, record: Callable[[Run], object], task_type: str, goal: str, inputs: object, id: str | None
    ) -> None:
        super().__init__(inputs)
        if not isinstance(goal, str):
            raise InputError(f"a goal must be text, not {type(goal).__name__}")
        self.id = os.urandom(8).hex() if id is None else check_name(id, "a run's id")
        self._record, self._task_type, self._goal = record, check_name(task_type, "a task type"), goal
        self._steps: list[OpenStep] = []
        self._unfinished = threading.Lock()

    def step(self, name: str, *, inputs: object = None) -> "OpenStep":
        """A step of this run, from any thread: a `with` block, or a decorator."""
        return OpenStep(lambda: self, name, inputs)

    def finish(self, success: bool = True) -> str:
        """Record the run, unless that has been done, and return its id."""
        if self._unfinished.acquire(blocking=False):
            steps = [step._as_step() for step in self._steps[:MAX_STEPS]]
            outcome = (success and self._error is None, self._goal, self._inputs, self.result, self._error)
            self._record(Run(self._task_type, steps, *outcome, self._seconds(), self._started_at, self.id))
        return self.id

    def __enter__(self) -> "Trace":
        self._start()
        _open.set((*_open.get(), self))
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._leave(error)
        self._finish_quietly()

    async def __aenter__(self) -> "Trace":
        return self.__enter__()

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        import asyncio

        self._leave(error)
        # The write may wait for another process, and the event loop must not.
        await asyncio.shield(asyncio.get_running_loop().run_in_executor(None, self._finish_quietly))

    def _leave(self, error: BaseException | None) -> None:
        _open.set(tuple(trace for trace in _open.get() if trace is not self))
        if error is not None:
            self.fail(error)

    def _finish_quietly(self) -> None:
        try:
            self.finish()
        except StorageError as error:  # The work is done, and worth more than its trace.
            _log.warning("A run was not recorded: %s", error)

    def _like_this(self, inputs: object) -> "Trace":
        return Trace(self._record, self._task_type, self._goal, inputs, None)


class OpenStep(_Span):
    """A step that is under way. Steps are kept in the order in which they began."""

    def __init__(self, find_trace: Callable[[], Trace | None], name: str, inputs: object) -> None:
        super().__init__(inputs)
        self._find_trace, self._name = find_trace, check_name(name, "a step's name")
        self._ended: Step | None = None

    def __enter__(self) -> "OpenStep":
        self._start()
        if (trace := self._find_trace()) is not None and len(trace._steps) < MAX_STEPS:
            trace._steps.append(self)
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if error is not None:
            self.fail(error)
        self._ended = self._step(self._error, plain(self.result))

    async def __aenter__(self) -> "OpenStep":
        return self.__enter__()

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.__exit__(kind, error, traceback)

    def _as_step(self) -> Step:
        return self._ended or self._step("still running when the run ended", None)

    def _step(self, error: str | None, result: object) -> Step:
        return Step(self._name, self._started_at, self._seconds(), error is None, error, self._inputs, result)

    def _like_this(self, inputs: object) -> "OpenStep":
        return OpenStep(self._find_trace, self._name, inputs)


def current_trace(record: Callable[[Run], object]) -> Trace | None:
    """The innermost open trace of this thread or asyncio task that will be given to `record`."""
    return next((trace for trace in reversed(_open.get()) if trace._record == record), None)


def _argument_namer(function: Callable[..., Any]) -> Callable[[tuple[Any, ...], dict[str, Any]], dict[str, Any]]:
    """Arguments are recorded by name, since the filter knows a password by its name."""
    try:
        signature: inspect.Signature | None = inspect.signature(function)
    except (TypeError, ValueError):  # Some built-in functions have none.
        signature = None

    def name(args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        if signature is None:
            return {"args": args, **kwargs}
        try:
            named = signature.bind(*args, **kwargs).arguments
        except TypeError:  # The call itself is about to raise it.
            return {}
        return {key: value for key, value in named.items() if key not in ("self", "cls")}

    return name
