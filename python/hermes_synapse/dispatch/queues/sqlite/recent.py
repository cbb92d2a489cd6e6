"""Records that this process has just written, and need not read back. Threads may race here, at the cost of a read."""

from collections.abc import Iterable, Sequence

from hermes_synapse.dispatch.queues.contract import Record

_DONE_BYTES = 4 << 20
_RECORD_BYTES = 500


class Recent:
    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self.done: dict[str, Record] = {}
        """They can change no more, until they are erased."""
        self._done_bytes = 0
        self._started: dict[str, Record] = {}

    def note_started(self, records: list[Record]) -> list[Record]:
        self._started.update({record.id: record for record in records})
        return records

    def take_started(self, ids: Sequence[str]) -> list[Record]:
        """The records as they were claimed, if all are known. Anyone may have changed them since."""
        started = self._started
        found = [record for id in ids if (record := started.pop(id, None))]
        return found if len(found) == len(ids) else []

    def note_changed(self, records: Iterable[Record]) -> None:
        if self._done_bytes > _DONE_BYTES:
            self.done, self._done_bytes = {}, 0
        done = {record.id: record for record in records if record.status == "done"}
        self.done.update(done)
        sizes = [len(r.goal) + len(r.context) + len(r.payload) + len(r.result) for r in done.values()]
        self._done_bytes += sum(sizes) + _RECORD_BYTES * len(sizes)
