"""A fact as callers see it, and as it is handed to the ledger."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from hermes_synapse.memory.extraction import Statement
from hermes_synapse.memory.messages import StoredMessage

Level = Literal["explicit", "deductive", "inductive"]
State = Literal["current", "replaced", "merged", "archived"]
Target = Literal["user", "memory"]


@dataclass(frozen=True, slots=True)
class Fact:
    """One thing known about a person or their environment. Times are Unix seconds."""

    id: str
    text: str
    kind: str
    """identity, preference, habit, decision, instruction, environment, fact, or what `remember` was given."""
    level: Level
    """Said, following directly from something said, or a revisable pattern."""
    state: State
    domain: str
    target: Target
    confidence: float
    support: int
    """How many times it was said; for a conclusion, how many facts it rests on."""
    stated_at: float
    confirmed_at: float
    agent: str
    peer: str
    chat: str
    category: str | None
    context: str | None
    tags: tuple[str, ...]
    metadata: Mapping[str, Any] = field(hash=False)
    score: float = field(default=0.0, compare=False)
    """Set by a recall. Scores compare only within one."""
    redacted: tuple[str, ...] = field(default=(), compare=False)
    """Set by `remember`: the kinds of secret that it removed."""

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True, slots=True)
class Source:
    """One time that a fact was said, or talked away."""

    time: float
    message: StoredMessage | None
    """None if the fact came through `remember`, or if the message was erased with another fact."""
    retracts: bool


@dataclass(frozen=True, slots=True)
class Explanation:
    """Why a fact is held, or no longer held."""

    fact: Fact
    sources: tuple[Source, ...]
    premises: tuple["Explanation", ...]
    replaces: tuple[Fact, ...]
    replaced_by: Fact | None


@dataclass(frozen=True, slots=True)
class Draft:
    """A fact about to be stored. Its text and details are already redacted."""

    claims: tuple[Statement, ...]
    """The first is the fact itself. Further ones are what else it says, and only serve to replace older facts."""
    agent: str
    peer: str
    chat: str
    time: float
    message: int | None = None
    """The row of the message that says it."""
    level: Level = "explicit"
    premises: tuple[int, ...] = ()
    confidence: float = 0.9
    remembered: bool = False
    """Whether someone asked for it to be kept."""
    id: str | None = None
    kind: str | None = None
    target: Target | None = None
    category: str | None = None
    context: str | None = None
    tags: tuple[str, ...] = ()
    metadata: Mapping[str, Any] = field(default_factory=dict)
