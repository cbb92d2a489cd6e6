"""The context of a turn: a base layer about the person and the session, and a supplement for the message."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Generic, TypeVar

from hermes_synapse.memory.facts import reading
from hermes_synapse.memory.facts.model import Fact
from hermes_synapse.memory.messages import Scope
from hermes_synapse.memory.parts import Parts
from hermes_synapse.memory.profile.card import card
from hermes_synapse.memory.profile.summary import summarise
from hermes_synapse.memory.recall.finding import find
from hermes_synapse.memory.rendering import RELEVANT, block, line, section
from hermes_synapse.text.budget import count_tokens

T = TypeVar("T")

_HEADINGS = {
    "summary": "This conversation so far:",
    "representation": "More about the user:",
    "card": "The user, in their own words:",
    "supplement": RELEVANT,
}
_TRIMMING_ORDER = ("summary", "representation", "supplement", "card")


@dataclass(frozen=True)
class Context:
    """The lines of each part that fit the budget."""

    summary: tuple[str, ...] = ()
    representation: tuple[str, ...] = ()
    card: tuple[str, ...] = ()
    supplement: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        """All parts, fenced. Empty if all are."""
        return block(section(heading, getattr(self, name)) for name, heading in _HEADINGS.items())


@dataclass
class Layer(Generic[T]):
    """A value that is built again after a number of turns, or as soon as anything was removed from the store."""

    value: T | None = None
    age: int = 0
    removals: int = -1

    def next_turn(self, cadence: int, removals: int, build: Callable[[], T]) -> T:
        if self.value is None or self.age >= cadence or self.removals != removals:
            self.value, self.age, self.removals = build(), 0, removals
        self.age += 1
        return self.value


@dataclass
class Layers:
    """The context of one conversation from turn to turn."""

    base: Layer[Context] = field(default_factory=Layer)
    supplement: Layer[Sequence[Fact]] = field(default_factory=Layer)

    def next_turn(self, parts: Parts, scope: Scope, session: str, message: str, tokens: int) -> Context:
        settings = parts.settings
        with parts.db.read() as connection:
            removals = reading.removals(connection)
        base = self.base.next_turn(settings.base_cadence, removals, lambda: _base(parts, scope, session))
        relevant = self.supplement.next_turn(
            settings.supplement_cadence, removals, lambda: find(parts, message, scope, settings.supplement_facts)
        )
        supplement = tuple(text for text in map(line, relevant) if text not in base.card)
        representation = tuple(text for text in base.representation if text not in supplement)
        return _trimmed(replace(base, representation=representation, supplement=supplement), tokens)


def _base(parts: Parts, scope: Scope, session: str) -> Context:
    count = parts.settings.representation_facts
    with parts.db.read() as connection:
        on_card = tuple(map(line, card(connection, parts.settings, scope)))
        best = reading.load(connection, reading.most_valuable(connection, scope, count + len(on_card)))
    others = [text for text in map(line, best) if text not in on_card]
    return Context(tuple(summarise(parts, scope, session)), tuple(others[:count]), on_card)


def _trimmed(context: Context, tokens: int) -> Context:
    for name in _TRIMMING_ORDER:
        while (lines := getattr(context, name)) and count_tokens(context.text) > tokens:
            # A summary loses its start, which matters least by now. The other lists have their best first.
            context = replace(context, **{name: lines[1:] if name == "summary" else lines[:-1]})
    return context
