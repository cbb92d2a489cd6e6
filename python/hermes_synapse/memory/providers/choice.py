"""Which provider the user chose for us. Hermes Agent reads `memory.provider` of `config.yaml` for its own."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from hermes_synapse._base.files import StrPath, read_text, user_path
from hermes_synapse._base.settings import convert, setting_name
from hermes_synapse._base.yaml_text import parse_yaml
from hermes_synapse.config import SETTINGS_FILE, Config
from hermes_synapse.errors import InputError
from hermes_synapse.memory.settings import MemorySettings

DEFAULT = "default"
SHARED_FILE = "config.yaml"

# Hermes Agent makes the first as it sets up a home, and the second with its first session.
_HOSTS_FILES = ("SOUL.md", "state.db")
_NULLS = ("", None)


@dataclass(frozen=True)
class Choice:
    name: str = DEFAULT
    settings: Mapping[str, str] = field(default_factory=dict, repr=False)
    enabled: bool = True
    """False if memory is switched off altogether."""
    note: str = ""
    """Why a provider that the settings name is not used."""

    @property
    def copies(self) -> bool:
        """Whether anything leaves the store."""
        return self.name != DEFAULT or "path" in self.settings


def choice_for(path: StrPath | None, config: Config) -> Choice:
    """Only the configured store has a provider: no other file that a program opens is sent anywhere."""
    store = config.store_path("insights.db")
    is_store = store and isinstance(path, str | os.PathLike) and user_path(path).resolve() == store.resolve()
    return choose(config) if is_store else Choice()


def choose(config: Config) -> Choice:
    ours, file = config.section("memory", MemorySettings), config.home / SHARED_FILE
    has_host = any((config.home / name).exists() for name in _HOSTS_FILES)
    if has_host and not ours.provider:
        return Choice()
    blocks = _read(file) if file.is_file() else {}
    has_host = has_host or "_config_version" in blocks
    shared = blocks.get("memory") or {}
    if not isinstance(shared, Mapping):
        raise InputError(f"{file}: memory must be a block of names and values")
    shared = {setting_name(key): value for key, value in shared.items() if value not in _NULLS}
    if not has_host and not convert(bool, shared.get("memory_enabled", True), f"{file}: memory.memory_enabled"):
        return Choice(enabled=False, note=f"memory is switched off by memory.memory_enabled in {file}")
    theirs = convert(str, shared.get("provider", DEFAULT), f"{file}: memory.provider").lower()
    name = (ours.provider or (DEFAULT if has_host else theirs)).lower()
    if not re.fullmatch("[a-z0-9][a-z0-9_-]{0,63}", name):
        raise InputError("memory.provider must be a name of letters, digits, hyphens and underscores")
    if has_host and name == theirs != DEFAULT:
        return Choice(note=f"Hermes Agent itself sends every turn to {name}, so {SETTINGS_FILE} cannot choose it too")
    settings = _prefixed(shared, name, file) | {setting_name(k): v for k, v in ours.provider_settings.items()}
    return Choice(name, {**settings, "home": str(config.home)})


def _read(file: Path) -> Mapping[object, object]:
    document = parse_yaml(read_text(file), file)
    return {setting_name(key): value for key, value in document.items() if value not in _NULLS}


def _prefixed(block: Mapping[str, object], name: str, file: Path) -> dict[str, str]:
    prefix = f"{setting_name(name)}_"
    return {
        key.removeprefix(prefix): convert(str, value, f"{file}: memory.{key}")
        for key, value in block.items()
        if key.startswith(prefix)
    }
