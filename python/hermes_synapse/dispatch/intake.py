"""Submitting: checks a task, briefs it once, and adds it to the queue."""

import hashlib
import json
import time
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

from hermes_synapse._core.jsontext import decode
from hermes_synapse._core.record import Record
from hermes_synapse._core.submission import Express, mint
from hermes_synapse.dispatch.bell import Bell
from hermes_synapse.dispatch.checks import check_name, check_text
from hermes_synapse.dispatch.errors import QueueFull
from hermes_synapse.dispatch.handle import Handle
from hermes_synapse.dispatch.node import Node, chunks
from hermes_synapse.dispatch.options import TaskOptions, make_template
from hermes_synapse.dispatch.task import Task
from hermes_synapse.errors import InputError

_MAX_TEMPLATES = 4096

_canonical = json.JSONEncoder(sort_keys=True, check_circular=False).encode


class Intake(Express):
    def __init__(self, node: Node, briefer: Callable[[Task], str] | None, capacity: int, block: bool) -> None:
        super().__init__(Handle, node, capacity)
        self._node, self._queue, self._limit = node, node.queue, node.queue.max_bytes
        self._briefer, self._capacity, self._block = briefer, capacity, block
        self._express = briefer is None
        self.new_types: dict[str, float] = {}
        """When each type was first submitted, until someone has checked that its tasks can start."""

    def close(self) -> None:
        self._express = False

    def _submit(self, type: str, payload: object, goal: str, id: str | None, options: TaskOptions) -> Handle:
        return Handle(self._add([self._record(self._template(type, options), payload, goal, id)])[0], self._node)

    def submit_many(
        self,
        type: str,
        payloads: Iterable[object],
        goal: str | Sequence[str],
        ids: Sequence[str] | None,
        options: TaskOptions,
    ) -> list[Handle]:
        if isinstance(payloads, str | bytes | dict):
            raise InputError("payloads must be a list of payloads; for one task, use submit")
        template, payloads = self._template(type, options), list(payloads)
        # All are checked before any is added, so that a bad one leaves nothing half done.
        if ids is None and isinstance(goal, str):
            limit, now = self._limit, self._queue.now()
            goal = check_text(goal, "goal", limit)
            return self._add_all([mint(template, payload, goal, limit, now) for payload in payloads])
        goals = [goal] * len(payloads) if isinstance(goal, str) else list(goal)
        names: Sequence[str | None] = [None] * len(payloads) if ids is None else list(ids)
        if not len(payloads) == len(goals) == len(names):
            raise InputError(f"there must be one id and one goal for each of the {len(payloads):,} payloads")
        records = [self._record(template, *each) for each in zip(payloads, goals, names, strict=True)]
        unique: dict[str, Record] = {}
        for record in records:
            _check_same(record, unique.setdefault(record.id, record))
        handles = {handle.id: handle for handle in self._add_all(list(unique.values()))}
        return [handles[record.id] for record in records]

    def follow_up(
        self, parent: Record, name: str, type: str, payload: object, goal: str, options: TaskOptions
    ) -> Handle:
        inherited: TaskOptions = {"peer": parent.peer or None, "batch": parent.batch or None}
        record = self._record(self._template(type, inherited | options), payload, goal, None)
        record.id, record.parent = content_hash([parent.id, name]), parent.id
        return Handle(self._node.patiently(lambda: self._add([record]))[0], self._node)

    def _template(self, type: str, options: TaskOptions) -> Record:
        """A record with the checked type and options. Callers tend to repeat them, so the last is kept."""
        known = self._templates.get(type) if isinstance(type, str) else None
        if known is not None and known[0] == options:
            return known[1]
        template = make_template(type, options)
        if template.context:
            template.context = self._context(template.context, "context")
        if len(self._templates) >= _MAX_TEMPLATES:
            self._templates.clear()
        if known is None:
            self.new_types.setdefault(template.type, time.monotonic())
        self._templates[template.type] = (options, template)
        return template

    def _context(self, text: object, what: str) -> str:
        return self._node.journal.door.redact(check_text(text, what, self._limit))

    def _record(self, template: Record, payload: object, goal: str, id: str | None) -> Record:
        if goal != "":
            goal = check_text(goal, "goal", self._limit)
        record = mint(template, payload, goal, self._limit, self._queue.now())
        if id is not None:
            record.id = check_name(id, "a task's id")
            record.digest = digest_of(record.type, goal, decode(record.payload), record.peer)
        return record

    def _add_all(self, records: list[Record]) -> list[Handle]:
        handles: list[Handle] = []
        # Briefing takes time, in which the workers can already start.
        for chunk in chunks(records, 64) if self._briefer else chunks(records):
            part = [Handle(record, self._node) for record in self._add(chunk)]
            if self._queue.shared:
                for handle, following in pairwise(part):
                    handle._next = following
            handles += part
        return handles

    def _add(self, records: list[Record]) -> list[Record]:
        self._node.check_open()
        # A worker that waited for room for its follow-up would be waiting for itself.
        capacity = None if records[0].parent else self._capacity
        if self._briefer is not None:
            self._brief(records, self._briefer)
        stored = self._queue.add(records, capacity)
        while len(stored) < len(records):
            if not self._block:
                raise QueueFull(f"the queue is at its capacity of {capacity:,} unfinished tasks")
            stored += self._add_when_room(records[len(stored) :], capacity)
        if stored != records:
            for record, found in zip(records, stored, strict=True):
                _check_same(record, found)
        return stored

    def _add_when_room(self, records: list[Record], capacity: int | None) -> list[Record]:
        room = Bell()
        with self._node.board.streaming(room.ring):
            self._node.check_open()
            stored = self._queue.add(records, capacity)
            if not stored:
                room.wait(0.25)
        return stored

    def _brief(self, records: list[Record], briefer: Callable[[Task], str]) -> None:
        if any(record.digest or record.parent for record in records):  # A task that the queue knows has had its brief.
            found = self._queue.get([record.id for record in records])
            records = [record for record, known in zip(records, found, strict=True) if known is None]
        for record in records:
            brief = self._context(briefer(Task(record, self._node)), "the briefer's answer")
            record.context = "\n\n".join(filter(None, (record.context, brief)))


def content_hash(content: object) -> str:
    return hashlib.sha256(_canonical(content).encode()).hexdigest()[:32]


def digest_of(type: str, goal: str, payload: object, peer: str) -> str:
    """What an id stands for. It outlives the content."""
    return content_hash([type, goal, payload, peer])


def _check_same(record: Record, known: Record) -> None:
    if record.digest != known.digest:
        raise InputError(f"the id {record.id!r} already belongs to a task with another type, goal, payload or peer")
