"""Adds an export to a store, all or nothing. What the store already has stays as it is."""

import math
import sqlite3
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, TypeVar

from hermes_synapse.memory.deriver.deriver import mark_derived
from hermes_synapse.memory.facts import claims, rows
from hermes_synapse.memory.facts.schema import column, within
from hermes_synapse.memory.messages.schema import numbers
from hermes_synapse.memory.parts import Parts
from hermes_synapse.memory.transfer.facts import ImportedFact, MessageKey, read_fact
from hermes_synapse.memory.transfer.lines import Line, Transferred, hexadecimal, read_lines

T = TypeVar("T")
Message = dict[str, Any]

_MESSAGE_ROW = "SELECT row FROM messages JOIN threads USING (thread) WHERE (id, session, agent, chat) = (?, ?, ?, ?)"


def import_text(parts: Parts, text: str, name: str, *, restore_erased: bool) -> Transferred:
    lines = read_lines(text, name)
    messages = _each(lines["message"], partial(_message, seen=Counter()))
    facts = _each(lines["fact"], partial(read_fact, parts))
    erased_messages = _each(lines["erased_message"], _erased_message)
    erased_facts = _each(lines["erased_fact"], _erased_fact)
    consolidations = _each(lines["consolidation"], _consolidation)
    with parts.db.write() as connection:
        importer = _Importer(parts, connection, restore_erased)
        added = importer.add_messages(messages), importer.add_facts(facts)
        # These come last, so that they hold back nothing that the exporting store had beside them.
        tombstones = connection.executemany(
            "INSERT OR IGNORE INTO message_tombstones VALUES (?, ?, ?, ?, ?, ?)", erased_messages
        ).rowcount
        tombstones += connection.executemany(
            """INSERT INTO fact_tombstones VALUES (?, ?, ?, ?) ON CONFLICT (identity, agent, peer)
            DO UPDATE SET time = excluded.time WHERE excluded.time > time""",
            erased_facts,
        ).rowcount
        row = "coalesce((SELECT row FROM facts WHERE id = ?), 0)"
        connection.executemany(f"INSERT OR IGNORE INTO consolidations VALUES (?, ?, {row}, {row}, ?)", consolidations)
    parts.messages.embed_new()
    return Transferred(*added, tombstones, importer.erased)


def _each(lines: Iterable[Line], read: Callable[[Line], T]) -> list[T]:
    found = []
    for line in lines:
        with line.blamed():
            found.append(read(line))
    return found


def _message(line: Line, seen: Counter[str]) -> Message:
    agent, peer, chat = line.place()
    message = {"agent": agent, "peer": peer, "chat": chat or peer, "text": line.text("text")}
    message |= {name: line.name(name) for name in ("session", "role", "speaker")}
    flags = {name: line.flag(name, name == "certain") for name in ("group", "automated", "certain", "derived")}
    if line.get("id", "") == "":  # The same line must get the same id at each import.
        seen[content := repr([message, line.get("time")])] += 1
        line.fields["id"] = hexadecimal(claims.digest(f"{content}{seen[content]}"))
    return {**message, **flags, "id": line.message_id(), "time": line.time("time", time.time())}


def _erased_message(line: Line) -> tuple[object, ...]:
    agent, _, chat = line.place()
    checksum = int(line.number("checksum", most=0xFFFF))
    return agent, chat, line.name("session"), line.message_id(), line.time("time"), checksum


def _erased_fact(line: Line) -> tuple[object, ...]:
    return line.digest("identity"), *line.place()[:2], math.inf if line.get("time") is None else line.time("time")


def _consolidation(line: Line) -> tuple[object, ...]:
    dreamt_at = None if line.get("dreamt_at") is None else line.time("dreamt_at")
    return *line.place()[:2], line.name("seen"), line.name("dreamt"), dreamt_at


def _key(message: Message) -> MessageKey:
    return message["id"], message["session"], message["agent"], message["chat"]


class _Importer:
    """Lives within one write transaction."""

    def __init__(self, parts: Parts, connection: sqlite3.Connection, restore_erased: bool) -> None:
        self._parts, self._connection, self._restore = parts, connection, restore_erased
        self.erased = 0

    def add_messages(self, messages: Sequence[Message]) -> int:
        if self._restore:
            statement = "DELETE FROM message_tombstones WHERE (id, session, agent, chat) = (?, ?, ?, ?)"
            self._connection.executemany(statement, map(_key, messages))
        added = self._parts.messages.add(messages)
        found = [self._message_row(_key(message)) for message in messages] if len(added) < len(messages) else added
        self.erased += sum(row is None for row in found)
        derived = [row for row, message in zip(found, messages, strict=True) if row and message["derived"]]
        mark_derived(self._connection, [row for row in derived if row in added])
        return len(added)

    def add_facts(self, facts: Sequence[ImportedFact]) -> int:
        connection = self._connection
        (last_own,) = column(connection, "SELECT coalesce(max(row), 0) FROM facts")
        added = {}
        for fact in facts:
            if self._fact_row(fact.draft.id or "") is None and not self._stays_erased(fact):
                added[self._insert(fact)] = fact
        for row, fact in added.items():
            connection.execute("UPDATE facts SET successor = ? WHERE row = ?", (self._fact_row(fact.successor), row))
            premises = [(row, premise) for premise in map(self._fact_row, fact.premises) if premise]
            connection.executemany("INSERT OR IGNORE INTO fact_premises VALUES (?, ?)", premises)
        standing = "SELECT count(*) FROM fact_premises JOIN facts ON row = premise WHERE fact = ? AND state = 'current'"
        unfounded = [
            row
            for row, fact in added.items()
            if fact.premises and column(connection, standing, row)[0] < len(set(fact.premises))
        ]
        rows.delete(connection, unfounded)
        for row in added if last_own else ():
            self._parts.ledger.reconcile(row, last_own)
        return column(connection, f"SELECT count(*) FROM facts WHERE row IN ({numbers(added)})")[0]

    def _stays_erased(self, fact: ImportedFact) -> bool:
        draft = fact.draft
        condition, parameters = within(self._parts.ledger.person(draft.peer, draft.agent), identity=fact.identity)
        tombstones = f"FROM fact_tombstones WHERE {condition} AND time > ?"
        if self._restore:
            self._connection.execute(f"DELETE {tombstones}", [*parameters, draft.time])
        is_erased = bool(column(self._connection, f"SELECT 1 {tombstones}", *parameters, draft.time))
        self.erased += is_erased
        return is_erased

    def _insert(self, fact: ImportedFact) -> int:
        connection = self._connection
        row = rows.insert(connection, self._parts.lexicon, fact.draft, fact.identity).row
        rows.set_support(connection, row, fact.stated, fact.draft.time, fact.support)
        if fact.sources:
            connection.execute("DELETE FROM fact_sources WHERE fact = ?", (row,))
        for message, said_at, retracts in fact.sources:
            rows.add_source(connection, row, message and self._message_row(message), said_at, retracts=retracts)
        if fact.state != "current":
            connection.execute("UPDATE facts SET state = ?, closed = ? WHERE row = ?", (fact.state, fact.closed, row))
        return row

    def _fact_row(self, id_: str) -> int | None:
        return next(iter(column(self._connection, "SELECT row FROM facts WHERE id = ?", id_)), None)

    def _message_row(self, key: MessageKey) -> int | None:
        return next(iter(column(self._connection, _MESSAGE_ROW, *key)), None)
