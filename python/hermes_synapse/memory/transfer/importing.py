"""Adds an export to a store, all or nothing. What the store already has stays as it is."""

import math
import sqlite3
import time
from collections import Counter
from collections.abc import Sequence
from itertools import chain, islice
from typing import Any, NamedTuple

from hermes_synapse.memory.deriver.deriver import mark_derived
from hermes_synapse.memory.facts import claims, rows
from hermes_synapse.memory.facts.schema import column, within
from hermes_synapse.memory.parts import Parts
from hermes_synapse.memory.transfer import files
from hermes_synapse.memory.transfer.facts import Citation, ImportedFact, MessageKey, read_fact
from hermes_synapse.memory.transfer.lines import Line, Transferred, blamed, hexadecimal, read_lines

Message = dict[str, Any]

_MESSAGE_ROW = "SELECT row FROM messages JOIN threads USING (thread) WHERE (id, session, agent, chat) = (?, ?, ?, ?)"
_MESSAGES_AT_ONCE, _CHARACTERS_AT_ONCE = 5000, 2 << 20


def import_file(parts: Parts, file: files.File, *, restore_erased: bool) -> Transferred:
    """The file is read within the transaction. Checking a copy first would put its secrets on the disk."""
    with files.reading(file, parts.db.path) as (pieces, name):
        lines = read_lines(pieces, name)
        # Other writers need not wait for a pipe that has yet to begin.
        first = list(islice(lines, 1))
        with parts.db.write() as connection:
            importer = _Importer(parts, connection, restore_erased)
            for where, type_, line in chain(first, lines):
                with blamed(where):
                    importer.take(type_, line)
            added = importer.finish()
    parts.messages.embed_new()
    return added


def _message(line: Line, seen: Counter[int]) -> Message:
    agent, peer, chat = line.place()
    message = {"agent": agent, "peer": peer, "chat": chat or peer, "text": line.text("text")}
    message |= {name: line.name(name) for name in ("session", "role", "speaker")}
    flags = {name: line.flag(name, name == "certain") for name in ("group", "automated", "certain", "derived")}
    if line.get("id", "") == "":  # The same line must get the same id at each import.
        seen[content := claims.digest(repr([message, line.get("time")]))] += 1
        line.fields["id"] = hexadecimal(claims.digest(f"{content} {seen[content]}"))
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


_BOOKKEEPING = {"erased_message": _erased_message, "erased_fact": _erased_fact, "consolidation": _consolidation}


def _key(message: Message) -> MessageKey:
    return message["id"], message["session"], message["agent"], message["chat"]


class _Links(NamedTuple):
    """What a fact refers to, which may come later in the file."""

    successor: str
    premises: Sequence[str]
    sources: Sequence[Citation]


