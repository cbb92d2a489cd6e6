"""Consolidates a person's facts: merges rewordings, settles contradictions and draws patterns."""

from hermes_synapse.memory.dreamer.dreamer import Dream, dream, last_consolidated

__all__ = ["Dream", "dream", "last_consolidated"]
