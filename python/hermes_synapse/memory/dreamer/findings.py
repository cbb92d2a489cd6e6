"""What a dream proposes, whether the rules or a model found it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from hermes_synapse.memory.extraction import Statement
from hermes_synapse.memory.facts.claims import NOTE
from hermes_synapse.memory.facts.rows import Entry


class Pattern(NamedTuple):
    claim: Statement
    premises: Sequence[Entry]


@dataclass
class Findings:
    rewordings: list[tuple[Entry, Entry]] = field(default_factory=list)
    """Pairs that say the same."""
    contradictions: list[tuple[Entry, Entry]] = field(default_factory=list)
    patterns: list[Pattern] = field(default_factory=list)


def fullness(fact: Entry) -> tuple[bool, int]:
    """Of rewordings, the one for which this is largest is kept. A note comes last: a later change would miss it."""
    return fact.claim.slot != NOTE, len(fact.claim.text)


def pattern_claim(text: str, about: str, *, positive: bool = True) -> Statement:
    """Patterns with the same `about` and sign are versions of one."""
    return Statement(text, "preference", "pattern", about, positive, single=False, topic=about, language="en")
