"""Facts as text for a model."""

from collections.abc import Iterable

from hermes_synapse.memory.facts.model import Fact
from hermes_synapse.text.fence import fence

RELEVANT = "What the user has said that bears on this message:"


def one_line(text: str) -> str:
    """`text` without line breaks, so that it cannot pass for a heading or a further item."""
    return " ".join(text.split())


def line(fact: Fact) -> str:
    return one_line(fact.text) + (" (a guess, open to revision)" if fact.level == "inductive" else "")


def section(heading: str, lines: Iterable[str]) -> str:
    """A list under its heading, or nothing if the list is empty."""
    items = [f"- {each}" for each in lines]
    return "\n".join([heading, *items]) if items else ""


def block(sections: Iterable[str]) -> str:
    """The sections that have content, fenced so that they are never learned from. Empty if none has."""
    body = "\n\n".join(filter(None, sections))
    return fence(body) if body else ""


def format_facts(facts: Iterable[Fact]) -> str:
    """Recalled facts, ready to be added to a prompt."""
    return block([section(RELEVANT, map(line, facts))])
