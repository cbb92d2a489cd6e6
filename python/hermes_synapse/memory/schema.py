"""The format of `insights.db`."""

from hermes_synapse.memory.facts.schema import create_fact_tables
from hermes_synapse.memory.messages import create_message_tables
from hermes_synapse.memory.providers.outbox import create_provider_tables
from hermes_synapse.memory.sync.records import create_sync_tables
from hermes_synapse.storage import Format

FORMAT = Format(
    "memory store",
    int.from_bytes(b"HSyM", "big"),
    [create_message_tables, create_fact_tables, create_sync_tables, create_provider_tables],
)
