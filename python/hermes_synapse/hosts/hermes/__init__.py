"""The plugin for Hermes Agent, and its installer. docs/hosts.md describes both."""

from functools import cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hermes_synapse.hosts.hermes.plugin import Plugin
    from hermes_synapse.router import Router

NAME = "hermes-synapse"


def register(ctx: Any) -> None:
    """The host calls this once for each role. It drops the hooks that a memory provider registers."""
    if hasattr(ctx, "register_command"):
        _plugin().register(ctx)
    if hasattr(ctx, "register_memory_provider"):
        from hermes_synapse.hosts.hermes.provider import Provider

        ctx.register_memory_provider(Provider(_plugin()))


def router() -> "Router":
    """The router on which this process's sub-agents are announced, for other plugins to subscribe to."""
    return _plugin().router


@cache
def _plugin() -> "Plugin":
    from hermes_synapse.hosts.hermes.plugin import Plugin
    from hermes_synapse.hosts.hermes.turns import RunningHost

    return Plugin(RunningHost())
