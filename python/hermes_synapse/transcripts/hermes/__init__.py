"""Hermes Agent's `state.db`, the layouts that came before it, and its memory files."""

from hermes_synapse.transcripts.hermes.home import (
    DATABASES,
    HermesSource,
    has_known_layout,
    holds_database,
    is_unused_home,
)

__all__ = ["DATABASES", "HermesSource", "has_known_layout", "holds_database", "is_unused_home"]
