"""Traces of runs, and the cards learned from them."""

from hermes_synapse.skills.model import Card, Run, Step
from hermes_synapse.skills.skills import Skills
from hermes_synapse.skills.tracing import Trace

__all__ = ["Card", "Run", "Skills", "Step", "Trace"]
