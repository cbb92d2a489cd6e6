"""The store together with the provider that the settings choose."""

from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from hermes_synapse.config import Config
from hermes_synapse.errors import InputError, SynapseError
from hermes_synapse.memory.memory import Memory, parts_of
from hermes_synapse.memory.providers.choice import DEFAULT, choose
from hermes_synapse.memory.providers.link import Link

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


def open_linked(path: Path | None, config: Config, *, follow: bool = False, even_if_off: bool = False) -> Memory:
    """The store at `path`. The provider gets its changes as it closes, and with `follow` also in the background.

    Without a file nothing could record what was sent, so nothing is.
    """
    choice = choose(config)
    if not (choice.enabled or even_if_off):
        raise InputError(choice.note)
    with ExitStack() as opened:
        memory = opened.enter_context(Memory(path, config=config))
        if path is not None and choice.copies:
            parts = parts_of(memory)
            link = Link(choice, parts.db, parts.clean)
            parts.attach(link)
            if follow:
                link.follow()
        opened.pop_all()
    return memory


def catch_up(memory: Memory) -> list[str]:
    """Give the provider all that it is owed, even just after an outage. Returns a note if something is left."""
    if (link := parts_of(memory).link) is None:
        return []
    link.catch_up()
    unsent, unerased = link.outbox.owed()
    note = f"the provider {link.name} is behind, until a later sync. To send: {unsent:,}. To erase: {unerased:,}"
    return [note] if unsent or unerased else []


def provider_health(config: Config, path: Path | None) -> ProviderHealth:
    """Check the provider of the store at `path` now. It sends no message, and raises for no fault of either."""
    name, owed = DEFAULT, (0, 0)
    try:
        choice = choose(config)
        name = choice.name
        if not choice.copies:
            return ProviderHealth(name, not (choice.enabled and choice.note), choice.note or "the local store only")
        if path is None or not path.exists():
            fix = "switch persistence on" if path is None else "run `hermes-synapse sync`"
            return ProviderHealth(name, False, f"it is not used without a store: {fix}")
        with Memory(path, config=config) as memory:
            parts = parts_of(memory)
            link = Link(choice, parts.db, parts.clean)
            parts.attach(link)
            owed = link.outbox.owed()
            link.connection.call(lambda _: None, _HEALTH_SECONDS)
    except SynapseError as error:
        return ProviderHealth(name, False, str(error), *owed)
    return ProviderHealth(name, True, "it answers", *owed)
