"""The peer card: the few short, stable facts that every prompt should have."""

import sqlite3

from hermes_synapse.memory.facts import reading
from hermes_synapse.memory.facts.index import tag
from hermes_synapse.memory.facts.model import Fact
from hermes_synapse.memory.facts.schema import within
from hermes_synapse.memory.messages import Scope
from hermes_synapse.memory.settings import MemorySettings


def _in_slot(*slots: str) -> str:
    return "(" + " OR ".join(f"instr(terms, '{tag('slot', slot)}')" for slot in slots) + ")"


# The loosest rules fill these slots, so they often hold a passing remark.
_LOOSE = f"(NOT remembered AND {_in_slot('does', 'opinion')})"
_RANKS = (
    *((kind, f"NOT {_LOOSE}") for kind in ("identity", "instruction", "preference", "environment", "habit")),
    ("fact", "target = 'user'"),
    ("preference", _LOOSE),
    ("habit", _LOOSE),
)


def card(connection: sqlite3.Connection, settings: MemorySettings, scope: Scope) -> list[Fact]:
    """By rank, and within a rank in the order learned, so that a full card stays as it is."""
    chosen: list[int] = []
    for kind, rank in _RANKS:
        condition, parameters = within(scope, kind=kind, level="explicit")
        query = f"""SELECT row, identity FROM facts WHERE {condition} AND state = 'current' AND length(text) <= ?
            AND {rank} ORDER BY row LIMIT ?"""
        room = settings.card_facts - len(chosen)
        chosen += reading.distinct(connection, query, [*parameters, settings.card_fact_chars], room)
    return reading.load(connection, chosen)
