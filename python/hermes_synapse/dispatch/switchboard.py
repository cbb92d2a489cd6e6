"""Passes a queue's signals to the threads that sleep on them."""

import threading
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager

from hermes_synapse._core.record import Offer, Record

Claimer = Callable[[Offer], list[Record]]
Waker = Callable[[str], object]
"""Is given the id of a task that may be over."""


class Switchboard:
    def __init__(self) -> None:
        self.stirrers: dict[str, Callable[[bool], None]] = {}
        """What wakes the workers of each type."""
        self.takers: dict[str, Callable[[Claimer], bool]] = {}
        """What gives a new task straight to a free worker of each type."""
        self._lock = threading.Lock()
        self._wakers: dict[str, tuple[Waker, ...]] = {}
        self._streams: tuple[Callable[[], object], ...] = ()

    def work(self, type: str | None, addressed: bool = False) -> None:
        if type is None:
            for stir in list(self.stirrers.values()):
                stir(addressed)
        elif type in self.stirrers:
            self.stirrers[type](addressed)

    def hand_over(self, type: str, claim: Claimer) -> bool:
        return type in self.takers and self.takers[type](claim)

    def finished(self, ids: Collection[str] | None) -> None:
        for wake_stream in self._streams:
            wake_stream()
        if self._wakers:
            for id in self.awaited() if ids is None else self._wakers.keys() & ids:
                for wake in self._wakers.get(id, ()):
                    wake(id)

    def awaited(self) -> list[str]:
        with self._lock:
            return list(self._wakers)

    def listening(self) -> bool:
        return bool(self.stirrers or self._wakers or self._streams)

    def watch(self, id: str, wake: Waker) -> None:
        with self._lock:
            self._wakers[id] = (*self._wakers.get(id, ()), wake)

    def unwatch(self, id: str, wake: Waker) -> None:
        with self._lock:
            wakers = self._wakers.get(id, ())
            if wakers == (wake,):
                del self._wakers[id]
            elif wakers:
                self._wakers[id] = tuple(other for other in wakers if other != wake)

    @contextmanager
    def streaming(self, wake: Callable[[], object]) -> Iterator[None]:
        """Call `wake` whenever any task ends."""
        with self._lock:
            self._streams += (wake,)
        try:
            yield
        finally:
            with self._lock:
                self._streams = tuple(other for other in self._streams if other != wake)
