"""The provider that the settings choose, as the commands see it."""

from dataclasses import dataclass

from hermes_synapse.app.histories import STORE_FILE
from hermes_synapse.config import Config
from hermes_synapse.errors import InputError, SynapseError
from hermes_synapse.memory.memory import Memory, parts_of
from hermes_synapse.memory.providers.choice import DEFAULT, choose

_HEALTH_SECONDS = 10.0


@dataclass(frozen=True)
class ProviderHealth:
    name: str
    ok: bool
    detail: str
    """What is wrong and how to mend it, or what is in use. It holds no key."""
    unsent: int = 0
    """Messages that the provider is owed."""
    unerased: int = 0
    """Threads in which it still holds something that is gone from the store."""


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


def provider_health(config: Config) -> ProviderHealth:
    """Check the provider now. It sends no message, and raises for no fault."""
    name, owed, path = DEFAULT, (0, 0), config.store_path(STORE_FILE)
    try:
        choice = choose(config)
        name = choice.name
        if not choice.copies:
            return ProviderHealth(name, not (choice.enabled and choice.note), choice.note or "the local store only")
        if path is None or not path.exists():
            fix = "switch persistence on" if path is None else "run `hermes-synapse sync`"
            return ProviderHealth(name, False, f"it is not used without a store: {fix}")
        with Memory(path, config=config) as memory:
            link = parts_of(memory).link
            assert link is not None
            owed = link.outbox.owed()
            link.connection.call(lambda _: None, _HEALTH_SECONDS)
    except SynapseError as error:
        return ProviderHealth(name, False, str(error), *owed)
    return ProviderHealth(name, True, "it answers", *owed)
