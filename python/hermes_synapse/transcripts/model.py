"""What the readers return, whichever host wrote it."""

from dataclasses import dataclass
from typing import NamedTuple

from hermes_synapse.config import LOCAL_PEER

MAIN_AGENT = "main"
UNDATED = 0.0
"""The time of a turn that its host did not date."""


@dataclass(frozen=True, slots=True)
class Origin:
    """Where a turn was said and by whom. Turns that agree on all of it share one object."""

    session: str
    agent: str = MAIN_AGENT
    peer: str = LOCAL_PEER
    """The person who spoke, or whom the assistant answered. `platform:unknown` if the host did not record it."""
    chat: str = LOCAL_PEER
    """`local`, or `platform:chat_id`."""
    group: bool = False
    speaker: str | None = None
    """The display name, where the host wrote one."""
    automated: bool = False
    """Cron, a sub-agent, a host's notice, or one of our own tasks."""
    certain: bool = True
    """Whether the host vouches for `peer`."""


class Turn(NamedTuple):
    """Something that a user or the assistant said. A tuple, because histories hold them by the hundred thousand."""

    id: str
    """Unique in its source, and the same on every read."""
    role: str
    """`user` or `assistant`."""
    text: str
    time: float
    origin: Origin


@dataclass(slots=True)
class ToolCall:
    name: str
    arguments: object
    time: float
    seconds: float | None = None
    """From the stored call to the stored result."""
    ok: bool | None = None
    """None if no result was stored."""
    error: str | None = None


@dataclass(slots=True)
class Request:
    """What a user, a job or a parent agent asked for, and the tools that were called for it."""

    goal: Turn
    calls: list[ToolCall]
    answer: Turn | None = None
    """What the assistant said after its last call. None while it is at work, or if it was interrupted."""


@dataclass(frozen=True)
class Curated:
    """The entries of `USER.md` and `MEMORY.md`. They are the owner's."""

    user: tuple[str, ...] = ()
    memory: tuple[str, ...] = ()
