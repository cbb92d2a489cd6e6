"""The bucket of tasks: what a key holds, how it is read and written, and what a pointer to it is worth."""

import os
import threading
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from hermes_synapse.dispatch.queues.contract import Record
from hermes_synapse.dispatch.queues.nats.clock import Clock
from hermes_synapse.dispatch.queues.nats.link import Delivery
from hermes_synapse.dispatch.queues.nats.stream import Message, Stream
from hermes_synapse.errors import StorageError

INLINE_BYTES = 4096
"""A larger envelope gets a key of its own, so that heartbeats do not write it again."""
BODY = "body."
_GRACE = 5.0
"""Seconds that a writer has between a pointer and its task, before it is made to start over."""
_REMEMBERED_BYTES = 16 * 1024 * 1024
_ENTRY_OVERHEAD = 400
_BODY_BYTES_AT_ONCE = 16 * 1024 * 1024
_MILESTONE = 32768


@dataclass(slots=True)
class Entry:
    """One revision of a key. It is not changed once it has been written or read."""

    key: str
    revision: int = 0
    envelope: bytes = b""
    state: bytes = b""
    """Empty if there is no such task."""
    ticket: int = 0
    """The sequence of the task's ticket, and 0 once it is over."""
    receipt: str = ""
    """Where that ticket is acknowledged, once it has been delivered."""
    position: int = 0
    """In its batch's log, while it is over."""
    body: int = 0
    """The revision that holds the envelope, if it is too large to be here."""
    shed: int = 0
    """The revision that held the envelope of an erased task. Whoever erased it may have died before deleting that."""

    def record(self) -> Record:
        return Record.load(self.envelope, self.state)

    def dump(self) -> bytes:
        if not self.state:
            return b""
        head = b"%d %d %d %s" % (self.ticket, self.position, self.body or self.shed, self.receipt.encode())
        return b"\n".join((head, b"" if self.body else self.envelope, self.state))

    @classmethod
    def load(cls, key: str, revision: int, data: bytes) -> "Entry":
        if not data:
            return cls(key, revision)
        try:
            head, envelope, state = data.split(b"\n")
            ticket, position, body, receipt = head.split(b" ")
            bodies = (0, int(body)) if envelope else (int(body), 0)
            return cls(key, revision, envelope, state, int(ticket), receipt.decode(), int(position), *bodies)
        except ValueError:
            raise StorageError(f"the stored task {key} is damaged") from None


class Pointer(NamedTuple):
    key: str
    base: int
    """The revision that its writer was about to replace."""
    time: float

    @staticmethod
    def to(entry: Entry) -> str:
        return f"{entry.key}.{entry.revision}"

    @classmethod
    def load(cls, text: str, time: float) -> "Pointer":
        key, base, *_ = *text.split("."), ""
        if not (key.isalnum() and base.isdecimal()):
            raise StorageError("a pointer to a stored task is damaged")
        return cls(key, int(base), time)


