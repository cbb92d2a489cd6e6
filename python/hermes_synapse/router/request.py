"""A request that waits for its reply."""

import time
from typing import Any

from hermes_synapse._core.router import seconds_to_wait
from hermes_synapse._core.router_errors import ClosedError, RequestError, WaitTimeoutError
from hermes_synapse.router.mailbox import Mailbox


class Request:
    """What `request` and `arequest` share: all but the waiting."""

    answer: Any

    def __init__(self, topic: str, timeout: float | None) -> None:
        self.replies = Mailbox.__new__(Mailbox)
        self._topic = topic
        self._timeout = timeout
        self._deadline = time.monotonic() + seconds_to_wait(timeout)

    def sent(self, deliveries: int) -> None:
        if not deliveries:
            raise RequestError(f"nobody subscribes to {self._topic!r}")
        self._may_answer = deliveries

    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    def settled(self, outcomes: list[Any]) -> bool:
        """True with the answer, False while one may still come, and otherwise an error."""
        if not outcomes:
            closed = self.replies.closed
            self.replies.close()  # From here `reply` returns False, so an answer that it accepted is never lost.
            outcomes += self.replies.drain()
            if not outcomes and closed:
                raise ClosedError(f"the router was closed before a reply on {self._topic!r}")
            if not outcomes:
                raise WaitTimeoutError(f"no reply on {self._topic!r} within {self._timeout} s")
        answered, value = outcomes[-1]
        if answered:
            self.answer = value
            return True
        self._may_answer -= len(outcomes)
        if not self._may_answer:
            raise RequestError(f"every handler of {self._topic!r} failed") from value
        return False
