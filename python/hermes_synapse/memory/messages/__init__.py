"""The messages of every conversation: taking them in, reading, searching and erasing them."""

from hermes_synapse.memory.messages.model import Hit, Scope, StoredMessage
from hermes_synapse.memory.messages.schema import create_message_tables
from hermes_synapse.memory.messages.store import MessageStore
from hermes_synapse.memory.messages.tombstones import Tombstones

__all__ = ["Hit", "MessageStore", "Scope", "StoredMessage", "Tombstones", "create_message_tables"]
