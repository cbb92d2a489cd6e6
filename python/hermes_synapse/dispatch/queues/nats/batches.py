"""Two lists of pointers for each batch: the tasks that joined it, and the log of those that ended."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from hermes_synapse.dispatch.queues.contract import MAX_BATCH, Record
from hermes_synapse.dispatch.queues.nats.store import Entry, Pointer, Store
from hermes_synapse.dispatch.queues.nats.stream import Message, Stream, token

_JOINED, _ENDED = "joined", "ended"
_REMEMBERED_BATCHES = 1024
_TRIMMED_AT_ONCE = 256


def _pointers(message: Message) -> list[tuple[int, Pointer]]:
    """A message holds the pointers of one write, so a position is its sequence and a place within it."""
    time, lines = message.time, message.data.decode().split()
    return [(message.sequence * MAX_BATCH + place, Pointer.load(line, time)) for place, line in enumerate(lines)]


class Batches:
    def __init__(self, stream: Stream, store: Store) -> None:
        self._stream, self._store = stream, store
        self._over_up_to: dict[str, int] = {}
        """The position up to which all who joined are known to have ended. A requeued task joins again."""

    def join(self, tasks: Sequence[tuple[Entry, Record]]) -> None:
        self._append(_JOINED, tasks)

    def end(self, tasks: Sequence[tuple[Entry, Record]]) -> None:
        """Give each entry that has a batch its position."""
        for entries, sequence in self._append(_ENDED, tasks):
            for place, entry in enumerate(entries):
                entry.position = sequence * MAX_BATCH + place

    def log(self, batch: str, cursor: int, limit: int) -> list[tuple[int, Record]]:
        found = []
        for position, entry in self._walk(_ENDED, batch, cursor, limit):
            if entry is None:  # Nothing may be shown past a place that could still be filled.
                break
            if entry.position == position:
                found.append((position, entry.record()))
            if len(found) == limit:
                break
        return found

    def pending(self, batch: str) -> bool:
        if len(self._over_up_to) > _REMEMBERED_BATCHES:
            self._over_up_to.clear()
        for position, entry in self._walk(_JOINED, batch, self._over_up_to.get(batch, 0), 32):
            if entry is None or (entry.ticket and entry.record().batch == batch):
                return True
            self._over_up_to[batch] = position
        return False

    def trim(self, before: float) -> bool:
        """Delete the oldest messages, if their tasks are forgotten. Says whether more may be left to delete."""
        for _ in range(_TRIMMED_AT_ONCE):
            message = self._stream.first_from(1)
            if message is None or message.time > before:
                return False
            entries = self._store.read([pointer.key for _, pointer in _pointers(message)])
            if any(entry.state and entry.record().created <= message.time for entry in entries):
                return False
            self._stream.delete([message.sequence])
        return True

    def _append(self, kind: str, tasks: Sequence[tuple[Entry, Record]]) -> Iterator[tuple[list[Entry], int]]:
        groups: defaultdict[str, list[Entry]] = defaultdict(list)
        for entry, record in tasks:
            if record.batch:
                groups[record.batch].append(entry)
        messages = [
            (f"{kind}.{token(batch)}", "\n".join(map(Pointer.to, entries)).encode())
            for batch, entries in groups.items()
        ]
        return zip(groups.values(), self._stream.write(messages), strict=True)

    def _walk(self, kind: str, batch: str, cursor: int, step: int) -> Iterator[tuple[int, Entry | None]]:
        key, sequence = f"{kind}.{token(batch)}", cursor // MAX_BATCH
        while message := self._stream.first_from(sequence, key):
            pointers = [(position, pointer) for position, pointer in _pointers(message) if position > cursor]
            for start in range(0, len(pointers), step):
                positions, some = zip(*pointers[start : start + step], strict=True)
                yield from zip(positions, self._store.follow(some, forgettable=True), strict=True)
            sequence = message.sequence + 1
