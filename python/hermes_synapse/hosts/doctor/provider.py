"""The memory provider's health check. It goes around the store, which would be migrated and would note an outage."""

import tempfile
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from hermes_synapse.config import SETTINGS_FILE, Config
from hermes_synapse.hosts.doctor.finding import Finding
from hermes_synapse.memory.providers.choice import DEFAULT, choose
from hermes_synapse.memory.providers.connection import Connection

FIX = "check that the provider is up, and the block `memory` of the settings; meanwhile the local store answers"

_SECONDS = 10.0


def check(config: Config) -> Iterator[Finding]:
    choice, file = choose(config), config.home / SETTINGS_FILE
    if not choice.enabled:
        yield Finding("provider", "off", choice.note)
    elif choice.note:
        yield Finding("provider", "problem", choice.note, f"remove memory.provider from {file}")
    elif choice.name == DEFAULT:
        return
    elif config.store is None:
        detail = f"{choice.name} is not used while persistence is off"
        yield Finding("provider", "problem", detail, f"write `persistence: true` in {file}")
    else:
        with tempfile.TemporaryDirectory() as folder, closing(Connection(choice, Path(folder, "outage"))) as provider:
            provider.call(lambda _: None, _SECONDS)
        yield Finding("provider", "ok", f"{choice.name} answers")
