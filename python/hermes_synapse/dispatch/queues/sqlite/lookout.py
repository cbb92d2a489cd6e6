"""The thread that notices what other processes commit.

SQLite cannot call us, but asking whether anything changed only reads a word of shared memory. The lookout asks often
while others are busy, and ever less often while they are not.
"""

import threading
import time
from contextlib import suppress

from hermes_synapse.dispatch.queues.contract import Signals
from hermes_synapse.dispatch.queues.sqlite.file import File
from hermes_synapse.dispatch.queues.sqlite.schema import ENDED
from hermes_synapse.errors import StorageError

_SHORTEST_NAP, _LONGEST_NAP = 0.001, 0.04
_GROWTH = 1.1
_FEW_AWAITED = 16

_ENDED_SINCE = (
    f"SELECT id, rank FROM tasks WHERE stage = {ENDED} AND lane = '' AND rank >= ? ORDER BY rank DESC LIMIT ?"
)


class Lookout:
    def __init__(self, file: File, signals: Signals) -> None:
        self._file, self._signals = file, signals
        self._version = file.foreign_version()
        self._ended_since = time.time()
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._watch, name="synapse-lookout", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._stop.set()
        self._thread.join()

    def _watch(self) -> None:
        nap = _LONGEST_NAP
        while not self._stop.wait(nap):
            nap = min(nap * _GROWTH, _LONGEST_NAP)
            with suppress(StorageError):  # Whoever uses the queue next is told.
                if self._signals.listening() and (version := self._file.foreign_version()) != self._version:
                    self._version, nap = version, _SHORTEST_NAP
                    self._signals.work(None, True)
                    self._signals.finished(self._ended())

    def _ended(self) -> list[str] | None:
        """Among others, the awaited tasks that have ended; or None if it is cheaper to read all that are awaited."""
        awaited = list(self._signals.awaited())
        if len(awaited) <= _FEW_AWAITED:
            query = f"SELECT id FROM tasks WHERE id IN ({','.join('?' * len(awaited))}) AND +stage >= {ENDED}"
            return [id for (id,) in self._file.execute(query, awaited)] if awaited else []
        found = self._file.execute(_ENDED_SINCE, (self._ended_since, len(awaited)))
        if found:
            self._ended_since = found[0][1]
        return [id for id, _ in found] if len(found) < len(awaited) else None
