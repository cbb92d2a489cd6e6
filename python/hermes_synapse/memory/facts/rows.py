"""Writes single rows of facts. Whether a fact should stand is the ledger's business."""

import json
import secrets
import sqlite3
from collections.abc import Iterable
from typing import NamedTuple

from hermes_synapse.memory.domains import Lexicon
from hermes_synapse.memory.extraction import Statement
from hermes_synapse.memory.facts import claims, index
from hermes_synapse.memory.facts.model import Draft, Level, State
from hermes_synapse.memory.facts.schema import column
from hermes_synapse.memory.messages.schema import marks, numbers, pieces

_WORTH_OF_KIND = {"identity": 6, "instruction": 6, "preference": 4, "environment": 4, "habit": 3, "decision": 2}
_WORTH_OF_REMEMBERED = 3
_MOST_SUPPORT_OF_WORTH = 3
_REFILED_AT_ONCE = 2000
_ABOUT_THE_USER = frozenset({"identity", "preference", "habit", "instruction"})


class Entry(NamedTuple):
    """What the ledger must know of a stored fact."""

    row: int
    identity: int
    agent: str
    peer: str
    chat: str
    state: State
    level: Level
    confirmed: float
    category: str | None
    claims: tuple[Statement, ...]

    @property
    def claim(self) -> Statement:
        return self.claims[0]

    @property
    def order(self) -> tuple[float, int]:
        """Larger for a newer fact."""
        return self.confirmed, self.row


def entries(connection: sqlite3.Connection, condition: str, parameters: Iterable[object] = ()) -> list[Entry]:
    # Left to itself, SQLite may prefer the index of a person, who can have very many facts, to a list of rows.
    query = f"SELECT {', '.join(Entry._fields)} FROM facts NOT INDEXED WHERE {condition}"
    return [Entry._make([*head, claims.decode(said)]) for *head, said in connection.execute(query, list(parameters))]


def insert(connection: sqlite3.Connection, lexicon: Lexicon, draft: Draft, identity: int) -> Entry:
    """Store `draft` as a current fact."""
    kind = draft.kind or draft.claims[0].kind
    place = draft.agent, draft.peer, draft.chat
    terms, domain = index.describe(lexicon, draft.claims[0], kind, [draft.category, *draft.tags], place)
    support = len(draft.premises) or 1
    is_personal = kind in _ABOUT_THE_USER or (draft.remembered and lexicon.describes_user(draft.claims[0].text))
    values = {
        "id": draft.id or secrets.token_hex(6),
        "identity": identity,
        "agent": draft.agent,
        "peer": draft.peer,
        "chat": draft.chat,
        "state": "current",
        "level": draft.level,
        "kind": kind,
        "domain": domain,
        "target": draft.target or ("user" if is_personal else "memory"),
        "confidence": draft.confidence,
        "remembered": draft.remembered,
        "support": support,
        "worth": _worth(kind, draft.remembered, support),
        "stated": draft.time,
        "confirmed": draft.time,
        "category": draft.category,
        "terms": terms,
        "text": draft.claims[0].text,
        "claims": claims.encode(draft.claims),
        "context": draft.context,
        "tags": json.dumps(draft.tags, ensure_ascii=False),
        "metadata": json.dumps(draft.metadata),
    }
    statement = f"INSERT INTO facts ({', '.join(values)}) VALUES ({marks(len(values))})"
    row = connection.execute(statement, list(values.values())).lastrowid or 0
    connection.executemany("INSERT INTO fact_premises VALUES (?, ?)", [(row, premise) for premise in draft.premises])
    if draft.level == "explicit":
        add_source(connection, row, draft.message, draft.time)
    entry = Entry(row, identity, *place, "current", draft.level, draft.time, draft.category, draft.claims)
    file_keys(connection, entry)
    return entry


def file_keys(connection: sqlite3.Connection, entry: Entry) -> None:
    connection.executemany(
        "INSERT OR IGNORE INTO fact_keys VALUES (?, ?)", [(key, entry.row) for key in claims.keys(entry.claims)]
    )


