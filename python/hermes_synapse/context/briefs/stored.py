"""Briefs from the store: its history, and its facts."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from hermes_synapse.config import LOCAL_PEER
from hermes_synapse.context.briefs.audience import Audience
from hermes_synapse.context.briefs.composer import BriefSettings, Composer
from hermes_synapse.context.briefs.history import LONGEST_RUN, History, TranscriptHistory
from hermes_synapse.context.briefs.merged import MergedHistory
from hermes_synapse.context.briefs.model import Brief, Quote, Section
from hermes_synapse.context.briefs.store_copy import StoreCopy
from hermes_synapse.context.briefs.texts import Texts
from hermes_synapse.memory import Memory
from hermes_synapse.memory.holdings import stored_messages
from hermes_synapse.memory.messages import Hit, MessageStore, Scope, StoredMessage
from hermes_synapse.memory.rendering import line
from hermes_synapse.privacy import Redactor
from hermes_synapse.transcripts import Turn

_FIRST_PAGE = 32
_NEAR = 3  # turns after a question within which most answers end
_FACTS = 8


def search_without(messages: MessageStore, query: str, scope: Scope, limit: int, rows: Collection[int]) -> list[Hit]:
    """The best messages other than `rows`."""
    asked = limit + min(len(rows), limit)
    while True:
        found = messages.search(query, scope, asked)
        hits = [hit for hit in found if hit.row not in rows]
        if len(hits) >= limit or len(found) < asked:
            return hits[:limit]
        asked *= 4


class StoredHistory:
    """A `History` for one brief. It holds on to what it has found, which another process may delete meanwhile."""

    def __init__(self, memory: Memory, audience: Audience, scope: Scope, outdated: Collection[int]) -> None:
        """The rows in `outdated` are left out."""
        self._messages, self._audience, self._scope, self._outdated = stored_messages(memory), audience, scope, outdated
        self._found: dict[int, StoredMessage] = {}

    def search(self, query: str, limit: int) -> Sequence[tuple[int, float]]:
        hits = search_without(self._messages, query, self._scope, limit, self._outdated)
        self._found.update((hit.row, hit) for hit in hits)
        return [(hit.row, hit.score) for hit in hits]

    def latest(self) -> Iterator[int]:
        given: set[int] = set()
        size = _FIRST_PAGE
        while True:
            page = self._messages.latest(self._scope, size)
            for message in reversed(page):
                if message.row not in given and message.row not in self._outdated:
                    given.add(message.row)
                    self._found[message.row] = message
                    yield message.row
            if len(page) < size:
                return
            size *= 4

    def exchange(self, number: int) -> tuple[Quote, Quote | None]:
        for reach in (_NEAR, LONGEST_RUN):
            run = self._run(number, reach)
            place = next(place for place, message in enumerate(run) if message.row == number)
            questions = [at for at, message in enumerate(run) if message.role == "user"]
            if run[place].role == "user":  # the last remark is the answer; those before it announce tool calls
                following = next((at for at in questions if at > place), None)
                partner, is_sure = (following or len(run)) - 1, following is not None
            else:
                partner = max((at for at in questions if at < place), default=place)
                is_sure = 0 < partner < place
            if is_sure:
                break
        return self._quote(run, place), None if partner == place else self._quote(run, partner)

    def _run(self, row: int, reach: int) -> list[StoredMessage]:
        message = self._found[row]
        before, after = (1, reach) if message.role == "user" else (reach, 0)
        near = self._messages.around(row, self._scope, before=before, after=after)
        others = [each for each in near if each.row != row and each.row not in self._outdated]
        return sorted([message, *others], key=lambda each: each.row)

    def _quote(self, run: Sequence[StoredMessage], place: int) -> Quote:
        message = run[place]
        name = self._audience.name(message.peer, message.speaker) if message.role == "user" else None
        previous = run[place - 1].row if place else None
        return Quote(message.row, previous, message.session, message.role, name, message.time, message.text)


@dataclass(frozen=True)
class StoreComposer:
    """Composes briefs from an open store as it is at each call, on any number of threads."""

    memory: Memory
    audience: Audience
    redactor: Redactor
    settings: BriefSettings
    agent: str
    since: float | None = None
    unsynced: TranscriptHistory | None = None
    """The turns that only the host has."""
    outdated: Collection[int] = ()
    """Rows of the store to leave out."""

    def compose(self, query: str | None, sections: Iterable[Section] = ()) -> Brief:
        """As `Composer.compose`, with a section of facts for each person after `sections`."""
        held = self._copy.current()
        composer = held.composer or self._searching_composer()
        return composer.compose(query, [*sections, *self._facts(query, held.cards)])

    @cached_property
    def _texts(self) -> Texts:
        return Texts(self.redactor)

    @cached_property
    def _scope(self) -> Scope:
        chat = self.audience.chat
        return Scope(
            sorted(self.audience.peers) if chat is None else None, self.agent, chat, self.since, automated=False
        )

    @cached_property
    def _copy(self) -> StoreCopy:
        audience, redactor, settings, texts = self.audience, self.redactor, self.settings, self._texts
        unsynced = self.unsynced.turns if self.unsynced else ()

        def composer_of(turns: list[Turn]) -> Composer:
            history = TranscriptHistory([*turns, *unsynced], audience, redactor)
            return Composer(history, audience, redactor, settings, texts)

        return StoreCopy(self.memory, self._scope, self.outdated, composer_of)

    def _searching_composer(self) -> Composer:
        history: History = StoredHistory(self.memory, self.audience, self._scope, self.outdated)
        if self.unsynced is not None:
            history = MergedHistory(history, self.unsynced)
        return Composer(history, self.audience, self.redactor, self.settings, self._texts)

    def _facts(self, query: str | None, cards: dict[str, list[str]]) -> Iterator[Section]:
        """Those that bear on `query`, and then the card. For a chat, only what was said there."""
        owner, chat = self.audience.owner, self.audience.chat
        people = sorted({LOCAL_PEER if peer in owner else peer for peer in self.audience.peers})
        for peer in people:
            bearing = self.memory.recall(query, _FACTS, peer=peer, agent=self.agent, chat=chat) if query else []
            if (card := cards.get(peer)) is None:
                card = cards[peer] = self.memory.card(peer=peer, agent=self.agent, chat=chat)
            person = "the user" if len(people) == 1 and chat is None else "the owner" if peer in owner else peer
            yield Section(f"Learned from {person}", [*map(line, bearing), *card], _owners_only=False, _chat=chat)
