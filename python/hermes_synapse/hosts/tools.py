"""The memory tools that a host gives its model. Who is asking, and who will read the answer, is never an argument."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from hermes_synapse._base.times import local_time
from hermes_synapse.app.erasing import caveats
from hermes_synapse.app.resident import Caller, Resident
from hermes_synapse.context.briefs.excerpts import Passages
from hermes_synapse.errors import InputError
from hermes_synapse.hosts.tool_schemas import TOOLS
from hermes_synapse.memory import Fact
from hermes_synapse.memory.holdings import stored_messages
from hermes_synapse.memory.messages import Hit, Scope
from hermes_synapse.text.budget import count_tokens
from hermes_synapse.text.fence import defuse, fence, is_ours
from hermes_synapse.text.tokens import query_terms
from hermes_synapse.transcripts import UNDATED

_EXCERPT_TOKENS = 200
_LISTED_CARDS = 50


class Tools(NamedTuple):
    """The tools of `TOOLS`, for one caller. They read the store as of the last `resident.sync()`.

    Each returns text for the model, in which whatever was recalled is fenced. A refusal is an `InputError`.
    """

    resident: Resident
    caller: Caller

    def call(self, name: str, arguments: Mapping[str, Any] | None) -> str:
        """Run the tool `name` with a model's `arguments`, which are checked against its schema."""
        if name not in TOOLS:
            raise InputError(f"there is no tool {name!r}; there are {', '.join(TOOLS)}")
        tool: Callable[..., str] = getattr(self, name)
        return tool(**TOOLS[name].checked(name, arguments))

    def brief(self, query: str | None = None, tokens: int | None = None) -> str:
        return self.resident.brief(query, self.caller, tokens).text or "There is nothing to brief you on."

    def search(self, query: str, limit: int = 8) -> str:
        memory, caller = self.resident.memory, self.caller
        facts = memory.recall(query, limit, peer=caller.peer, agent=caller.agent, chat=caller.chat)
        # A group may hear what any of its members said there. The output of jobs draws on more than that.
        if caller.chat is None:
            scope = Scope(self.resident.peers(caller), caller.agent)
        else:
            scope = Scope(None, caller.agent, caller.chat, automated=False)
        hits, wanted = stored_messages(memory).search(query, scope, limit), frozenset(query_terms(query))
        lines = [
            *(["Facts:", *map(fact_line, facts)] if facts else []),
            *(["Messages:", *(_hit_line(hit, wanted) for hit in hits)] if hits else []),
        ]
        return fence("\n".join(lines)) if lines else "Nothing was found."

    def remember(self, text: str) -> str:
        caller = self._author()
        if is_ours(text):
            raise InputError("that text was recalled from memory, so it is not kept again")
        fact = self.resident.memory.remember(text, peer=caller.peer, agent=caller.agent, chat=caller.chat)
        lines = [f"Remembered as {fact.id}: {defuse(fact.text)}"]
        if fact.redacted:
            lines.append(f"Removed from it first: {', '.join(fact.redacted)}.")
        if self.resident.config.store is None:
            lines.append("Persistence is off, so it lasts only until this process ends.")
        return "\n".join(lines)

    def forget(self, id: str) -> str:
        memory, caller = self.resident.memory, self._author()
        fact = memory.why(id, peer=caller.peer, agent=caller.agent, chat=caller.chat).fact
        memory.forget(fact.id, peer=caller.peer, agent=caller.agent)
        done = f"Erased {fact.id}, what was concluded from it, and the stored messages that said it."
        return "\n".join([done, *(f"Note: {text}." for text in caveats(memory))])

    def skills(self, goal: str | None = None) -> str:
        if not self.caller.is_owner_alone(self.resident.config):
            raise InputError("learned procedures are the owner's, and are not shown in this conversation")
        skills = self.resident.skills
        if not goal:
            lines = [f"- {card.task_type}: {card.description}" for card in skills.cards()[:_LISTED_CARDS]]
            return fence("\n".join(lines)) if lines else "No procedure has been learned yet."
        card = skills.find(goal)
        return fence(f"{card.name}\n{card.text}") if card else "No learned procedure is like that."

    def _author(self) -> Caller:
        if not self.caller.teaches:
            raise InputError("memory can be changed only in a turn that a known person wrote")
        return self.caller


def fact_line(fact: Fact) -> str:
    return f"- [{fact.id}] {' '.join(fact.text.split())}"


def _hit_line(hit: Hit, wanted: frozenset[str]) -> str:
    text = hit.text
    if count_tokens(text) > _EXCERPT_TOKENS:
        text = Passages(text).excerpt(wanted, _EXCERPT_TOKENS)
    day = "" if hit.time == UNDATED else f"{local_time(hit.time):%Y-%m-%d} "
    who = "automated" if hit.automated else hit.speaker or (hit.peer if hit.group and hit.role == "user" else hit.role)
    return f"- {day}{who}: {' '.join(text.split())}"
