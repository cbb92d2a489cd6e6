"""What is kept of each session that is under way."""

import threading
from typing import Generic, TypeVar

T = TypeVar("T")


class Recent(Generic[T]):
    """A value for each of the latest sessions. The host does not announce the end of every one."""

    def __init__(self, most: int) -> None:
        self._most, self._lock = most, threading.Lock()
        self._values: dict[str, T] = {}

    def get(self, session: str) -> T | None:
        return self._values.get(session)

    def put(self, session: str, value: T) -> None:
        with self._lock:
            self._values.pop(session, None)
            self._values[session] = value
            if len(self._values) > self._most:
                del self._values[next(iter(self._values))]
