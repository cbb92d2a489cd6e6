"""The provider that the settings choose, as the commands see it."""

from hermes_synapse.config import Config
from hermes_synapse.errors import InputError
from hermes_synapse.memory.memory import Memory, parts_of
from hermes_synapse.memory.providers.choice import choose


def require_memory(config: Config) -> None:
    """For a command that would otherwise seem to work while memory is switched off."""
    if not (choice := choose(config)).enabled:
        raise InputError(choice.note)


def catch_up(memory: Memory) -> list[str]:
    """Give the provider all that it is owed, even just after an outage. Returns a note if something is left."""
    if (link := parts_of(memory).link) is None:
        return []
    link.catch_up()
    unsent, unerased = link.outbox.owed()
    note = f"the provider {link.name} is behind, until a later sync. To send: {unsent:,}. To erase: {unerased:,}"
    return [note] if unsent or unerased else []
