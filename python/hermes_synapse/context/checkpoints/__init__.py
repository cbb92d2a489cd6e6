"""Saved working state of a conversation."""

from hermes_synapse.context.checkpoints.history import Checkpoint, Checkpoints

__all__ = ["Checkpoint", "Checkpoints"]
