"""The store's turns, copied into memory once enough briefs have searched them to have paid for that."""

import threading
import time
import weakref
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field

from hermes_synapse.context.briefs.composer import Composer
from hermes_synapse.memory import Memory
from hermes_synapse.memory.memory import parts_of
from hermes_synapse.memory.messages import Scope
from hermes_synapse.storage.connections import Pool
from hermes_synapse.transcripts import Origin, Turn

_FEW_BRIEFS = 8
_TURNS_A_SEARCH = 1000
"""About so many can be read and indexed in the time that one search of the store takes."""
_MOST_TURNS = 300_000
_CARD_SECONDS = 10  # Facts also change with time alone.


@dataclass
class Held:
    """What is known to be as the store has it."""

    composer: Composer | None = None
    cards: dict[str, list[str]] = field(default_factory=dict)
    """By peer."""


class StoreCopy:
    """Each brief asks whether anyone has written since, so nothing is shown that the store has dropped."""

    def __init__(
        self, memory: Memory, scope: Scope, outdated: Collection[int], composer_of: Callable[[list[Turn]], Composer]
    ) -> None:
        self._parts, self._scope, self._outdated, self._composer_of = parts_of(memory), scope, outdated, composer_of
        self._lock = threading.Lock()
        self._watch: Pool | None = None
        self._briefs = self._searches = 0
        self._version: object = None
        self._messages = (0, 0)
        """The last row and the number of messages. No message is added or removed without changing one."""
        self._held = Held()

    def current(self) -> Held:
        """Call it once for each brief."""
        with self._lock:
            self._briefs += 1
            if self._briefs <= _FEW_BRIEFS or self._parts.db.path is None:
                return Held()
            messages = self._parts.messages
            if (version := self._read_version()) != self._version:
                with self._parts.db.read():
                    state = messages.cursor(), sum(messages.peers().values())
                if state != self._messages:
                    self._held, self._searches = Held(), 0
                self._version, self._messages, self._held = version, state, Held(self._held.composer)
            size, self._searches = self._messages[1], self._searches + 1
            # Only the store can search by meaning.
            worthwhile = size <= min(self._searches * _TURNS_A_SEARCH, _MOST_TURNS) and messages._vectors is None
            if worthwhile and self._held.composer is None:
                self._held = Held(self._composer_of(self._turns()))
            return self._held

    def _read_version(self) -> object:
        """SQLite counts the commits of other connections, so one that never writes is asked."""
        if self._watch is None:
            self._watch = Pool(self._parts.db.path, "NORMAL", 30.0)
            weakref.finalize(self, self._watch.close)
        connection = self._watch.take()
        try:
            [(version,)] = self._watch.patiently(connection, "PRAGMA data_version").fetchall()
        finally:
            self._watch.give_back(connection)
        return connection, version, time.monotonic() // _CARD_SECONDS

    def _turns(self) -> list[Turn]:
        origins: dict[Sequence[object], Origin] = {}
        turns = []
        for m in self._parts.messages.iterate(self._scope):
            if m.row not in self._outdated:
                if (origin := origins.get(key := (m.session, m.chat, m.peer, m.speaker))) is None:
                    origin = origins[key] = Origin(m.session, m.agent, m.peer, m.chat, speaker=m.speaker)
                turns.append(Turn("", m.role, m.text, m.time, origin))
        return turns
