"""Keeps a provider in step with a store, and asks it for what the store does not know."""

import logging
import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import chain, islice, zip_longest
from pathlib import Path

from hermes_synapse._base.locks import LockBusyError, file_lock
from hermes_synapse.errors import StorageError
from hermes_synapse.memory.facts.model import Fact
from hermes_synapse.memory.messages import Scope
from hermes_synapse.memory.providers.base import MemoryProvider
from hermes_synapse.memory.providers.choice import Choice
from hermes_synapse.memory.providers.connection import Connection, Refusal
from hermes_synapse.memory.providers.failures import ProviderError
from hermes_synapse.memory.providers.outbox import Outbox, Thread, digest
from hermes_synapse.memory.rendering import one_line
from hermes_synapse.storage import Database
from hermes_synapse.text.fence import defuse

READ_SECONDS = 3.0
POLL_SECONDS = 2.0

_WRITE_SECONDS = 60.0
_CLOSING_SECONDS = 10.0
_MESSAGE_CHARACTERS = 8000
_QUERY_CHARACTERS = 2000
_ANSWER_CHARACTERS = 1000
_MOST_ANSWERS = 20

_log = logging.getLogger(__name__)


class Link:
    """No fault of the provider's leaves this class, except through `connection`."""

    def __init__(self, choice: Choice, db: Database, clean: Callable[[str], str]) -> None:
        """`db` is a file. All text in either direction goes through `clean`."""
        self.name, self._clean = choice.name, clean
        target = digest(choice.name, *map(choice.settings.get, ("url", "path", "workspace", "namespace")))
        self.outbox = Outbox(db, target, choice.settings.get("namespace"))
        self.connection = Connection(choice, Path(f"{db.path}.{target[:8]}.outage"))
        self._lock = Path(f"{db.path}.provider.lock")
        self._opened_at = self.outbox.revision()
        self._closing = threading.Event()
        self._follower = threading.Thread(target=self._follow, name="hermes-synapse-provider", daemon=True)
        self._follower.start()

    def supplement(self, known: list[Fact], query: str, scope: Scope, k: int) -> list[Fact]:
        """`known`, filled up to `k` from the provider. It cannot tell chats apart, so a group gets nothing of it."""
        agent, peers = scope.agent, scope.peers
        if len(known) >= k or scope.chat is not None or not (agent and peers and query.strip()):
            return known
        spaces = [self.outbox.space(agent, peer) for peer in peers]
        if self.connection.paused or any(map(self.outbox.holds_erased, spaces)):
            return known
        question, limit = self._clean(query)[:_QUERY_CHARACTERS], min(k, _MOST_ANSWERS)

        def ask(provider: MemoryProvider) -> list[str]:
            answers = [list(islice(provider.search(space, question, limit), limit)) for space in spaces]
            return [self._clean(text) for text in chain(*zip_longest(*answers)) if text]

        try:
            answers = self.connection.call(ask, READ_SECONDS, refusable=True)
        except Refusal as refusal:
            _log.warning("The memory provider %s refused a question: %s", self.name, refusal)
            return known
        except ProviderError:
            return known
        facts = {_wording(fact.text): fact for fact in known}
        for answer in answers:
            if text := defuse(one_line(answer)[:_ANSWER_CHARACTERS]):
                facts.setdefault(_wording(text), self._as_fact(text, agent, peers[0]))
        return [*known, *(fact for fact in facts.values() if fact not in known)][:k]

    def catch_up(self, seconds: float = math.inf) -> None:
        """Delete and send what is owed, until it is done, the provider fails or `seconds` have passed."""
        deadline = time.monotonic() + seconds
        with suppress(LockBusyError, ProviderError), file_lock(self._lock, min(seconds, _CLOSING_SECONDS)):
            while time.monotonic() < deadline and self._step():
                pass

    def close(self) -> None:
        """Pass on what changed while the store was open. Whatever is left stays owed."""
        self._closing.set()
        self._follower.join(READ_SECONDS)
        with suppress(StorageError):
            if self.outbox.revision() != self._opened_at:
                if not (self._follower.is_alive() or self.connection.paused):
                    self.catch_up(_CLOSING_SECONDS)
                if self.outbox.owed()[1]:
                    _log.warning("What was erased here is still with %s. A later sync erases it there", self.name)
        self.connection.close()

    def _follow(self) -> None:
        """Catch up in the background, also with what other processes write."""
        while not self._closing.wait(POLL_SECONDS):
            with suppress(StorageError):  # The store's users hear of that themselves.
                if not self.connection.paused:
                    self.catch_up(POLL_SECONDS)

    def _step(self) -> bool:
        if thread := self.outbox.next_to_delete():
            self.connection.call(lambda provider: provider.forget(thread.space, thread.id), _WRITE_SECONDS)
            self.outbox.deleted(thread)
        elif owed := self.outbox.next_to_send():
            self._send(owed)
        else:
            return self.outbox.take_in()
        return True

    def _send(self, thread: Thread) -> None:
        self.connection.call(lambda _: None, _WRITE_SECONDS)  # A failed health check leaves no thread in doubt.
        # The store may be older than a rule of the filter.
        cleaned = [(at, self._clean(text).strip()) for at, text in self.outbox.begin_sending(thread)]
        try:
            if messages := [(at, text[:_MESSAGE_CHARACTERS]) for at, text in cleaned if text]:
                self.connection.call(
                    lambda provider: provider.add(thread.space, thread.id, messages), _WRITE_SECONDS, refusable=True
                )
        except Refusal as refusal:
            _log.warning("The memory provider %s refused some messages: %s", self.name, refusal)
            self.outbox.refused(thread)
        else:
            self.outbox.sent(thread)

    def _as_fact(self, text: str, agent: str, peer: str) -> Fact:
        """Inductive, because we cannot check what a service concluded."""
        now = time.time()
        return Fact(
            id=f"{self.name}:{digest(text)[:8]}",
            text=text,
            kind="fact",
            level="inductive",
            state="current",
            domain="memory",
            target="user",
            confidence=0.5,
            support=0,
            stated_at=now,
            confirmed_at=now,
            agent=agent,
            peer=peer,
            chat=peer,
            category=None,
            context=None,
            tags=(),
            metadata={"provider": self.name},
        )


def _wording(text: str) -> str:
    return text.casefold().rstrip(".!。")
