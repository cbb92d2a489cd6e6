"""Sends a text to stdout, a file, a webhook or Telegram."""

from hermes_synapse.cron.delivery.http import DeliveryError
from hermes_synapse.cron.delivery.settings import open_target
from hermes_synapse.cron.delivery.targets import Target

__all__ = ["DeliveryError", "Target", "open_target"]
