"""Putting tasks into their lanes, and starting those that are due. What changes rows runs in a transaction."""

import math
import sqlite3
import time
from collections.abc import Sequence
from typing import NamedTuple

from hermes_synapse._core.filing import copy, load
from hermes_synapse.dispatch.queues.contract import Gate, Offer, Record
from hermes_synapse.dispatch.queues.sqlite import rows
from hermes_synapse.dispatch.queues.sqlite.file import Reader
from hermes_synapse.dispatch.queues.sqlite.schema import DELAYED, READY, RUNNING, lane

_OPEN = Gate()

_OUTLOOK = f"""SELECT
    EXISTS (SELECT 1 FROM tasks WHERE stage = {READY} AND lane = ?1),
    (SELECT min(rank) FROM tasks WHERE stage = {DELAYED} AND lane = ?1),
    (SELECT gate FROM gates WHERE type = ?2)"""
_MAKE_ROOM = "UPDATE totals SET number = number + ?1 WHERE type = '' AND what = 'unfinished' AND number + ?1 <= ?2"
_IN_FLIGHT = f"SELECT count(*) FROM tasks WHERE stage = {RUNNING} AND lane = ?"
_PROMOTE = f"UPDATE tasks SET stage = {READY}, rank = priority WHERE stage = {DELAYED} AND lane = ? AND rank <= ?"
_NEXT = f"SELECT n, {rows.RECORD} FROM tasks WHERE stage = {READY} AND lane = ? ORDER BY rank, n LIMIT ?"
_NEXT_LANE = f"""SELECT min(next) FROM (
    SELECT min(lane) AS next FROM tasks WHERE stage = {READY} AND lane > ?1
    UNION ALL SELECT min(lane) FROM tasks WHERE stage = {DELAYED} AND lane > ?1)"""


class Outlook(NamedTuple):
    """A lane at one moment."""

    gate: Gate
    allowed: int
    """How many tasks the gate lets start."""
    backlog: bool
    """Whether any task is due."""
    newly_due: bool
    """Whether one of those is still filed as delayed."""
    wait: float
    """Seconds until time alone lets a task start: 0 if one can start now."""


class Lanes:
    def __init__(self) -> None:
        self.limited: set[str] = set()
        """The types that have been seen with an in-flight limit."""

    def outlook(self, reader: Reader, type: str, target: str, limit: int, now: float) -> Outlook:
        [(ready, next_due, stored)] = reader.execute(_OUTLOOK, (lane(type, target), type))
        gate, running = _OPEN if stored is None else Gate.load(stored), 0
        until_due = math.inf if next_due is None else next_due - now
        if gate.in_flight:
            self.limited.add(type)
            [(running,)] = reader.execute(_IN_FLIGHT, (type,))
        allowed, wait = gate.allowance(limit, running, now)
        backlog = ready or until_due <= 0
        return Outlook(gate, allowed, backlog, until_due <= 0, wait if backlog else max(wait, until_due))

    def add_unseen(
        self, records: Sequence[Record], capacity: int | None, offer: Offer | None, connection: sqlite3.Connection
    ) -> tuple[list[Record], list[Record]]:
        """A quicker `add` that expects no id to be known. It raises IntegrityError if one is."""
        if capacity is None or not connection.execute(_MAKE_ROOM, (len(records), capacity)).rowcount:
            return self.add(records, capacity, offer, connection)
        now = time.time()
        new = [self._start_at_once(connection, records[0], offer, now)] if offer else list(records)
        rows.insert(connection, new, now)
        return list(records), new

    def add(
        self, records: Sequence[Record], capacity: int | None, offer: Offer | None, connection: sqlite3.Connection
    ) -> tuple[list[Record], list[Record]]:
        """The answer to `Queue.add`, and the records that are new. With an `offer`, the only one starts if it may."""
        ids, now = [record.id for record in records], time.time()
        known = {record.id: record for _, record in rows.find(connection, "id", ids)}
        new = [record for record in records if record.id not in known]
        if capacity is not None:
            room = max(capacity - rows.total(connection, "unfinished"), 0)
            if room < len(new):
                ids, new = ids[: records.index(new[room])], new[:room]
        if new:
            if offer is not None:
                new = [self._start_at_once(connection, new[0], offer, now)]
            rows.insert(connection, new, now)
            rows.add_to_totals(connection, {("", "unfinished"): len(new)})
        return list(map(known.get, ids, records)), new

    def _start_at_once(self, connection: sqlite3.Connection, record: Record, offer: Offer, now: float) -> Record:
        """A running copy of the new `record` if its gate is open and no task is ahead of it, or else itself."""
        outlook = self.outlook(connection, record.type, "", 1, now)
        if outlook.backlog or not outlook.allowed or not offer.take(running := copy(record), now):
            return record
        if outlook.gate.spend(1, now):
            store_gate(connection, record.type, outlook.gate)
        return running

    def claim(
        self, type: str, target: str, limit: int, offer: Offer, connection: sqlite3.Connection
    ) -> tuple[list[rows.Row], list[rows.Row], float]:
        """The tasks that started, those that were shown but did not, and the `wait` of the claim."""
        name, now = lane(type, target), time.time()
        outlook = self.outlook(connection, type, target, limit, now)
        if outlook.wait:
            return [], [], outlook.wait
        if outlook.newly_due:
            connection.execute(_PROMOTE, (name, now))
        started: list[rows.Row] = []
        refused: list[rows.Row] = []
        for row in load(connection.execute(_NEXT, (name, outlook.allowed))):
            (started if offer.take(row[1], now) else refused).append(row)
        rows.start(connection, started)
        if refused:
            rows.store(connection, refused, (), now)
        if outlook.gate.spend(len(started), now):
            store_gate(connection, type, outlook.gate)
        return started, refused, 0.0


def targets(reader: Reader, type: str) -> list[str]:
    """The agents that have waiting tasks of their own, each found by one step through the index."""
    found: list[str] = []
    name = prefix = lane(type, "")
    while True:
        [(name,)] = reader.execute(_NEXT_LANE, (name,))
        if name is None or not name.startswith(prefix):
            return found
        found.append(name[len(prefix) :])


def store_gate(connection: sqlite3.Connection, type: str, gate: Gate) -> None:
    connection.execute("REPLACE INTO gates VALUES (?, ?)", (type, gate.dump()))
