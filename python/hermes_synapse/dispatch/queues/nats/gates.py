"""Each type's gate, with the tasks that count against its in-flight limit, as one key of the control bucket."""

import json
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from hermes_synapse.dispatch.queues.contract import Gate
from hermes_synapse.dispatch.queues.nats.clock import Clock
from hermes_synapse.dispatch.queues.nats.store import Entry, Pointer, Store
from hermes_synapse.dispatch.queues.nats.stream import Message, Stream, token
from hermes_synapse.errors import StorageError

_AUDIT_EVERY = 1.0


@dataclass
class _Post:
    type: str
    gate: Gate = field(default_factory=Gate)
    slots: dict[str, tuple[int, float]] = field(default_factory=dict)
    """For each task's key, the revision that its claim set out to replace, and when."""
    audited: float = 0.0
    revision: int = 0

    def dump(self) -> bytes:
        return json.dumps([self.type, self.slots, self.audited]).encode() + b"\n" + self.gate.dump()

    @classmethod
    def load(cls, message: Message) -> "_Post":
        try:
            head, gate = message.data.split(b"\n")
            type, slots, audited = json.loads(head)
            return cls(type, Gate.load(gate), slots, audited, message.sequence)
        except (ValueError, TypeError):
            raise StorageError(f"the stored {message.key} is damaged") from None


class Admission(NamedTuple):
    allowed: int
    gate: Gate
    """As it was left."""


class Gates:
    def __init__(self, control: Stream, store: Store, clock: Clock) -> None:
        self._control, self._store, self._clock = control, store, clock
        self._seen: dict[str, Gate] = {}

    def peek(self, type: str, wanted: int) -> tuple[int, float]:
        """The allowance, if the gate was last seen to hold anything back. It saves pulling tickets in vain."""
        seen = self._seen.get(type)
        if seen and not (seen.paused or seen.rate or seen.in_flight or seen.resume_at > self._clock.now()):
            return wanted, 0.0
        post = self._read(type)
        if len(post.slots) >= post.gate.in_flight > 0 and abs(self._clock.now() - post.audited) > _AUDIT_EVERY:
            post = self._change(type, self._audit)
        return post.gate.allowance(wanted, len(post.slots), self._clock.now())

    def admit(self, type: str, entries: Sequence[Entry]) -> Admission:
        """Pay for starting as many of these tasks as the gate allows, from the first on."""
        allowed = 0

        def change(post: _Post, now: float) -> bool:
            nonlocal allowed
            allowed, _ = post.gate.allowance(len(entries), len(post.slots), now)
            if post.gate.in_flight:
                post.slots.update((entry.key, (entry.revision, now)) for entry in entries[:allowed])
            return post.gate.spend(allowed, now) or bool(post.gate.in_flight and allowed)

        gate = self._change(type, change).gate if entries else Gate()
        return Admission(allowed, gate)

    def refund(self, type: str, admission: Admission, unused: int) -> None:
        """Give back what was paid for tasks that did not start, unless another has since paid for the time after."""

        def change(post: _Post, _now: float) -> bool:
            if post.gate != admission.gate:
                return False
            post.gate.next_start -= unused / post.gate.rate
            return True

        if unused and admission.gate.rate:
            with suppress(StorageError):  # The tasks that did start must still reach their worker.
                self._change(type, change)

    def limits_flight(self, type: str) -> bool:
        return type in self._seen and self._seen[type].in_flight > 0

    def vacate(self, type: str, stopped: Sequence[Entry]) -> None:
        """Free the slots of tasks that no longer run, unless they have been claimed again."""

        def change(post: _Post, _now: float) -> bool:
            keys = [e.key for e in stopped if e.key in post.slots and post.slots[e.key][0] < e.revision]
            for key in keys:
                del post.slots[key]
            return bool(keys)

        self._change(type, change)

    def change(self, type: str, change: Callable[[Gate, float], None], running: Callable[[], Iterable[Entry]]) -> None:
        def apply(post: _Post, now: float) -> bool:
            counted = post.gate.in_flight
            change(post.gate, now)
            if not post.gate.in_flight:
                post.slots = {}
            elif not counted:
                post.slots = {entry.key: (0, now) for entry in running()}
            return True

        self._change(type, apply)

    def all(self) -> dict[str, Gate]:
        posts = map(_Post.load, filter(None, self._control.read(self._control.keys("gate.*"))))
        return {post.type: post.gate for post in posts}

    def _audit(self, post: _Post, now: float) -> bool:
        """Free the slots that no one gave back."""
        for entry in self._store.follow([Pointer(key, *slot) for key, slot in post.slots.items()]):
            if entry and not (entry.state and (record := entry.record()).status == "running" and record.alarm > now):
                del post.slots[entry.key]
        post.audited = now
        return True

    def _read(self, type: str) -> _Post:
        message = self._control.read([f"gate.{token(type)}"])[0]
        post = _Post.load(message) if message else _Post(type)
        self._seen[type] = post.gate
        return post

    def _change(self, type: str, change: Callable[[_Post, float], bool]) -> _Post:
        while True:
            post = self._read(type)
            if not change(post, self._clock.now()):
                return post
            if isinstance(self._control.swap([(f"gate.{token(type)}", post.dump(), post.revision)])[0], int):
                return post
