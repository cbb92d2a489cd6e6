"""Checkpoints in the configured store."""

from hermes_synapse.config import Config
from hermes_synapse.context.checkpoints import Checkpoints
from hermes_synapse.privacy import door


def stored_checkpoints(config: Config) -> Checkpoints:
    return Checkpoints(config.require_store_path("checkpoints"), redactor=door(config))
