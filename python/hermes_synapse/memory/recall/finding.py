"""Recall on request, and recall that offers itself during a conversation."""

import math
from dataclasses import dataclass, field

from hermes_synapse.memory.dreamer import last_consolidated
from hermes_synapse.memory.facts import reading
from hermes_synapse.memory.facts.model import Fact
from hermes_synapse.memory.messages import Scope
from hermes_synapse.memory.parts import Parts
from hermes_synapse.memory.recall.question import read_question
from hermes_synapse.memory.recall.ranking import Search
from hermes_synapse.text.fence import is_ours


def find(
    parts: Parts,
    query: str,
    scope: Scope,
    count: int,
    *,
    rerank: bool = True,
    consolidated: bool = False,
    **equal: object,
) -> list[Fact]:
    """The current facts in `scope` that answer `query` and have the values in `equal`, best first."""
    question = read_question(parts.lexicon, query)
    with parts.db.read() as connection:
        last_row = last_consolidated(connection, scope) if consolidated else math.inf
        if question.overview:
            found = reading.load(connection, reading.most_valuable(connection, scope, count, last_row, **equal))
        else:
            search = Search(connection, parts.settings, question, scope, equal, last_row)
            found = search.best(count, floor=parts.settings.recall_floor, rerank=rerank)
    # A provider knows nothing of our filters.
    if parts.link is None or consolidated or any(value is not None for value in (scope.since, *equal.values())):
        return found
    return parts.link.supplement(found, query, scope, count)


@dataclass
class Offers:
    """Proactive recall in one conversation."""

    turn: int = 0
    offered: dict[str, int] = field(default_factory=dict)
    """The turn at which each fact was last offered, by id."""

    def next_turn(self, parts: Parts, scope: Scope, message: str) -> list[Fact]:
        """The facts that `message` calls for, except those that it states itself and those just offered."""
        settings = parts.settings
        self.turn += 1
        since = self.turn - settings.proactive_quiet_turns
        self.offered = {id_: turn for id_, turn in self.offered.items() if turn >= since}
        question = read_question(parts.lexicon, message)
        if question.small_talk or is_ours(message):
            return []
        with parts.db.read() as connection:
            search = Search(connection, settings, question, scope, {})
            found = search.best(settings.proactive_facts + len(self.offered) + 1, floor=settings.proactive_floor)
        said = message.casefold()
        fresh = [fact for fact in found if fact.id not in self.offered and fact.text.casefold() not in said]
        self.offered.update((fact.id, self.turn) for fact in fresh[: settings.proactive_facts])
        return fresh[: settings.proactive_facts]
