"""Waking one sleeping thread."""

import threading

_LONGEST = threading.TIMEOUT_MAX  # 49 days on Windows


class Bell:
    """Like an Event that `wait` clears, at a tenth of the cost. Any thread may ring it, and one waits."""

    __slots__ = ("_silent",)

    def __init__(self) -> None:
        self._silent = threading.Lock()
        self._silent.acquire()

    def ring(self, _why: object = None) -> None:
        if self._silent.locked():
            try:  # noqa: SIM105 (`suppress` would cost more than all the rest)
                self._silent.release()
            except RuntimeError:  # Another thread has just rung it.
                pass

    def wait(self, seconds: float) -> bool:
        """Whether it was rung, since the last wait or within `seconds`."""
        return self._silent.acquire(True, 0 if not seconds > 0 else seconds if seconds < _LONGEST else -1)
