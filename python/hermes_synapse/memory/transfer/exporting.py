"""Writes what a store holds as JSON Lines, as it is at one moment."""

import json
import math
import sqlite3
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from typing import Any

from hermes_synapse.config import LOCAL_PEER
from hermes_synapse.memory.facts.schema import column, within
from hermes_synapse.memory.messages import Scope, schema
from hermes_synapse.memory.parts import Parts
from hermes_synapse.memory.transfer import files
from hermes_synapse.memory.transfer.lines import HEADER, Transferred, hexadecimal

Record = dict[str, Any]

_MESSAGE_FIELDS = ("id", "session", "time", "role", "speaker", "text", "agent", "peer", "chat", "group", "automated")
_FACTS = """SELECT row, id, text, kind, level, state, target, agent, peer, chat, confidence, remembered, support,
    stated AS stated_at, confirmed AS confirmed_at, closed AS closed_at,
    (SELECT id FROM facts AS next WHERE next.row = facts.successor) AS successor,
    category, context, tags, metadata, identity, claims FROM facts"""
_SOURCES = """SELECT fact_sources.time, retracts, id, session, chat FROM fact_sources
    LEFT JOIN messages ON row = message LEFT JOIN threads USING (thread) WHERE fact = ? ORDER BY fact_sources.rowid"""


def export(parts: Parts, scope: Scope, file: files.File) -> Transferred:
    counts: Counter[str] = Counter()
    encode = json.JSONEncoder(ensure_ascii=False).encode

    def line(record: Record) -> bytes:
        counts[record["type"]] += 1
        return f"{encode(record)}\n".encode(errors="backslashreplace")

    with parts.db.read() as connection:
        records = chain([HEADER], *(kind(connection, scope) for kind in (_messages, _facts, _bookkeeping)))
        files.write(file, parts.db.path, map(line, records))
    return Transferred(counts["message"], counts["fact"], counts["erased_message"] + counts["erased_fact"])


def _messages(connection: sqlite3.Connection, scope: Scope) -> Iterator[Record]:
    (cursor,) = column(connection, "SELECT derived FROM fact_counters")
    ahead = set(column(connection, "SELECT message FROM derived_ahead"))
    condition, parameters = schema.within(scope)
    for stored in connection.execute(f"{schema.SELECT_MESSAGES} WHERE {condition} ORDER BY row", parameters):
        (message,) = schema.as_messages([stored])
        fields = {name: getattr(message, name) for name in _MESSAGE_FIELDS}
        derived = message.row <= cursor or message.row in ahead
        yield {"type": "message", **fields, "certain": message.certain, "derived": derived}


def _facts(connection: sqlite3.Connection, scope: Scope) -> Iterator[Record]:
    condition, parameters = within(scope)
    for fact in _records(connection, "fact", f"{_FACTS} WHERE {condition} ORDER BY row", parameters):
        row = (fact.pop("row"),)
        fact |= {name: json.loads(fact[name]) for name in ("tags", "metadata", "claims")}
        fact |= {"remembered": bool(fact["remembered"]), "identity": hexadecimal(fact["identity"])}
        fact["sources"] = [
            {
                "time": time,
                "retracts": bool(retracts),
                "message": None if id_ is None else {"id": id_, "session": session, "chat": chat},
            }
            for time, retracts, id_, session, chat in connection.execute(_SOURCES, row)
        ]
        premises = "SELECT id FROM fact_premises JOIN facts ON row = premise WHERE fact = ? ORDER BY row"
        yield fact | {"premises": [id_ for (id_,) in connection.execute(premises, row)]}


def _bookkeeping(connection: sqlite3.Connection, scope: Scope) -> Iterator[Record]:
    condition, parameters = within(scope)
    # A message's tombstone has no peer. The owner gets them all, and anybody else those of their own chats.
    chats = None
    if scope.peers is not None and LOCAL_PEER not in scope.peers:
        spoken_in = connection.execute(f"SELECT chat FROM voices WHERE {condition}", parameters)
        chats = {*scope.peers, *(chat for (chat,) in spoken_in)}
    for record in _records(connection, "erased_message", "SELECT * FROM message_tombstones", []):
        if scope.agent in (None, record["agent"]) and (chats is None or record["chat"] in chats):
            yield record
    for record in _records(connection, "erased_fact", f"SELECT * FROM fact_tombstones WHERE {condition}", parameters):
        time = None if record["time"] == math.inf else record["time"]
        yield record | {"identity": hexadecimal(record["identity"]), "time": time}
    last = f"SELECT id FROM facts WHERE row <= ? AND {condition} ORDER BY row DESC LIMIT 1"
    for record in _records(connection, "consolidation", f"SELECT * FROM consolidations WHERE {condition}", parameters):
        for mark in ("seen", "dreamt"):
            (record[mark],) = connection.execute(last, [record[mark], *parameters]).fetchone() or (None,)
        yield record


def _records(connection: sqlite3.Connection, type_: str, query: str, parameters: list[object]) -> Iterator[Record]:
    cursor = connection.execute(query, parameters)
    names = [name for name, *_ in cursor.description]
    return ({"type": type_, **dict(zip(names, values, strict=True))} for values in cursor)
