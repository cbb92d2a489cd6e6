"""Stopping in good order: no more tasks start, and those that run are finished and reported."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from hermes_synapse.dispatch import Worker


class Drain(BaseException):
    """Raised in the thread that runs a job, from a signal handler, to start no more tasks but finish those that run."""


class Stopper:
    """Turns a request to stop into `Drain`."""

    def __init__(self) -> None:
        self._asked = False
        self._workers: Sequence[Worker] | None = None

    def ask(self) -> None:
        """Call from a signal handler."""
        self._asked = True
        if self._workers is None:
            raise Drain
        for worker in self._workers:
            worker.close()

    @contextmanager
    def postponed(self, workers: Sequence[Worker]) -> Iterator[None]:
        """`Drain` waits for the end of the block, but `workers` are closed at once. The block must not use them."""
        self._workers = workers
        try:
            yield
        finally:
            self._workers = None
        if self._asked:
            raise Drain


def finish_running(workers: Sequence[Worker], announce: Callable[[], None]) -> None:
    """The answer to `Drain`. `announce` is called once no more tasks can start."""
    for worker in workers:
        worker.close()
    announce()
    for worker in workers:
        worker.join()
