"""What a worker raises to steer its task, and what a caller gets in place of a result."""

import math

from hermes_synapse.errors import InputError, SynapseError


class RetryAfter(SynapseError):
    """Raise in a worker to pause the task's type, for all workers, for `seconds`. The attempt is not counted."""

    def __init__(self, seconds: float) -> None:
        self.seconds = float(seconds)  # A Retry-After header is text.
        if not math.isfinite(self.seconds):
            raise InputError(f"RetryAfter needs a finite number of seconds, not {seconds}")
        super().__init__(self.seconds)


class PermanentError(SynapseError):
    """Raise in a worker to fail the task at once, without retries."""


class TaskFailed(SynapseError):
    """The task is a dead letter. The message ends with the last attempt's error, redacted."""


class TaskCancelled(TaskFailed):
    """The task was cancelled."""


class ResultTimeout(SynapseError, TimeoutError):
    """The wait ended before the task did. The task goes on; the message says what it is waiting for."""


class UnknownTask(InputError, LookupError):
    """The queue has no task of this id, or has erased its content."""


class QueueFull(SynapseError):
    """The queue holds as many unfinished tasks as its capacity allows."""
