"""Keeps a tunnel command alive, judged by a health endpoint behind it."""

from hermes_synapse.cron.watchdog.loop import WatchdogSettings, watch
from hermes_synapse.cron.watchdog.probe import Probe

__all__ = ["Probe", "WatchdogSettings", "watch"]
