"""What each Dispatcher has announced, as a key of the control bucket: when it lapses, and the compressed roster."""

import zlib

from hermes_synapse.dispatch.queues.nats.clock import Clock
from hermes_synapse.dispatch.queues.nats.stream import Stream
from hermes_synapse.errors import StorageError

_PREFIX = "node."


class Rosters:
    def __init__(self, control: Stream, clock: Clock) -> None:
        self._control, self._clock = control, clock

    def announce(self, node: str, roster: bytes | None, ttl: float) -> None:
        if roster is None:
            self._control.call("STREAM.PURGE", {"filter": self._control.prefix + _PREFIX + node})
        else:
            value = b"%f\n%s" % (self._clock.now() + ttl, zlib.compress(roster, 1))
            self._control.write([(_PREFIX + node, value)])

    def live(self) -> dict[str, bytes]:
        rosters, lapsed = {}, []
        for message in filter(None, self._control.read(self._control.keys(f"{_PREFIX}*"))):
            until, _, roster = message.data.partition(b"\n")
            try:
                if float(until) > self._clock.now():
                    rosters[message.key.removeprefix(_PREFIX)] = zlib.decompress(roster)
                else:
                    lapsed.append(message.sequence)
            except (ValueError, zlib.error):
                raise StorageError(f"the stored {message.key} is damaged") from None
        self._control.delete(lapsed)
        return rosters