class Store:
    def __init__(self, bucket: Stream, clock: Clock) -> None:
        self.bucket, self._clock = bucket, clock
        self._turns, self._being_written = threading.Condition(), set[str]()
        self._lock = threading.Lock()
        self._written: OrderedDict[str, Entry] = OrderedDict()
        self._written_bytes = 0
        self.passed_milestone = False
        """Set by the write of every so many revisions, for a chore that one of all the writers should do."""

    def recall(self, key: str) -> Entry | None:
        """What this process last wrote. It saves a read before a write, which fails if the guess is out of date."""
        return self._written.get(key)

    def read(self, keys: Sequence[str]) -> list[Entry]:
        return self._with_bodies(list(map(_entry, keys, self.bucket.read(keys))))

    def write(self, entries: Sequence[Entry]) -> list[Entry]:
        """Store each entry in place of its `revision`. Answers with the entry, or with the one that came in between."""
        if not entries:
            return []
        large = [entry for entry in entries if len(entry.envelope) > INLINE_BYTES and not entry.body]
        bodies = [(f"{BODY}{Pointer.to(entry)}.{os.urandom(8).hex()}", entry.envelope, 0) for entry in large]
        for entry, revision in zip(large, self.bucket.swap(bodies), strict=True):
            assert isinstance(revision, int), "no one else knows this key"
            entry.body = revision

        with self._alone_with({entry.key for entry in entries}):
            answers = self.bucket.swap([(entry.key, entry.dump(), entry.revision) for entry in entries])
        outcome = []
        for entry, found in zip(entries, answers, strict=True):
            if isinstance(found, int):
                entry.revision = found
                self.passed_milestone |= not found % _MILESTONE
                outcome.append(entry)
            else:
                outcome += self._with_bodies([_entry(entry.key, found)])
        self._remember(outcome)
        return outcome

    def follow(self, pointers: Sequence[Pointer], *, forgettable: bool = False) -> list[Entry | None]:
        """The entry behind each pointer, or None while the write that the pointer announced may still come.

        A write that is overdue is shut out by writing the key again as it is. After that the pointer can be dropped,
        whether its writer is dead or only slow. With `forgettable`, a key that is gone is not written again.
        """
        entries = self.read([pointer.key for pointer in pointers])
        overdue, settled = self._clock.now() - _GRACE, list[Entry | None]()
        late: dict[str, Entry] = {}
        for pointer, entry in zip(pointers, entries, strict=True):
            gone = forgettable and not entry.revision and pointer.time < overdue
            settled.append(entry if entry.revision > pointer.base or gone else None)
            if settled[-1] is None and pointer.time < overdue:
                late[entry.key] = entry
        late = {entry.key: entry for entry in self.write(list(late.values()))}
        for index, pointer in enumerate(pointers):
            if pointer.key in late and late[pointer.key].revision > pointer.base:
                settled[index] = late[pointer.key]
        return settled

    def scan(self, since: float) -> Iterator[list[Entry]]:
        """Pages of the tasks written since a time, each task once."""
        seen: set[str] = set()
        end, page = self.bucket.state()["last_seq"], self.bucket.page(1, since)
        while page:
            for entries in self.entries(page):
                fresh = [entry for entry in entries if entry.state and entry.key not in seen]
                seen.update(entry.key for entry in fresh)
                yield fresh
            # A busy bucket always has more. It is enough to have caught up once, which has passed every task.
            if page[-1].sequence >= end or not (following := self.bucket.first_from(page[-1].sequence + 1)):
                return
            end, page = self.bucket.state()["last_seq"], self.bucket.page(following.sequence)

    def entries(self, page: Sequence[Delivery]) -> Iterator[list[Entry]]:
        """The latest entry of each key, in parts: a page of small entries may stand for gigabytes of envelopes."""
        latest = {message.subject.removeprefix(self.bucket.prefix): message for message in page}
        bodies = {message.sequence: message.data for key, message in latest.items() if key.startswith(BODY)}
        part, elsewhere = [], 0
        for entry in (Entry.load(key, m.sequence, m.data) for key, m in latest.items() if not key.startswith(BODY)):
            entry.envelope = bodies.get(entry.body, entry.envelope)
            part.append(entry)
            elsewhere += bool(entry.body and not entry.envelope)
            if elsewhere * self.bucket.link.max_payload >= _BODY_BYTES_AT_ONCE:
                yield self._with_bodies(part)
                part, elsewhere = [], 0
        yield self._with_bodies(part)

    @contextmanager
    def _alone_with(self, keys: set[str]) -> Iterator[None]:
        """A heartbeat and a result often come together, and such a race is hard on a cluster: see `Stream.swap`."""
        with self._turns:
            self._turns.wait_for(lambda: self._being_written.isdisjoint(keys))
            self._being_written |= keys
        try:
            yield
        finally:
            with self._turns:
                self._being_written -= keys
                self._turns.notify_all()

    def _with_bodies(self, entries: list[Entry]) -> list[Entry]:
        large = [index for index, entry in enumerate(entries) if entry.body and not entry.envelope]
        for index, body in zip(large, self.bucket.read_at([entries[index].body for index in large]), strict=True):
            entry = entries[index]
            if body:
                entry.envelope = body.data
            elif (latest := self.bucket.read([entry.key])[0]) and latest.sequence == entry.revision:
                raise StorageError(f"the stored task {entry.key} has lost its payload")
            else:  # It was erased between the two reads.
                entries[index] = self.read([entry.key])[0]
        return entries

    def _remember(self, entries: list[Entry]) -> None:
        with self._lock:
            for entry in entries:
                if old := self._written.pop(entry.key, None):
                    self._written_bytes -= _size(old)
                self._written[entry.key] = entry
                self._written_bytes += _size(entry)
            while self._written_bytes > _REMEMBERED_BYTES:
                self._written_bytes -= _size(self._written.popitem(last=False)[1])


def _entry(key: str, message: Message | None) -> Entry:
    return Entry.load(key, message.sequence, message.data) if message else Entry(key)


def _size(entry: Entry) -> int:
    return len(entry.envelope) + len(entry.state) + _ENTRY_OVERHEAD
