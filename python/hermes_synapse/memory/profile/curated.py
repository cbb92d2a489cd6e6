"""Curated memory: the most valuable facts, as two lists that fit a system prompt."""

import sqlite3
from collections.abc import Sequence
from dataclasses import dataclass

from hermes_synapse.memory.extraction import Statement
from hermes_synapse.memory.facts import reading, rows
from hermes_synapse.memory.facts.model import Fact
from hermes_synapse.memory.messages import Scope
from hermes_synapse.memory.messages.schema import numbers
from hermes_synapse.memory.parts import Parts
from hermes_synapse.memory.rendering import block, one_line, section

_HEADINGS = {"user": "USER PROFILE:", "memory": "MEMORY:"}
_FRAME = len(block(section(heading, [""]) for heading in _HEADINGS.values())) - 2 * len("\n- ")
# No entry is shorter than this, which bounds how many are worth reading.
_SHORTEST_ENTRY = 6


@dataclass(frozen=True)
class Curated:
    user: tuple[str, ...]
    """Who they are."""
    memory: tuple[str, ...]
    """Their environment, conventions and notes."""

    @property
    def text(self) -> str:
        """Both lists, fenced. Empty if both are."""
        return block([section(_HEADINGS["user"], self.user), section(_HEADINGS["memory"], self.memory)])


def curate(parts: Parts, connection: sqlite3.Connection, scope: Scope) -> Curated:
    """If the facts do not all fit, those that begin alike share a line, and then the least valuable are left out."""
    budget = parts.settings.curated_chars
    best = reading.most_valuable(connection, scope, budget // _SHORTEST_ENTRY, level="explicit")
    facts = reading.load(connection, best)
    whole = _gather([(fact.target, one_line(fact.text)) for fact in facts])
    if len(whole.text) <= budget:
        return whole
    said = {entry.row: entry.claim for entry in rows.entries(connection, f"row IN ({numbers(best)})")}
    lines: dict[tuple[str, str], str] = {}
    room = budget - _FRAME
    for fact, claim in zip(facts, map(said.__getitem__, best), strict=True):
        place = fact.target, _opening(fact, claim) or fact.id
        if place in lines:
            longer = lines[place] + parts.lexicon.phrase(claim.language, "wording", "comma") + one_line(claim.value)
            cost = len(longer) - len(lines[place])
        else:
            longer = one_line(fact.text).rstrip(".。")
            cost = len(f"\n- {longer}")
        if cost <= room:
            lines[place], room = longer, room - cost
    return _gather([(target, text) for (target, _), text in lines.items()])


def _opening(fact: Fact, claim: Statement) -> str:
    """The words before the value, if the fact ends with it and others could follow: "I like " of "I like tea"."""
    text = fact.text.rstrip(".。")
    return text.removesuffix(claim.value) if text.endswith(claim.value) and not claim.single else ""


def _gather(lines: Sequence[tuple[str, str]]) -> Curated:
    return Curated(*(tuple(text for target, text in lines if target == wanted) for wanted in _HEADINGS))
