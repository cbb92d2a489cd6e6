"""Messages, facts and recall."""

from hermes_synapse.memory.extraction import extract_facts
from hermes_synapse.memory.facts.model import Fact
from hermes_synapse.memory.memory import Memory
from hermes_synapse.memory.rendering import format_facts

__all__ = ["Fact", "Memory", "extract_facts", "format_facts"]