class _Importer:
    """Lives within one write transaction. Of what it has written, it keeps only ids."""

    def __init__(self, parts: Parts, connection: sqlite3.Connection, restore_erased: bool) -> None:
        self._parts, self._connection, self._restore = parts, connection, restore_erased
        (self._last_own,) = column(connection, "SELECT coalesce(max(row), 0) FROM facts")
        self._waiting: list[Message] = []
        self._seen: Counter[int] = Counter()
        self._links: dict[int, _Links] = {}
        self._bookkeeping: dict[str, list[tuple[object, ...]]] = {type_: [] for type_ in _BOOKKEEPING}
        self._characters = self._messages = self._erased = 0

    def take(self, type_: str, line: Line) -> None:
        if type_ == "message":
            self._waiting.append(message := _message(line, self._seen))
            self._characters += len(message["text"])
            if len(self._waiting) >= _MESSAGES_AT_ONCE or self._characters >= _CHARACTERS_AT_ONCE:
                self._add_messages()
        elif type_ == "fact":
            fact = read_fact(self._parts, line)
            if self._fact_row(fact.draft.id or "") is None and not self._stays_erased(fact):
                self._links[self._insert(fact)] = _Links(fact.successor, fact.premises, fact.sources)
        else:
            self._bookkeeping[type_].append(_BOOKKEEPING[type_](line))

    def finish(self) -> Transferred:
        self._add_messages()
        facts = self._link_facts()
        # These come last, so that they hold back nothing that the exporting store had beside them.
        write, records = self._connection.executemany, self._bookkeeping
        tombstones = write(
            "INSERT OR IGNORE INTO message_tombstones VALUES (?, ?, ?, ?, ?, ?)", records["erased_message"]
        ).rowcount
        tombstones += write(
            """INSERT INTO fact_tombstones VALUES (?, ?, ?, ?) ON CONFLICT (identity, agent, peer)
            DO UPDATE SET time = excluded.time WHERE excluded.time > time""",
            records["erased_fact"],
        ).rowcount
        row = "coalesce((SELECT row FROM facts WHERE id = ?), 0)"
        write(f"INSERT OR IGNORE INTO consolidations VALUES (?, ?, {row}, {row}, ?)", records["consolidation"])
        return Transferred(self._messages, facts, tombstones, self._erased)

    def _add_messages(self) -> None:
        messages, self._waiting, self._characters = self._waiting, [], 0
        if self._restore:
            statement = "DELETE FROM message_tombstones WHERE (id, session, agent, chat) = (?, ?, ?, ?)"
            self._connection.executemany(statement, map(_key, messages))
        added = self._parts.messages.add(messages)
        found = [self._message_row(_key(message)) for message in messages] if len(added) < len(messages) else added
        self._messages += len(added)
        self._erased += sum(row is None for row in found)
        derived = [row for row, message in zip(found, messages, strict=True) if row and message["derived"]]
        mark_derived(self._connection, [row for row in derived if row in added])

    def _link_facts(self) -> int:
        """Returns how many of the new facts are left once those without grounds are gone."""
        connection, added = self._connection, self._links
        for row, (successor, premises, sources) in added.items():
            connection.execute("UPDATE facts SET successor = ? WHERE row = ?", (self._fact_row(successor), row))
            known = [(row, premise) for premise in map(self._fact_row, premises) if premise]
            connection.executemany("INSERT OR IGNORE INTO fact_premises VALUES (?, ?)", known)
            for message, said_at, retracts in sources:
                rows.add_source(connection, row, message and self._message_row(message), said_at, retracts=retracts)
        # Only what was said can be a premise. A circle of them would have no end to show or to erase.
        standing = """SELECT count(*) FROM fact_premises JOIN facts ON row = premise
            WHERE fact = ? AND state = 'current' AND level = 'explicit'"""
        unfounded = [
            row
            for row, links in added.items()
            if links.premises and column(connection, standing, row)[0] < len(set(links.premises))
        ]
        rows.delete(connection, unfounded)
        for row in added if self._last_own else ():
            self._parts.ledger.reconcile(row, self._last_own)
        return column(connection, "SELECT count(*) FROM facts WHERE row > ?", self._last_own)[0]

    def _stays_erased(self, fact: ImportedFact) -> bool:
        draft = fact.draft
        condition, parameters = within(self._parts.ledger.person(draft.peer, draft.agent), identity=fact.identity)
        tombstones = f"FROM fact_tombstones WHERE {condition} AND time > ?"
        parameters.append(draft.time if fact.is_dated else -math.inf)
        if self._restore:
            self._connection.execute(f"DELETE {tombstones}", parameters)
        is_erased = bool(column(self._connection, f"SELECT 1 {tombstones}", *parameters))
        self._erased += is_erased
        return is_erased

    def _insert(self, fact: ImportedFact) -> int:
        connection = self._connection
        row = rows.insert(connection, self._parts.lexicon, fact.draft, fact.identity).row
        rows.set_support(connection, row, fact.stated, fact.draft.time, fact.support)
        if fact.sources:
            connection.execute("DELETE FROM fact_sources WHERE fact = ?", (row,))
        if fact.state != "current":
            connection.execute("UPDATE facts SET state = ?, closed = ? WHERE row = ?", (fact.state, fact.closed, row))
        return row

    def _fact_row(self, id_: str) -> int | None:
        return next(iter(column(self._connection, "SELECT row FROM facts WHERE id = ?", id_)), None)

    def _message_row(self, key: MessageKey) -> int | None:
        return next(iter(column(self._connection, _MESSAGE_ROW, *key)), None)
