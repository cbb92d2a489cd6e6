"""The owner's facts as a notebook: entries that have a chosen id, and are looked up by a phrase, not by a question."""

import hashlib
import json
import re
import secrets
import sqlite3
import unicodedata
from itertools import islice
from typing import Any

from hermes_synapse._base.times import Time, to_seconds
from hermes_synapse.config import LOCAL_PEER
from hermes_synapse.memory import arguments
from hermes_synapse.memory.facts import index, reading
from hermes_synapse.memory.facts.model import Fact
from hermes_synapse.memory.facts.schema import column, within
from hermes_synapse.memory.memory import Memory, parts_of
from hermes_synapse.memory.messages import Scope
from hermes_synapse.memory.messages.model import MAIN_AGENT
from hermes_synapse.text.tokens import query_terms, simplified

_WORD = re.compile(r"[^\W_\u2e80-\ud7ff]+|[^\W_]")  # Chinese has no spaces, so there each character stands alone.
_ACCENTS = re.compile(r"[\u0300-\u036f]")
_MOST_TERMS = 32


def keep(memory: Memory, text: str, *, id: str | None = None, stated_at: Time | None = None, **details: Any) -> str:
    """`Memory.remember`, returning the id. A new fact gets `id`, or else the start of its redacted text's MD5.

    A fact that had the `id` is replaced. One that repeats a known fact keeps that one's id. `stated_at` is when it was
    first said, if that was before `time`.
    """
    parts, owner = parts_of(memory), _owner(memory)
    id = None if id is None else arguments.name(id, "an id")
    with parts.db.write() as connection:
        (last_row,) = column(connection, "SELECT coalesce(max(row), 0) FROM facts")
        former = None if id is None else reading.row_of(connection, owner, id)
        if former and details.get("time") is not None:  # An older entry would give way to the one that it replaces.
            (replaced,) = reading.load(connection, [former])
            details["time"] = max(to_seconds(details["time"]), replaced.confirmed_at)
        fact = memory.remember(text, **details)
        if stated_at is not None and to_seconds(stated_at) < fact.stated_at:
            details["time"] = stated_at
            memory.remember(text, **details)
        row = reading.row_of(connection, owner, fact.id) or 0
        if id is not None and former and former != row:
            parts.ledger.close(former, "replaced", fact.confirmed_at, row)
            _rename(connection, id, secrets.token_hex(6))
        wanted = id or hashlib.md5(fact.text.encode(), usedforsecurity=False).hexdigest()[:12]
        return wanted if row > last_row and _rename(connection, fact.id, wanted) else fact.id


def holding(
    memory: Memory, phrase: str, limit: int, *, label: str | None = None, categorised: bool = True
) -> list[Fact]:
    """The stated facts that have `phrase` in their text, label, tags or metadata, newest first.

    A fact's label is its category, or without one its kind. Case, accents and punctuation do not count.
    """
    parts, owner = parts_of(memory), _owner(memory)
    wanted, limit = _spaced(arguments.text(phrase, "a query")), arguments.count(limit, "limit")
    if wanted.isspace():
        return []
    condition, parameters = within(owner, state="current", level="explicit")
    if label is not None:
        condition += " AND coalesce(category, kind) = ?"
        parameters.append(parts.clean(arguments.text(label, "category")))
    if not categorised:
        condition += " AND category IS NULL"
    if terms := query_terms(phrase)[:_MOST_TERMS]:  # The index has no stop words, kinds or metadata.
        indexed = f"SELECT rowid FROM {index.TABLE} WHERE {index.TABLE} MATCH ?"
        condition += f" AND (+row IN ({indexed}) OR kind = ? OR metadata != '{{}}')"
        parameters += [index.expression(owner, [terms]), wanted.strip()]
    query = f"""SELECT row, metadata, text, coalesce(category, kind), tags FROM facts WHERE {condition}
        ORDER BY confirmed DESC, row DESC"""
    with parts.db.read() as connection:
        found = (row for row, *cells in connection.execute(query, parameters).fetchall() if _holds(wanted, *cells))
        return reading.load(connection, list(islice(found, limit)))


def counts(memory: Memory) -> tuple[int, int]:
    """How many stated facts have no category, and how many have one."""
    condition, parameters = within(_owner(memory), state="current", level="explicit")
    query = f"SELECT count(*), count(category) FROM facts WHERE {condition}"
    with parts_of(memory).db.read() as connection:
        total, categorised = connection.execute(query, parameters).fetchone()
    return total - categorised, categorised


def _owner(memory: Memory) -> Scope:
    return parts_of(memory).ledger.person(LOCAL_PEER, MAIN_AGENT)


def _rename(connection: sqlite3.Connection, old: str, new: str) -> bool:
    """False if `new` is taken."""
    return bool(connection.execute("UPDATE OR IGNORE facts SET id = ? WHERE id = ?", (new, old)).rowcount)


def _holds(wanted: str, metadata: str, *cells: str) -> bool:
    readable = json.dumps(json.loads(metadata), ensure_ascii=False) if "\\u" in metadata else metadata
    whole = " ".join((*cells, readable))
    if whole.isascii() and wanted.split(None, 1)[0] not in whole.lower():  # a quick way out for most misses
        return False
    return any(wanted in _spaced(cell) for cell in (*cells, readable))


def _spaced(text: str) -> str:
    """The words of `text`, each between spaces."""
    folded = simplified(unicodedata.normalize("NFKD", text).casefold())
    return f" {' '.join(_WORD.findall(_ACCENTS.sub('', folded)))} "
