"""Reads facts. Each function takes the connection of the caller's transaction."""

import json
import math
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from hermes_synapse.memory.facts.model import Explanation, Fact, Source
from hermes_synapse.memory.facts.schema import column, within
from hermes_synapse.memory.messages import MessageStore, Scope
from hermes_synapse.memory.messages.schema import numbers

_COLUMNS = """id, text, kind, level, state, domain, target, confidence, support, stated, confirmed, agent, peer, chat,
    category, context, tags, metadata"""


def load(connection: sqlite3.Connection, rows: Sequence[int]) -> list[Fact]:
    """The facts at `rows`, in that order."""
    found = connection.execute(f"SELECT row, {_COLUMNS} FROM facts WHERE row IN ({numbers(rows)})")
    facts = {row: _fact(*values) for row, *values in found}
    return [facts[row] for row in rows if row in facts]


def row_of(connection: sqlite3.Connection, scope: Scope, id_: str) -> int | None:
    condition, parameters = within(scope, id=id_)
    return next(iter(column(connection, f"SELECT row FROM facts WHERE {condition}", *parameters)), None)


def distinct(connection: sqlite3.Connection, query: str, parameters: Sequence[object], limit: int | None) -> list[int]:
    """The first `limit` rows of a query for `row, identity` that ends in `LIMIT ?`, leaving out later twins."""
    asked = -1 if limit is None else 2 * limit
    while True:
        found = connection.execute(query, [*parameters, asked]).fetchall()
        rows = list(islice(_first_twins(found), limit))
        if len(rows) == limit or len(found) != asked:
            return rows
        asked *= 4


def most_valuable(
    connection: sqlite3.Connection, scope: Scope, limit: int, last_row: float = math.inf, **equal: object
) -> list[int]:
    """The rows of the current facts that are worth most, by kind, by how often they were said, and then the newest."""
    condition, parameters = within(scope, **equal)
    query = f"""SELECT row, identity FROM facts WHERE {condition} AND state = 'current' AND +row <= ?
        ORDER BY worth DESC, confirmed DESC LIMIT ?"""
    return distinct(connection, query, [*parameters, last_row], limit)


def listing(connection: sqlite3.Connection, scope: Scope, limit: int | None, **equal: object) -> list[Fact]:
    """Newest first. Twins count once, unless their state or category differs."""
    condition, parameters = within(scope, **equal)
    query = f"""SELECT row, identity || state || coalesce(category, '') FROM facts WHERE {condition}
        ORDER BY confirmed DESC, row DESC LIMIT ?"""
    return load(connection, distinct(connection, query, parameters, limit))


def explain(connection: sqlite3.Connection, messages: MessageStore, scope: Scope, row: int) -> Explanation:
    """The grounds of a fact, as far as they lie within `scope`."""
    condition, parameters = within(scope)

    def related(rows: str) -> list[int]:
        query = f"SELECT row FROM facts NOT INDEXED WHERE row IN ({rows}) AND {condition} ORDER BY row"
        return column(connection, query, *parameters)

    (fact,) = load(connection, [row])
    same = f"""SELECT twin.row FROM facts AS own JOIN facts AS twin INDEXED BY facts_by_identity
        USING (identity, agent, state, level) WHERE own.row = {row:d}
        UNION SELECT row FROM facts WHERE successor = {row:d} AND state = 'merged'"""
    cited = connection.execute(
        f"SELECT time, message, retracts FROM fact_sources WHERE fact IN ({numbers(related(same))}) ORDER BY time"
    ).fetchall()
    stored = {message.row: message for message in messages.get(m for _, m, _ in cited if m is not None)}
    sources = (Source(time, stored.get(message), bool(retracts)) for time, message, retracts in cited)
    premises = related(f"SELECT premise FROM fact_premises WHERE fact = {row:d}")
    return Explanation(
        fact,
        tuple(source for source in sources if source.message is None or scope.chat in (None, source.message.chat)),
        tuple(explain(connection, messages, scope, premise) for premise in premises),
        tuple(load(connection, related(f"SELECT row FROM facts WHERE successor = {row:d}"))),
        next(iter(load(connection, related(f"SELECT successor FROM facts WHERE row = {row:d}"))), None),
    )


def removals(connection: sqlite3.Connection) -> int:
    """Rises whenever a fact or a message stops counting. Text that was built under another value may be stale."""
    return column(connection, "SELECT removals FROM fact_counters")[0]


def _fact(*values: object) -> Fact:
    *head, tags, metadata = values
    return Fact(*head, tuple(json.loads(tags)), json.loads(metadata))  # type: ignore[arg-type, call-arg]


def _first_twins(found: Iterable[tuple[int, object]]) -> Iterator[int]:
    seen = set()
    for row, identity in found:
        if identity not in seen:
            seen.add(identity)
            yield row
