"""The public face of memory."""

import time as clock
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, get_args

from hermes_synapse._base.files import StrPath
from hermes_synapse._base.times import Time, to_seconds
from hermes_synapse.config import LOCAL_PEER, Config, parse_peer
from hermes_synapse.errors import InputError
from hermes_synapse.memory import arguments
from hermes_synapse.memory.conversations import Conversations
from hermes_synapse.memory.deriver import Deriver
from hermes_synapse.memory.dreamer import Dream, dream
from hermes_synapse.memory.facts import erasure, reading
from hermes_synapse.memory.facts.model import Draft, Explanation, Fact, State, Target
from hermes_synapse.memory.facts.schema import column, within
from hermes_synapse.memory.messages import Hit, Scope
from hermes_synapse.memory.messages.incoming import stored_ids, stored_session
from hermes_synapse.memory.messages.model import MAIN_AGENT, MessageId
from hermes_synapse.memory.parts import Parts
from hermes_synapse.memory.profile.card import card
from hermes_synapse.memory.profile.curated import Curated, curate
from hermes_synapse.memory.profile.layers import Context
from hermes_synapse.memory.recall.finding import find
from hermes_synapse.memory.rendering import line
from hermes_synapse.memory.transfer import exporting, files, importing
from hermes_synapse.memory.transfer.lines import Transferred


