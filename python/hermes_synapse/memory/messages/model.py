"""A stored message, and which messages a read may see."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from operator import attrgetter

MAIN_AGENT = "main"

MessageId = str | int


@dataclass(frozen=True, slots=True)
class StoredMessage:
    """A message after redaction."""

    row: int
    """Its number in this store. Numbers rise in order of arrival and are never used again."""
    id: MessageId
    """As it was given. It is unique within a session."""
    text: str
    time: float
    session: str
    role: str
    speaker: str | None
    agent: str
    peer: str
    chat: str
    group: bool
    automated: bool
    certain: bool
    """Whether the host vouches for `peer`."""


_values = attrgetter(*(field.name for field in fields(StoredMessage)))


@dataclass(frozen=True, slots=True)
class Hit(StoredMessage):
    """A message that a search found. Scores compare only within one search."""

    score: float


def scored(message: StoredMessage, score: float) -> Hit:
    return Hit(*_values(message), score)  # type: ignore[call-arg]


@dataclass(frozen=True)
class Scope:
    """The messages that meet all of these conditions. None sets no condition."""

    peers: Sequence[str] | None
    """Spelt as `parse_peer` spells them. It has no default, so that nobody reads everyone's messages by accident."""
    agent: str | None = None
    chat: str | None = None
    since: float | None = None
    until: float | None = None
    """Exclusive."""
    role: str | None = None
    automated: bool | None = None
