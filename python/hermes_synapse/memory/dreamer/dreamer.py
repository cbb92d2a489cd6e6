"""Decides when a dream is due, and writes what it finds."""

import math
import sqlite3
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from hermes_synapse.memory.dreamer import with_rules
from hermes_synapse.memory.dreamer.findings import Findings, Pattern
from hermes_synapse.memory.dreamer.with_model import review
from hermes_synapse.memory.facts import claims, reading, rows
from hermes_synapse.memory.facts.model import Draft, Fact
from hermes_synapse.memory.facts.rows import Entry
from hermes_synapse.memory.facts.schema import column, within
from hermes_synapse.memory.messages import Scope
from hermes_synapse.memory.messages.schema import numbers
from hermes_synapse.memory.parts import Parts

# The chat of a pattern over several chats. No read for a group can name it.
_NO_CHAT = ""
_MOST_CONFIDENCE = 0.7


@dataclass(frozen=True)
class Dream:
    """What one call of `Memory.dream` did."""

    ran: bool
    """False if no dream was due."""
    merged: int = 0
    contradictions: int = 0
    patterns: tuple[Fact, ...] = ()
    """Those that are new or revised."""


def dream(parts: Parts, person: Scope, *, force: bool) -> Dream:
    """Dream if that is due. Either way, the person's facts so far count as seen by a consolidation."""
    now = time.time()
    with parts.db.write() as connection:
        (last_row,) = column(connection, "SELECT coalesce(max(row), 0) FROM facts")
        connection.execute(
            """INSERT INTO consolidations (agent, peer, seen) VALUES (?, ?, ?)
            ON CONFLICT (agent, peer) DO UPDATE SET seen = excluded.seen""",
            (*_whose(person), last_row),
        )
        if not (force or _is_due(parts, connection, person, now)):
            return Dream(ran=False)
    findings = _think(parts, person)
    with parts.db.write() as connection:
        merged, contradictions = _tidy(parts, connection, findings, now)
        drawn = [row for pattern in findings.patterns if (row := _draw(parts, connection, person, pattern))]
        connection.execute(
            "UPDATE consolidations SET dreamt = ?, dreamt_at = ?, seen = max(seen, ?) WHERE (agent, peer) = (?, ?)",
            (last_row, now, max(drawn, default=0), *_whose(person)),
        )
        return Dream(True, merged, contradictions, tuple(reading.load(connection, drawn)))


def last_consolidated(connection: sqlite3.Connection, person: Scope) -> float:
    """The last row of facts that a consolidation has seen. Before the first one, all count."""
    seen = column(connection, "SELECT seen FROM consolidations WHERE (agent, peer) = (?, ?)", *_whose(person))
    return seen[0] if seen else math.inf


def _whose(person: Scope) -> tuple[str | None, str]:
    return person.agent, (person.peers or ("",))[0]


def _is_due(parts: Parts, connection: sqlite3.Connection, person: Scope, now: float) -> bool:
    query = "SELECT dreamt, dreamt_at FROM consolidations WHERE (agent, peer) = (?, ?)"
    dreamt, dreamt_at = connection.execute(query, _whose(person)).fetchone()
    condition, parameters = within(person)
    query = f"SELECT count(*) FROM facts WHERE row > ? AND level != 'inductive' AND {condition}"
    rested = dreamt_at is None or now - dreamt_at >= parts.settings.dream_hours * 3600
    return rested and column(connection, query, dreamt, *parameters)[0] >= parts.settings.dream_conclusions


def _think(parts: Parts, person: Scope) -> Findings:
    """Runs outside any transaction, so that neither many facts nor a slow model holds up a writer."""
    condition, parameters = within(person, state="current", level="explicit")
    with parts.db.read() as connection:
        facts = rows.entries(connection, condition, parameters)
    findings = with_rules.overlaps(parts.lexicon, facts)
    findings.contradictions += with_rules.changed_figures(parts.lexicon, facts)
    if parts.model:
        more = review(parts, parts.model, _standing(facts, findings))
        findings = Findings(
            findings.rewordings + more.rewordings, findings.contradictions + more.contradictions, more.patterns
        )
    findings.patterns += with_rules.patterns(parts.lexicon, parts.settings, _standing(facts, findings))
    return findings


def _standing(facts: Sequence[Entry], findings: Findings) -> list[Entry]:
    leaving = {loser.row for loser, _ in findings.rewordings + findings.contradictions}
    return [fact for fact in facts if fact.row not in leaving]


def _unchanged(connection: sqlite3.Connection, facts: Iterable[Entry]) -> bool:
    """Whether `facts` are as they were when the dream read them."""
    then = {fact.row: fact.confirmed for fact in facts}
    query = f"SELECT row, confirmed FROM facts WHERE row IN ({numbers(then)}) AND state = 'current'"
    return dict(connection.execute(query)) == then


def _tidy(parts: Parts, connection: sqlite3.Connection, findings: Findings, now: float) -> tuple[int, int]:
    contradictions = 0
    for older, newer in findings.contradictions:
        if _unchanged(connection, [older, newer]):
            parts.ledger.close(older.row, "replaced", newer.confirmed, newer.row)
            contradictions += 1
    # Merging moves a keeper's time, so all pairs are checked before any is merged.
    leaving: set[int] = set()
    for poorer, keeper in [pair for pair in findings.rewordings if _unchanged(connection, pair)]:
        if leaving.isdisjoint([poorer.row, keeper.row]):
            parts.ledger.merge(poorer.row, keeper.row, now)
            leaving.add(poorer.row)
    return len(leaving), contradictions


def _draw(parts: Parts, connection: sqlite3.Connection, person: Scope, pattern: Pattern) -> int | None:
    """Store a pattern in place of its earlier version. Returns None if there is nothing new to store."""
    premises = tuple(sorted(fact.row for fact in pattern.premises))
    newest = max(pattern.premises, key=lambda fact: fact.order)
    draft = Draft(
        (pattern.claim,),
        newest.agent,
        newest.peer,
        newest.chat if all(fact.chat == newest.chat for fact in pattern.premises) else _NO_CHAT,
        newest.confirmed,
        level="inductive",
        premises=premises,
        confidence=min(_MOST_CONFIDENCE, 0.3 + 0.1 * len(premises)),
    )
    standing = column(connection, f"SELECT row FROM facts WHERE row IN ({numbers(premises)}) AND state = 'current'")
    grounds = "SELECT premise FROM fact_premises WHERE fact = ? ORDER BY premise"
    known = any(
        tuple(column(connection, grounds, row)) == premises for row in rows.conclusions(connection, premises[:1])
    )
    if len(standing) < len(premises) or known or parts.ledger.was_forgotten(draft):
        return None
    condition, parameters = within(person, identity=claims.identity(pattern.claim))
    rows.delete(connection, column(connection, f"SELECT row FROM facts WHERE {condition}", *parameters))
    return parts.ledger.insert(draft)
