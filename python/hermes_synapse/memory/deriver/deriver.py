"""Reads each message once: the moment it is observed, or later, when the cursor reaches it."""

import re
import sqlite3
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from hermes_synapse.memory.deriver.with_model import further_claims
from hermes_synapse.memory.extraction import Directive, Statement, read
from hermes_synapse.memory.facts import claims
from hermes_synapse.memory.facts.model import Draft
from hermes_synapse.memory.facts.schema import column
from hermes_synapse.memory.messages import Scope, StoredMessage
from hermes_synapse.memory.messages.schema import numbers
from hermes_synapse.memory.parts import Parts
from hermes_synapse.memory.recall.question import read_question
from hermes_synapse.memory.recall.ranking import Search

_PEOPLES_TURNS = Scope(None, role="user", automated=False)
# A model is slow and costs money, so what it has said is saved often.
_BATCH_WITH_MODEL = 20
_MODEL_CONFIDENCE = 0.75
_ONLY_REDACTED = re.compile(r"\W*(?:\[REDACTED:[^\]]*\]\W*)+")


class _Lesson(NamedTuple):
    message: StoredMessage
    drafts: Sequence[Draft] = ()
    retractions: Sequence[Directive] = ()


class Deriver:
    """Messages are read outside any transaction, since a model may be asked, and checked again before writing."""

    def __init__(self, parts: Parts) -> None:
        self._parts = parts

    def derive_now(self, message: StoredMessage) -> list[int]:
        """Learn from one message ahead of the cursor. Returns the rows of the facts that it stated or confirmed."""
        if not self._parts.extracts:
            return []
        lesson = self._read(message, self._parts.model is not None)
        with self._parts.db.write() as connection:
            learned = self._apply(connection, [lesson])
            mark_derived(connection, [message.row])
        return learned

    def catch_up(self, progress: Callable[[int, int], object] | None = None, *, with_model: bool = True) -> int:
        """Learn from every message past the cursor. Returns how many facts they stated or confirmed."""
        parts = self._parts
        if not parts.extracts:
            return 0
        with_model = with_model and parts.model is not None
        size = min(parts.settings.derive_batch, _BATCH_WITH_MODEL) if with_model else parts.settings.derive_batch
        with parts.db.read() as connection:
            start, end = _cursor(connection), parts.messages.cursor()
        reached, learned = start, 0
        while reached < end:
            with parts.db.read() as connection:
                batch = parts.messages.after(max(reached, _cursor(connection)), _PEOPLES_TURNS, size)
                unread = self._unread(connection, batch)
            reached = max([0 if len(batch) == size else end, *(message.row for message in batch)])
            lessons = [self._read(message, with_model) for message in batch if message.row in unread]
            with parts.db.write() as connection:
                learned += len(self._apply(connection, lessons))
                _advance(connection, reached)
            if progress:
                progress(min(reached, end) - start, end - start)
        return learned

    def _read(self, message: StoredMessage, with_model: bool) -> _Lesson:
        if message.role != "user" or message.automated or not message.certain:
            return _Lesson(message)
        reading = read(message.text)
        asked = {claim for each in reading.directives if each.action == "remember" for claim in each.statements}
        retractions = [each for each in reading.directives if each.action == "forget"]
        blank = Draft((), message.agent, message.peer, message.chat, message.time, message.row)
        said = sorted(reading.facts, key=_is_parting, reverse=True)
        drafts = [replace(blank, claims=(_comparable(each),), remembered=each in asked) for each in said]
        if with_model and self._parts.model and not retractions:
            further = further_claims(self._parts, self._parts.model, message.text, reading.facts)
            drafts += [replace(blank, claims=each, confidence=_MODEL_CONFIDENCE) for each in further]
        return _Lesson(message, [d for d in drafts if not _ONLY_REDACTED.fullmatch(d.claims[0].value)], retractions)

    def _unread(self, connection: sqlite3.Connection, messages: Sequence[StoredMessage]) -> set[int]:
        """The rows of those `messages` that are still stored, and that nobody has derived meanwhile."""
        query = f"""SELECT row FROM messages WHERE row IN ({numbers(message.row for message in messages)})
            AND row > ? AND row NOT IN derived_ahead"""
        return set(column(connection, query, _cursor(connection)))

    def _apply(self, connection: sqlite3.Connection, lessons: Sequence[_Lesson]) -> list[int]:
        ledger = self._parts.ledger
        lessons = [lesson for lesson in lessons if lesson.drafts or lesson.retractions]
        unread = self._unread(connection, [lesson.message for lesson in lessons])
        learned = []
        for message, drafts, retractions in sorted(lessons, key=lambda lesson: lesson.message.time):
            if message.row in unread:
                for directive in retractions:
                    for row in self._named_by(connection, directive, message):
                        ledger.retract(row, message.row, message.time)
                learned += [ledger.learn(draft) for draft in drafts if not ledger.was_forgotten(draft)]
        return learned

    def _named_by(self, connection: sqlite3.Connection, directive: Directive, message: StoredMessage) -> list[int]:
        parts = self._parts
        said = [*directive.statements, claims.note(directive.text)]
        exact = [row for claim in said for row in parts.ledger.repeated_by(claim, message.peer, message.agent)]
        question = read_question(parts.lexicon, directive.text)
        scope = parts.ledger.person(message.peer, message.agent)
        return exact or Search(connection, parts.settings, question, scope, {"level": "explicit"}).named()


def mark_derived(connection: sqlite3.Connection, rows: Sequence[int]) -> None:
    """Keep the cursor from reading these messages."""
    connection.executemany("INSERT OR IGNORE INTO derived_ahead VALUES (?)", [(row,) for row in rows])
    _advance(connection, 0)


def _is_parting(claim: Statement) -> bool:
    """These are learned first: in "I drive a Kia now, I sold my car", the car is not the Kia."""
    return claim.ended and claim.slot in ("has", "employer")


def _comparable(claim: Statement) -> Statement:
    """A note from a message in the form of one from `remember`, so that each can repeat the other."""
    return claims.note(claim.text) if claim.slot == claims.NOTE else claim


def _cursor(connection: sqlite3.Connection) -> int:
    return column(connection, "SELECT derived FROM fact_counters")[0]


def _advance(connection: sqlite3.Connection, row: int) -> None:
    """Move the cursor to `row`, and on over the messages right after it that were derived ahead."""
    cursor = max(row, _cursor(connection))
    while column(connection, "SELECT 1 FROM derived_ahead WHERE message = ?", cursor + 1):
        cursor += 1
    connection.execute("DELETE FROM derived_ahead WHERE message <= ?", (cursor,))
    connection.execute("UPDATE fact_counters SET derived = ?", (cursor,))
