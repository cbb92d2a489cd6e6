"""The broker's time, kept without a round trip."""

import time
from contextlib import suppress

from hermes_synapse.dispatch.queues.nats.stream import Stream
from hermes_synapse.errors import StorageError

_KEY = "clock"
_TRUSTED_FOR = 30.0
_JUMP = 0.5


class Clock:
    def __init__(self, control: Stream) -> None:
        self._control = control
        self._offset = self._wall_offset = time.time() - time.monotonic()
        self._set_at = -_TRUSTED_FOR + time.monotonic()
        with suppress(StorageError):  # A broker that is too full for this can still be read.
            self.adjust()

    def now(self) -> float:
        return time.monotonic() + self._offset

    def adjust(self) -> None:
        """Compare with the broker, if that is due or this machine may have slept."""
        before = time.monotonic()
        wall_offset = time.time() - before
        if before - self._set_at < _TRUSTED_FOR and abs(wall_offset - self._wall_offset) < _JUMP:
            return
        self._control.write([(_KEY, b"")])
        if message := self._control.read([_KEY])[0]:
            # It was stamped at some time between our two readings. The least correction that fits keeps time steady.
            after = time.monotonic()
            self._offset = min(max(self._offset, message.time - after), message.time - before)
            self._set_at, self._wall_offset = after, wall_offset
