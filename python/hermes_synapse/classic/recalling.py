"""The original's modules `recall`, `contextual_recall` and `proactive_recall`, over `Memory`."""

import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass

from hermes_synapse.classic.insights import shared_memory
from hermes_synapse.memory import Fact, format_facts


def contextual_recall(query: str, days: float | None = 7, top_k: int = 5, force_all: bool = False) -> list[Fact]:
    """The facts of the last `days` that answer `query`, those of its domain first.

    Once a consolidation has run, the facts that none has seen count only with `force_all`.
    """
    return shared_memory().recall(query, top_k, days=days, consolidated=not force_all)


def recall(query: str, days: float | None = 7, top_k: int = 5) -> list[Fact]:
    """`contextual_recall` without the preference for a domain."""
    return shared_memory().recall(query, top_k, days=days, consolidated=True, rerank=False)


def format_contextual_facts(facts: Iterable[Fact]) -> str:
    """Text for a prompt, fenced so that it is never learned from. Empty without facts."""
    return format_facts(facts)


def clear_cache() -> None:
    """There is nothing to clear: each recall reads the store, so no answer is ever stale."""


@dataclass(frozen=True)
class Awareness:
    """What one message called for."""

    triggered: bool
    facts: list[Fact]


class ProactiveRecall:
    """Watches one conversation. Unless `silence`, it says on stderr when it has recalled something."""

    def __init__(self, silence: bool = True) -> None:
        self.silence = silence
        self._session = os.urandom(8).hex()

    def process(self, message: str) -> Awareness:
        """It stays quiet on small talk, and on what it has just offered."""
        facts = shared_memory().proactive(message, session=self._session)
        if facts and not self.silence:
            print(f"Facts recalled: {len(facts)}", file=sys.stderr)
        return Awareness(bool(facts), facts)

    def format_for_context(self, awareness: Awareness) -> str:
        return format_facts(awareness.facts)
