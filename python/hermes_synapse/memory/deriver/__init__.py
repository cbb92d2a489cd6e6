"""Learns explicit facts from new messages. The ledger adds what follows from them."""

from hermes_synapse.memory.deriver.deriver import Deriver

__all__ = ["Deriver"]
