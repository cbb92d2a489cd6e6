"""The peer card: the few short, stable facts that every prompt should have."""

import sqlite3

from hermes_synapse.memory.facts import reading
from hermes_synapse.memory.facts.model import Fact
from hermes_synapse.memory.facts.schema import within
from hermes_synapse.memory.messages import Scope
from hermes_synapse.memory.settings import MemorySettings

_KINDS = ("identity", "instruction", "preference", "environment", "habit")


def card(connection: sqlite3.Connection, settings: MemorySettings, scope: Scope) -> list[Fact]:
    """By kind, and within a kind in the order learned, so that a full card stays as it is."""
    chosen: list[int] = []
    for kind in _KINDS:
        condition, parameters = within(scope, kind=kind, level="explicit")
        query = f"""SELECT row, identity FROM facts WHERE {condition} AND state = 'current' AND length(text) <= ?
            ORDER BY row LIMIT ?"""
        room = settings.card_facts - len(chosen)
        chosen += reading.distinct(connection, query, [*parameters, settings.card_fact_chars], room)
    return reading.load(connection, chosen)