def refile_keys(connection: sqlite3.Connection) -> None:
    """File every current fact under the keys that today's rules give it."""
    connection.execute("DELETE FROM fact_keys")
    for piece in pieces(column(connection, "SELECT row FROM facts WHERE state = 'current'"), _REFILED_AT_ONCE):
        for entry in entries(connection, f"row IN ({numbers(piece)})"):
            file_keys(connection, entry)


def add_source(
    connection: sqlite3.Connection, row: int, message: int | None, time: float, *, retracts: bool = False
) -> None:
    connection.execute("INSERT INTO fact_sources VALUES (?, ?, ?, ?)", (row, message, time, retracts))


def add_details(connection: sqlite3.Connection, lexicon: Lexicon, row: int, draft: Draft) -> None:
    """Take into a fact what a repetition of it brought along."""
    tags, metadata = connection.execute("SELECT tags, metadata FROM facts WHERE row = ?", (row,)).fetchone()
    connection.execute(
        """UPDATE facts SET remembered = 1, confidence = ?, kind = coalesce(?, kind), target = coalesce(?, target),
        category = coalesce(?, category), context = coalesce(?, context), tags = ?, metadata = ? WHERE row = ?""",
        (
            *(draft.confidence, draft.kind, draft.target, draft.category, draft.context),
            json.dumps(list(dict.fromkeys([*json.loads(tags), *draft.tags])), ensure_ascii=False),
            json.dumps({**json.loads(metadata), **draft.metadata}),
            row,
        ),
    )
    index.refresh(connection, lexicon, [row])


def confirm(connection: sqlite3.Connection, row: int, message: int | None, time: float) -> None:
    """Add a source to a fact, at a cost that does not grow with those that it has."""
    # Compaction repeats a message with its old time, which is no new support.
    copy = column(connection, "SELECT 1 FROM fact_sources WHERE (fact, retracts, time) = (?, 0, ?) LIMIT 1", row, time)
    add_source(connection, row, message, time)
    query = "SELECT stated, confirmed, support FROM facts WHERE row = ?"
    first, last, support = connection.execute(query, (row,)).fetchone()
    set_support(connection, row, min(first, time), max(last, time), support + (not copy))


def recount(connection: sqlite3.Connection, row: int) -> float | None:
    """Bring a fact's times and support in line with its sources. Returns the latest, or None if it has none."""
    first, last, support = connection.execute(
        """SELECT min(time), max(time), count(DISTINCT time) FROM fact_sources
        WHERE fact IN (SELECT :row UNION ALL SELECT row FROM facts WHERE successor = :row AND state = 'merged')
        AND retracts = 0 AND EXISTS (SELECT 1 FROM fact_sources WHERE fact = :row AND retracts = 0)""",
        {"row": row},
    ).fetchone()
    if not support:
        return None
    set_support(connection, row, first, last, support)
    return float(last)


def conclusions(connection: sqlite3.Connection, rows: Iterable[int]) -> list[int]:
    """The facts that rest on `rows`. Only explicit facts are premises, so nothing rests on these in turn."""
    return column(connection, f"SELECT DISTINCT fact FROM fact_premises WHERE premise IN ({numbers(rows)})")


def delete(connection: sqlite3.Connection, rows: Iterable[int]) -> int:
    """Delete facts and their conclusions. Returns how many that were."""
    rows = list(rows)
    doomed = numbers([*rows, *conclusions(connection, rows)])
    return connection.execute(f"DELETE FROM facts WHERE row IN ({doomed})").rowcount


def set_support(connection: sqlite3.Connection, row: int, first: float, last: float, support: int) -> None:
    kind, remembered = connection.execute("SELECT kind, remembered FROM facts WHERE row = ?", (row,)).fetchone()
    connection.execute(
        "UPDATE facts SET stated = ?, confirmed = ?, support = ?, worth = ? WHERE row = ?",
        (first, last, support, _worth(kind, remembered, support), row),
    )
    connection.execute(
        """UPDATE facts SET confirmed = ?
        WHERE level = 'deductive' AND row IN (SELECT fact FROM fact_premises WHERE premise = ?)""",
        (last, row),
    )


def _worth(kind: str, remembered: bool, support: int) -> int:
    return _WORTH_OF_KIND.get(kind, 1) + _WORTH_OF_REMEMBERED * remembered + min(support, _MOST_SUPPORT_OF_WORTH)
