"""What the reader returns, and the slots that every language fills."""

from dataclasses import dataclass
from typing import Literal, NamedTuple


class Slot(NamedTuple):
    kind: str
    single: bool = False


SLOTS = {
    "name": Slot("identity", single=True),
    "age": Slot("identity", single=True),
    "birthday": Slot("identity", single=True),
    "origin": Slot("identity", single=True),
    "residence": Slot("identity", single=True),
    "timezone": Slot("identity", single=True),
    "employer": Slot("identity", single=True),
    "occupation": Slot("identity", single=True),
    "marital": Slot("identity", single=True),
    "trait": Slot("identity"),
    "speaks": Slot("identity"),
    "studies": Slot("identity"),
    "family": Slot("identity"),
    "pet": Slot("identity"),
    "allergy": Slot("identity"),
    "health": Slot("identity"),
    "diet": Slot("preference", single=True),
    "favorite": Slot("preference", single=True),
    "likes": Slot("preference"),
    "opinion": Slot("preference"),
    "consumes": Slot("habit"),
    "does": Slot("habit"),
    "uses": Slot("environment"),
    "setup": Slot("environment", single=True),
    "convention": Slot("environment"),
    "decision": Slot("decision"),
    "reply_language": Slot("instruction", single=True),
    "instruction": Slot("instruction"),
    "my": Slot("fact", single=True),
    "has": Slot("fact"),
    "detail": Slot("fact"),
    "note": Slot("fact"),
}

# What a person does with a thing. These share their keys, since "I gave up coffee" bears on "I love coffee".
STANCES = frozenset({"likes", "consumes", "does", "uses", "has", "decision"})


@dataclass(frozen=True, slots=True)
class Statement:
    """One durable thing that a person said about themselves."""

    text: str
    """Short, in the person's language, and readable alone."""
    kind: str
    """identity, preference, habit, decision, instruction, environment or fact."""
    slot: str
    """The same in every language: `residence`, `likes`, or with an aspect, `favorite:color`."""
    value: str
    """What fills the slot, in the person's words."""
    positive: bool
    single: bool
    """Whether the slot holds one value only."""
    topic: str
    """The value in a normal form, for comparing."""
    language: str
    ended: bool = False
    """Whether it tells of a stop: "no longer", "gave up"."""
    instead_of: str = ""
    """The topic that the value is set against: "from Vim", "rather than coffee"."""

    def __str__(self) -> str:
        return self.text

    @property
    def key(self) -> str:
        """What to file the statement under, so that `candidate_keys` of a later one finds it."""
        if self.single:
            return "setup" if self.slot.startswith("setup:") else self.slot
        return stance_key(self.topic) if self.slot in STANCES else f"{self.slot}={self.topic}"


def stance_key(topic: str) -> str:
    return f"about={topic}"


@dataclass(frozen=True, slots=True)
class Directive:
    """A request to remember or to forget."""

    action: Literal["remember", "forget"]
    text: str
    """The words that follow the request."""
    statements: tuple[Statement, ...]
    """What those words state. For "forget" it may be empty: "forget my address"."""


class Reading(NamedTuple):
    """All that a message holds. What it asks to remember is among the facts; what it asks to forget is not."""

    facts: tuple[Statement, ...] = ()
    directives: tuple[Directive, ...] = ()
