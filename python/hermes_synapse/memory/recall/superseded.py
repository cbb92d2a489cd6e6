"""Messages that no longer hold."""

from collections.abc import Collection

from hermes_synapse.memory.facts.schema import column
from hermes_synapse.memory.messages.schema import numbers
from hermes_synapse.memory.parts import Parts


def superseded(parts: Parts, rows: Collection[int]) -> set[int]:
    """Those of these messages that state or retract a fact which has been corrected or talked away."""
    query = f"""SELECT message FROM fact_sources CROSS JOIN facts ON fact = row
        WHERE message IN ({numbers(rows)}) AND state IN ('replaced', 'archived')"""
    with parts.db.read() as connection:
        return set(column(connection, query))
