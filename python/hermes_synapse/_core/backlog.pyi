import threading
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Sequence

from hermes_synapse._core.record import Offer, Record

class Backlog:
    """Records by id, and the waiting ones in line. The public methods are those of the queue contract.

    Its subclass may use the underscored members while it holds `_lock`, and supplies the four hooks at the end.
    """

    _lock: threading.Lock
    _records: dict[str, Record]
    _running: defaultdict[str, set[Record]]
    """By type."""
    _ended: deque[Record]
    """In the order of their ending. A requeued record keeps its entry, and gets another."""
    _expiries: list[tuple[float, str]]
    """A heap, with an entry for each time that a task with an expiry got in line."""
    _unfinished: int

    def __init__(self, signals: object) -> None: ...
    def now(self) -> float: ...
    def add(self, records: Sequence[Record], capacity: int | None) -> list[Record]: ...
    def update(self, ids: Sequence[str], change: Callable[[Record, float], bool]) -> list[Record | None]: ...
    def addressed(self, type: str) -> Collection[str]: ...
    def _has_lane(self, type: str, target: str) -> bool: ...
    def _start(self, type: str, target: str, limit: int, offer: Offer, now: float) -> tuple[list[Record], float]:
        """The tasks that started from a lane that exists, and the seconds until its next falls due."""

    def _compact(self) -> None:
        """Drop the entries of tasks that no longer wait, once they outnumber the rest."""

    def _join_batch(self, record: Record) -> None:
        """Hook: a task with a batch was added."""

    def _log(self, record: Record) -> None:
        """Hook: a task with a batch is over."""

    def _revive(self, record: Record) -> None:
        """Hook: a task was requeued."""

    def _trim(self) -> None:
        """Hook: an update is done, so `_ended` may have grown."""
