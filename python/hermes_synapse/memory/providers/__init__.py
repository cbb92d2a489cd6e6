"""Memory services that get a copy of what people said, and add what they know to a recall."""

from hermes_synapse.memory.providers.base import MemoryProvider

__all__ = ["MemoryProvider"]
