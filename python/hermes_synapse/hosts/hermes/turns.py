"""What the host says of a turn. It is read on the host's thread, where its context variables are bound."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple, Protocol

History = Sequence[Mapping[str, Any]]
"""A conversation in the host's form, which is that of chat completions."""


class Place(NamedTuple):
    """Where a message came from. Whatever the host did not say is empty."""

    platform: str = ""
    user: str = ""
    chat: str = ""
    key: str = ""
    """The session key, such as `agent:main:telegram:dm:1001`."""
    source: str = ""
    """The label given with `--source`."""
    delivery: str = ""
    """The first chat that a cron job's answer goes to, as `platform:chat_id`."""


@dataclass(frozen=True)
class Turn:
    session: str
    platform: str
    sender: str
    message: str
    place: Place = field(default_factory=Place)
    parent: "Turn | None" = None
    """The turn that started this sub-agent."""


class Host(Protocol):
    def home(self) -> Path:
        """That of the current turn: one gateway may serve several profiles."""

    def place(self) -> Place: ...


class RunningHost:
    """The Hermes Agent in whose process we are."""

    def home(self) -> Path:
        return Path(import_module("hermes_constants").get_hermes_home())

    def place(self) -> Place:
        bound = import_module("gateway.session_context").get_session_env
        platform, *rest = (
            bound(f"HERMES_SESSION_{name}") for name in ("PLATFORM", "USER_ID", "CHAT_ID", "KEY", "SOURCE")
        )
        target, chat = (bound(f"HERMES_CRON_AUTO_DELIVER_{name}") for name in ("PLATFORM", "CHAT_ID"))
        return Place(platform.lower(), *rest)._replace(delivery=f"{target.lower()}:{chat}" if target and chat else "")
