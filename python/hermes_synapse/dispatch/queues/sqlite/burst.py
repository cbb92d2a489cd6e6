"""Letting quick tasks gather while this process submits them one after another.

A worker that kept pace would spend a claim and a commit on each, and hold up the submitter with both. This only saves
work, so threads may race here: at worst a task waits out one pause.
"""

import time

_PAUSE = 0.002
_LEAST_ADDS = 4
_LEAST_BUNDLE = 8


class Burst:
    def __init__(self) -> None:
        self._lane = ("", "")
        self._adds = 0
        self._added_at = self._resumes_at = 0.0
        self._paused = False

    def adding(self, type: str, target: str) -> bool:
        """Note a new task. True if its workers are pausing, and will come for it unbidden."""
        now = time.perf_counter()
        if self._lane != (type, target) or now - self._added_at > _PAUSE:
            self._lane, self._adds, self._resumes_at = (type, target), 0, 0.0
        self._adds += 1
        self._added_at = now
        return now < self._resumes_at

    def pausing(self) -> bool:
        return time.perf_counter() < self._resumes_at

    def pause(self, type: str, target: str, limit: int) -> float:
        """The seconds for which a worker that would claim `limit` tasks should hold off. Never twice in a row."""
        if self._lane != (type, target):
            return 0.0
        if limit < _LEAST_BUNDLE:
            self._resumes_at = 0.0  # This claim's answer replaces the time at which the workers were to come back.
            return 0.0
        now = time.perf_counter()
        if now >= self._resumes_at:
            worthwhile = self._adds >= _LEAST_ADDS and now - self._added_at < _PAUSE
            self._paused = worthwhile and not self._paused
            self._resumes_at = now + _PAUSE * self._paused
        return max(self._resumes_at - now, 0.0)

    def end(self) -> str | None:
        """Someone asks for a result. Returns the type whose workers are pausing, if any are."""
        pausing = self.pausing()
        self._adds, self._resumes_at = 0, 0.0
        return self._lane[0] if pausing else None
