"""Erases facts, with what was concluded from them and the messages that said or echoed them."""

import sqlite3
import time
from collections.abc import Iterable, Iterator

from hermes_synapse.memory.facts import index, rows
from hermes_synapse.memory.facts.ledger import Ledger
from hermes_synapse.memory.facts.schema import column, within
from hermes_synapse.memory.messages import MessageStore
from hermes_synapse.memory.messages.schema import numbers
from hermes_synapse.storage import Database
from hermes_synapse.text.tokens import keywords, query_terms, terms


def with_equivalents(connection: sqlite3.Connection, ledger: Ledger, facts: Iterable[int]) -> set[int]:
    """`facts` and every row that says the same: twins, merged wordings, and the premise of a deduction."""
    listed = numbers(facts)
    deductions = f"SELECT row FROM facts WHERE row IN ({listed}) AND level = 'deductive'"
    premises = f"SELECT premise FROM fact_premises WHERE fact IN ({deductions})"
    found: set[int] = set()
    fresh = set(column(connection, f"SELECT row FROM facts WHERE row IN ({listed}) UNION {premises}"))
    while fresh:
        found |= fresh
        listed = numbers(fresh)
        fresh = set(
            column(
                connection,
                f"""SELECT row FROM facts WHERE state = 'merged' AND successor IN ({listed}) UNION
                SELECT successor FROM facts WHERE state = 'merged' AND successor IS NOT NULL AND row IN ({listed})""",
            )
        )
        wording = f"SELECT text, agent, peer FROM facts WHERE row IN ({listed})"
        fresh.update(column(connection, f"SELECT row FROM facts WHERE (text, agent, peer) IN ({wording})"))
        for entry in rows.entries(connection, f"row IN ({listed})"):
            condition, parameters = within(ledger.person(entry.peer, entry.agent), identity=entry.identity)
            fresh.update(column(connection, f"SELECT row FROM facts WHERE {condition}", *parameters))
        fresh -= found
    return found


def erase(db: Database, messages: MessageStore, facts: Iterable[int], more_messages: Iterable[int] = ()) -> int:
    """Returns the number of facts erased. What they had replaced stays out of use: it did not become true again."""
    doomed = list(facts)
    listed = numbers(doomed)
    with db.write() as connection:
        sources = {*_sayings(connection, messages, listed), *more_messages}
        if not (doomed or sources):
            return 0
        # A pattern can be drawn again at any later time, so its tombstone does not lapse. Any other covers the fact's
        # own time, which a host whose clock is ahead puts in the future.
        connection.execute(
            f"""INSERT INTO fact_tombstones SELECT identity, agent, peer,
            CASE WHEN level = 'inductive' THEN 9e999 WHEN confirmed > :now THEN confirmed + 0.001 ELSE :now END
            FROM facts WHERE row IN ({listed})
            ON CONFLICT (identity, agent, peer) DO UPDATE SET time = max(time, excluded.time)""",
            {"now": time.time()},
        )
        erased = rows.delete(connection, doomed)
        connection.execute(f"UPDATE fact_sources SET message = NULL WHERE message IN ({numbers(sources)})")
        connection.execute("UPDATE fact_counters SET removals = removals + 1")
        messages.erase(sources)
        db.erase(index.rewrite)
        return erased


def _sayings(connection: sqlite3.Connection, messages: MessageStore, listed: str) -> Iterator[int]:
    """The messages that said these facts, and the replies to them that repeat at least half of what they are about."""
    for entry in rows.entries(connection, f"row IN ({listed})"):
        words = [frozenset(query_terms(word)) for word in set(keywords(entry.claim.value))]
        cited = "SELECT message FROM fact_sources WHERE fact = ? AND message IS NOT NULL"
        for message in column(connection, cited, entry.row):
            yield message
            for reply, text in messages.replies(message) if words else ():
                said = set(terms(text))
                if 2 * sum(not word.isdisjoint(said) for word in words) >= len(words):
                    yield reply