class Memory:
    """Messages, and the facts learned from them, in the file `path` or (None) in this process only.

    Threads may share one, and processes may share its file. Everything belongs to an `agent`, a `peer` and a `chat`.
    A read sees one agent and one person: the peer, and for the owner all linked identities. When its output is for a
    group, pass that `chat`, and it draws on nothing else.
    """

    def __init__(self, path: StrPath | None = None, *, config: Config | None = None) -> None:
        self._parts = Parts(path, config or Config.load())
        self._deriver = Deriver(self._parts)
        self._conversations = Conversations()

    def add_messages(
        self,
        messages: Iterable[Mapping[str, Any]],
        *,
        peer: str = LOCAL_PEER,
        agent: str = MAIN_AGENT,
        chat: str | None = None,
        group: bool = False,
        automated: bool = False,
    ) -> int:
        """Redact and store messages, all or none, and return how many were new. `derive` learns from them."""
        return len(
            self._parts.messages.add(messages, peer=peer, agent=agent, chat=chat, group=group, automated=automated)
        )

    def search(
        self,
        query: str,
        k: int = 10,
        *,
        peer: str = LOCAL_PEER,
        agent: str = MAIN_AGENT,
        chat: str | None = None,
        since: Time | None = None,
        now: Time | None = None,
    ) -> list[Hit]:
        """The messages that best answer `query`. `now` anchors words such as "yesterday"."""
        scope = replace(self._scope(peer, agent, chat), since=None if since is None else to_seconds(since, "since"))
        return self._parts.messages.search(query, scope, k, now=None if now is None else to_seconds(now, "now"))

    def observe(
        self,
        text: str,
        *,
        role: str = "user",
        peer: str = LOCAL_PEER,
        agent: str = MAIN_AGENT,
        chat: str | None = None,
        group: bool = False,
        automated: bool = False,
        certain: bool = True,
        session: str | None = None,
        id: MessageId | None = None,
        time: Time | None = None,
    ) -> list[Fact]:
        """Store a message and learn from it. Returns the facts that it stated or confirmed.

        Only a user's own turn teaches: not an `automated` one, nor one whose author is not `certain`.
        """
        parts = self._parts
        message = {"text": text, "role": role, "certain": certain, "session": session, "id": id, "time": time}
        added = parts.messages.add([message], peer=peer, agent=agent, chat=chat, group=group, automated=automated)
        learned = [row for each in parts.messages.get(added) for row in self._deriver.derive_now(each)]
        with parts.db.read() as connection:
            return reading.load(connection, list(dict.fromkeys(learned)))

    def derive(self, *, progress: Callable[[int, int], object] | None = None) -> int:
        """Learn from all unread messages, and return how many facts they stated. Calls `progress(done, total)`."""
        return self._deriver.catch_up(progress)

    def withdraw(self, session: str, ids: Iterable[MessageId] | None = None, *, agent: str = MAIN_AGENT) -> int:
        """Delete a session's undone messages (default: all) and their effect on facts. Returns their number."""
        if isinstance(ids, str) or not isinstance(ids, Iterable | None):
            raise InputError("ids must be a list of message ids, not one id")
        parts, wanted = self._parts, None if ids is None else stored_ids(ids)
        with parts.db.write():
            stored = parts.messages.session_rows(stored_session(session), arguments.name(agent, "agent"))
            rows = [row for row, id_ in stored.items() if wanted is None or id_ in wanted]
            parts.withdraw(rows)
        return len(rows)

    def remember(
        self,
        text: str,
        *,
        peer: str = LOCAL_PEER,
        agent: str = MAIN_AGENT,
        chat: str | None = None,
        kind: str | None = None,
        target: Target | None = None,
        category: str | None = None,
        tags: Iterable[str] = (),
        context: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        confidence: float = 1.0,
        time: Time | None = None,
    ) -> Fact:
        """Keep `text` as one fact, as written but for its secrets. The result's `redacted` names their kinds."""
        self._scope(peer, agent, chat)
        peer = parse_peer(peer)
        given = Draft(
            claims=(),
            agent=str(agent),
            peer=peer,
            chat=peer if chat is None else str(chat),
            time=clock.time() if time is None else to_seconds(time),
            confidence=confidence,
            remembered=True,
            kind=kind,
            target=target,
            category=category,
            context=context,
            tags=arguments.tags(tags),
            metadata={} if metadata is None else metadata,
        )
        draft, removed = arguments.redacted_draft(self._parts, text, given)
        with self._parts.db.write() as connection:
            (fact,) = reading.load(connection, [self._parts.ledger.learn(draft)])
        return replace(fact, redacted=removed)

    def recall(
        self,
        query: str,
        k: int = 5,
        *,
        peer: str = LOCAL_PEER,
        agent: str = MAIN_AGENT,
        chat: str | None = None,
        days: float | None = None,
        domain: str | None = None,
        category: str | None = None,
        rerank: bool = True,
        consolidated: bool = False,
    ) -> list[Fact]:
        """The current facts that answer `query`, best first; none if it is about something else.

        `days` keeps those stated or confirmed that recently, and `consolidated` those that a call of `dream` has seen.
        `rerank` favours the query's domain.
        """
        return find(
            self._parts,
            arguments.text(query, "a query"),
            replace(self._scope(peer, agent, chat), since=arguments.days_ago(days)),
            arguments.count(k, "k"),
            rerank=rerank,
            consolidated=consolidated,
            **arguments.filters(self._parts, domain, category),
        )

    def facts(
        self,
        *,
        peer: str = LOCAL_PEER,
        agent: str = MAIN_AGENT,
        chat: str | None = None,
        state: State | None = "current",
        days: float | None = None,
        domain: str | None = None,
        category: str | None = None,
        limit: int | None = None,
    ) -> list[Fact]:
        """A person's facts, newest first. `state=None` includes those that were replaced, merged or archived."""
        scope = replace(self._scope(peer, agent, chat), since=arguments.days_ago(days))
        equal = arguments.filters(self._parts, domain, category)
        equal["state"] = arguments.one_of(state, "state", get_args(State))
        with self._parts.db.read() as connection:
            return reading.listing(
                connection, scope, None if limit is None else arguments.count(limit, "limit"), **equal
            )

    def why(
        self, fact_id: str, *, peer: str | None = None, agent: str | None = None, chat: str | None = None
    ) -> Explanation:
        """A fact's sources and premises, and what it replaced. With a `peer`, nobody else's id is known."""
        with self._parts.db.read() as connection:
            row = reading.row_of(connection, self._any_scope(peer, agent, chat), arguments.name(fact_id, "a fact's id"))
            if row is None:
                raise InputError(f"there is no fact with the id {fact_id!r}")
            (fact,) = reading.load(connection, [row])
            return reading.explain(connection, self._parts.messages, self._scope(fact.peer, fact.agent, chat), row)

    def forget(self, fact_id: str | Iterable[str], *, peer: str | None = None, agent: str | None = None) -> int:
        """Erase a fact or several, what was concluded from them and the messages that said them, from the disk too.

        Returns the number of facts erased: 0 for an unknown id. With a `peer`, nobody else's id is known.
        """
        parts, scope = self._parts, self._any_scope(peer, agent, None)
        several = isinstance(fact_id, Iterable) and not isinstance(fact_id, str)
        ids = [arguments.name(each, "a fact's id") for each in (fact_id if several else [fact_id])]
        self._deriver.catch_up(with_model=False)  # A message that nobody has read yet may say it too.
        with parts.db.write() as connection:
            rows = filter(None, (reading.row_of(connection, scope, each) for each in ids))
            return erasure.erase(parts.db, parts.messages, erasure.with_equivalents(connection, parts.ledger, rows))

    def clear(self, *, peer: str = LOCAL_PEER, agent: str | None = MAIN_AGENT, messages: bool = False) -> int:
        """`forget` all facts of a person (`agent=None`: of every agent), and with `messages` all their messages."""
        parts, scope = self._parts, self._any_scope(arguments.text(peer, "peer"), agent, None)
        self._deriver.catch_up(with_model=False)
        condition, parameters = within(scope)
        with parts.db.write() as connection:
            rows = column(connection, f"SELECT row FROM facts WHERE {condition}", *parameters)
            more = [message.row for message in parts.messages.iterate(scope)] if messages else []
            return erasure.erase(parts.db, parts.messages, rows, more)

    @property
    def erasure_pending(self) -> bool:
        """Whether bytes of what was erased may still be on disk."""
        return self._parts.db.erasure_pending

    def card(self, *, peer: str = LOCAL_PEER, agent: str = MAIN_AGENT, chat: str | None = None) -> list[str]:
        """At most 40 short, stable facts: identity and work, standing instructions, preferences."""
        with self._parts.db.read() as connection:
            return [line(fact) for fact in card(connection, self._parts.settings, self._scope(peer, agent, chat))]

    def curated(self, *, peer: str = LOCAL_PEER, agent: str = MAIN_AGENT, chat: str | None = None) -> Curated:
        """The most valuable facts as `USER PROFILE:` and `MEMORY:` lists, in at most 4,000 characters."""
        with self._parts.db.read() as connection:
            return curate(self._parts, connection, self._scope(peer, agent, chat))

    def context(
        self,
        message: str = "",
        *,
        session: str = "",
        tokens: int | None = None,
        peer: str = LOCAL_PEER,
        agent: str = MAIN_AGENT,
        chat: str | None = None,
    ) -> Context:
        """What the prompt for `message` should know, within `tokens`. Each call is one turn of `session`."""
        scope, message = self._scope(peer, agent, chat), arguments.text(message, "a message")
        budget = self._parts.settings.context_tokens if tokens is None else arguments.count(tokens, "tokens")
        with self._conversations.turn((scope, session := stored_session(session))) as conversation:
            return conversation.layers.next_turn(self._parts, scope, session, message, budget)

    def proactive(
        self,
        message: str,
        *,
        session: str = "",
        peer: str = LOCAL_PEER,
        agent: str = MAIN_AGENT,
        chat: str | None = None,
    ) -> list[Fact]:
        """The facts worth bringing up at this turn of `session`. None for small talk, and none just offered."""
        scope, message = self._scope(peer, agent, chat), arguments.text(message, "a message")
        with self._conversations.turn((scope, stored_session(session))) as conversation:
            return conversation.offers.next_turn(self._parts, scope, message)

    def dream(self, *, force: bool = False, peer: str = LOCAL_PEER, agent: str = MAIN_AGENT) -> Dream:
        """Derive, and then consolidate a person's facts if that is due or `force`d."""
        scope = self._scope(peer, agent, None)
        self.derive()
        return dream(self._parts, scope, force=force)

    def peers(self) -> list[str]:
        """Everyone of whom there are messages or facts."""
        with self._parts.db.read() as connection:
            with_facts = [peer for (peer,) in connection.execute("SELECT DISTINCT peer FROM facts")]
            return sorted({*with_facts, *self._parts.messages.peers()})

    def export_jsonl(self, file: files.File, *, peer: str | None = LOCAL_PEER, agent: str | None = None) -> Transferred:
        """Write a person's messages, facts and tombstones (`peer=None`: everyone's) to a path or a binary stream."""
        return exporting.export(self._parts, self._any_scope(peer, agent, None), file)

    def import_jsonl(self, file: files.File, *, restore_erased: bool = False) -> Transferred:
        """Redact and add what an export holds and this store lacks, all or nothing.

        What was erased from this store stays away, unless you ask to `restore_erased`.
        """
        return importing.import_file(self._parts, file, restore_erased=restore_erased)

    def close(self) -> None:
        """Close the store. Closing again does nothing."""
        self._parts.close()

    def __enter__(self) -> "Memory":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _scope(self, peer: str, agent: str, chat: str | None) -> Scope:
        return self._any_scope(arguments.name(peer, "peer"), arguments.name(agent, "agent"), chat)

    def _any_scope(self, peer: str | None, agent: str | None, chat: str | None) -> Scope:
        """None sets no condition."""
        agent = None if agent is None else arguments.name(agent, "agent")
        chat = None if chat is None else arguments.name(chat, "chat")
        if peer is None:
            return Scope(None, agent, chat)
        return self._parts.ledger.person(parse_peer(arguments.name(peer, "peer")), agent, chat)


def parts_of(memory: Memory) -> Parts:
    """For the modules of this package that work on a `Memory` and are no part of its public face."""
    return memory._parts


def learn_by_rules(memory: Memory) -> None:
    """`derive` without the model, which must not be shown what is about to be erased."""
    memory._deriver.catch_up(with_model=False)
