"""Where the Hermes home is, and the settings in its `synapse.yaml` and in the environment."""

import os
import re
import stat
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

from hermes_synapse._base.files import StrPath, read_text, user_path
from hermes_synapse._base.settings import bind, by_name, convert
from hermes_synapse._base.yaml_text import parse_yaml
from hermes_synapse.errors import InputError

T = TypeVar("T")

SETTINGS_FILE = "synapse.yaml"
LOCAL_PEER = "local"

_NAMES = (
    "owner",
    "persistence",
    "privacy",
    "brief",
    "dispatch",
    "memory",
    "topics",
    "skills",
    "plugin",
    "llm",
    "embed",
    "delivery",
    "report",
    "watchdog",
)
_BETWEEN_PEERS = re.compile(r",|(?<=[^\s:])\s+(?=\w+:)")
_STORE_VARIABLES = {"insights.db": "HERMES_INSIGHTS_DB", "skills.db": "HERMES_SKILLS_DB"}


def hermes_home() -> Path:
    """The home that Hermes Agent itself would use. It need not exist."""
    if chosen := os.environ.get("HERMES_HOME", "").strip():
        return user_path(chosen)
    if sys.platform == "win32" and (local := os.environ.get("LOCALAPPDATA")):
        return Path(local, "hermes")
    return Path.home() / ".hermes"


def env_flag(name: str, default: bool) -> bool:
    """The environment variable `name` as a boolean, or `default` if it is unset or blank."""
    value = os.environ.get(name, "").strip()
    return bool(convert(bool, value, name)) if value else default


@dataclass(frozen=True)
class Config:
    """The settings of one Hermes home. Each part declares its own block as a dataclass and reads it with `section`."""

    home: Path
    owner: tuple[str, ...] = (LOCAL_PEER,)
    """The peers who are the owner: `local`, and the identities that the user linked."""
    store: Path | None = None
    """The folder of our databases, or None while persistence is off."""
    filter_enabled: bool = True
    blocks: Mapping[str, object] = field(default_factory=dict, repr=False)

    @classmethod
    def load(cls, home: StrPath | None = None, *, store: StrPath | None = None) -> "Config":
        """Read the settings of `home` (default: `hermes_home()`). A `store` folder switches persistence on."""
        folder = hermes_home() if home is None else user_path(home)
        file = folder / SETTINGS_FILE
        blocks = _parse(read_text(file), file) if _is_there(file) else {}
        linked = os.environ.get("HERMES_SYNAPSE_OWNER", "").strip() or blocks.get("owner")
        persistent = convert(bool, blocks.get("persistence") or False, f"{file}: persistence")
        if store is None and env_flag("HERMES_PERSISTENCE_ENABLED", persistent):
            store = folder
        return cls(
            home=folder,
            owner=tuple(dict.fromkeys([LOCAL_PEER, *map(parse_peer, identities(linked))])),
            store=None if store is None else user_path(store),
            filter_enabled=env_flag("HERMES_SENSITIVE_FILTER_ENABLED", True),
            blocks=blocks,
        )

    def section(self, name: str, kind: type[T]) -> T:
        """The block `name` as an instance of the dataclass `kind`."""
        return bind(kind, self.blocks.get(name), f"{self.home / SETTINGS_FILE}: {name}")

    def store_path(self, name: str) -> Path | None:
        """Where the file `name` is kept, or None while persistence is off."""
        if self.store is None:
            return None
        # A variable moves one file out of the home; a folder that the caller chose overrides it.
        moved = os.environ.get(_STORE_VARIABLES[name]) if name in _STORE_VARIABLES and self.store == self.home else None
        return user_path(moved) if moved else self.store / name

    def require_store_path(self, name: str) -> Path:
        """`store_path` for a command whose work would be lost without a file."""
        path = self.store_path(name)
        if path is None:
            raise InputError(
                "persistence is off, so there is no store. Switch it on with --store DIR, with "
                f"HERMES_PERSISTENCE_ENABLED=true, or with `persistence: true` in {self.home / SETTINGS_FILE}"
            )
        return path


def parse_peer(text: str) -> str:
    """The canonical spelling of a peer: `local`, or `platform:user_id` with the platform in lower case."""
    platform, colon, user = (part.strip() for part in text.partition(":"))
    if not colon and platform.lower() == LOCAL_PEER:
        return LOCAL_PEER
    if not (platform and user):
        raise InputError(f"{text!r} is not a peer: write `local` or `platform:user_id`, such as telegram:1001")
    return f"{platform.lower()}:{user}"


def _is_there(file: Path) -> bool:
    """`Path.is_file` raises for a folder that we may not enter, or from Python 3.14 takes it for an empty one."""
    try:
        return stat.S_ISREG(file.stat().st_mode)
    except (FileNotFoundError, NotADirectoryError):
        return False
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from None


@lru_cache(maxsize=8)
def _parse(text: str, file: Path) -> dict[str, object]:
    return by_name(parse_yaml(text, file), _NAMES, str(file))


def identities(owner: object) -> list[str]:
    """The peers in a value of the setting `owner`. YAML reads `[telegram: 1001]`, with a space, as a block."""
    peers: list[str] = []
    for item in owner if isinstance(owner, list) else [owner] if owner else []:
        if isinstance(item, dict):
            peers += [f"{key}:{user}" for key, ids in item.items() for user in convert(tuple[str, ...], ids, "owner")]
        else:
            peers += (peer.strip() for peer in _BETWEEN_PEERS.split(convert(str, item, "owner")) if peer.strip())
    return peers
