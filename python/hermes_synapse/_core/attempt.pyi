from collections import deque
from collections.abc import Callable, Iterable
from typing import Generic, TypeVar, final

from hermes_synapse._core.record import Record

class Attempt:
    """A claim on a task, and its outcome: a result, an error, or neither, which gives the task back."""

    _record: Record
    _result: bytes | None
    _error: str
    _permanent: bool
    _pause: float
    """The seconds of a `RetryAfter`."""
    _last: bool
    """Whether the error left no retry."""
    _cancelled: bool
    _began: float
    """On the monotonic clock."""
    _seconds: float

    token: int
    """The fencing token, which grows with every claim. Another system can use it to refuse a stale worker."""

    def __init__(self, record: Record, node: object) -> None: ...
    @property
    def id(self) -> str: ...
    @property
    def agent(self) -> str: ...
    @property
    def attempt(self) -> int:
        """1 for the first attempt, and 0 in a briefer."""

    def _succeed(self, result: bytes) -> None:
        """Note the result, unless the attempt has been cancelled."""

_A = TypeVar("_A", bound=Attempt)

class Bundle(Generic[_A]):
    """The attempts of one claim. Its subclass supplies the three hooks at the end.

    One thread works while another may `_cut`. Those methods run no Python code part-way, so the GIL makes them atomic.
    """

    held: dict[str, _A]
    """By id, until they are recorded."""
    _current: _A | None
    _ended: deque[_A]

    def __init__(self, kind: type[_A], records: list[Record], node: object) -> None: ...
    def _next(self) -> _A | None:
        """Make the next attempt the current one."""

    def _work(self, function: Callable[[_A], object], limit: int) -> None:
        """Call `function` for each attempt, until one ends without a result of at most `limit` bytes."""

    def _cut(self) -> None:
        """End the attempts that have not started."""

    def _outcomes(self) -> Outcomes[_A]:
        """Take the attempts that have ended. Only one thread at a time may."""

    def _let_go(self, outcomes: Outcomes[_A]) -> None: ...
    def _time(self, task: _A) -> None:
        """Hook: an attempt with a timeout begins."""

    def _resolve(self, task: _A, value: object) -> bytes:
        """Hook: the function returned a value that is not fit to be a result."""

    def _fail(self, task: _A, error: BaseException) -> None:
        """Hook: the function raised."""

@final
class Outcomes(Generic[_A]):
    """Attempts that have ended, as one update of a queue."""

    def __init__(self, attempts: Iterable[_A]) -> None: ...
    @property
    def ids(self) -> list[str]: ...
    @property
    def pause(self) -> float:
        """The longest that any of them asked for."""

    def apply(self, record: Record, now: float) -> bool:
        """The change to pass to `Queue.update`."""

    def recorded(self, changed: list[Record | None]) -> list[_A]:
        """Given the update's answer: the attempts whose result or error was stored."""
