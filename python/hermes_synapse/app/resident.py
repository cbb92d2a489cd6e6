"""The stores of a process that stays up inside a host, and serves one person after another."""

import threading
from contextlib import ExitStack
from dataclasses import dataclass

from hermes_synapse._base.files import StrPath
from hermes_synapse.app import histories, memories, skills
from hermes_synapse.app.erasing import Memory
from hermes_synapse.config import LOCAL_PEER, Config
from hermes_synapse.context.briefs import Brief, Section
from hermes_synapse.skills import Skills
from hermes_synapse.transcripts import Curated, Source, open_source
from hermes_synapse.transcripts.model import MAIN_AGENT


@dataclass(frozen=True)
class Caller:
    """For whom a model works, and who reads its answer. It comes from the host or the command line."""

    peer: str = LOCAL_PEER
    agent: str = MAIN_AGENT
    chat: str | None = None
    """A chat that others may read, such as `telegram:-100200`. Nothing from outside it is then shown."""
    teaches: bool = True
    """False if the turn is automated or has no certain author. It can then neither add to memory nor erase."""

    def is_owner_alone(self, config: Config) -> bool:
        return self.chat is None and self.peer in config.owner


class Resident:
    """Opens each store at its first use; while persistence is off, in memory. Threads may share one.

    `source` is the host's history, by default the Hermes home's.
    """

    def __init__(self, config: Config, source: StrPath | None = None) -> None:
        self.config, self._source = config, source
        self._lock, self._opened = threading.Lock(), ExitStack()
        self._memory: Memory | None = None
        self._skills: Skills | None = None
        self._cards = skills.Cards(config)

    @property
    def memory(self) -> Memory:
        with self._lock:
            if self._memory is None:
                path = self.config.store_path(histories.STORE_FILE)
                self._memory = Memory(path, config=self.config)
                self._opened.callback(self._memory.close)
            return self._memory

    @property
    def skills(self) -> Skills:
        with self._lock:
            if self._skills is None:
                path = self.config.store_path(skills.STORE_FILE)
                self._skills = self._opened.enter_context(Skills(path, config=self.config))
            return self._skills

    def files(self) -> Source | None:
        return histories.default_source(self.config) if self._source is None else open_source(self._source)

    def sync(self) -> None:
        """Take in what is new in the host's history, if there is one."""
        if self.files() is not None:
            memories.sync(self._source, config=self.config, memory=self.memory)

    def brief(self, query: str | None, caller: Caller, tokens: int | None = None) -> Brief:
        """From the store as of the last `sync`, and the curated files as they are now."""
        is_owner = caller.is_owner_alone(self.config)
        files = self.files() if is_owner else None
        curated = files.curated() if files else Curated()

        def compose(card: tuple[Section, ...]) -> Brief:
            return memories.brief_from(
                self.memory,
                query,
                config=self.config,
                sections=(*card, Section("About the user", curated.user), Section("Memory", curated.memory)),
                peers=self.peers(caller),
                chat=caller.chat,
                agent=caller.agent,
                tokens=tokens,
            )

        return self._cards.brief(compose, query, None) if is_owner else compose(())

    def peers(self, caller: Caller) -> tuple[str, ...]:
        """All identities of that person."""
        return self.config.owner if caller.peer in self.config.owner else (caller.peer,)

    def close(self) -> None:
        with self._lock:
            self._opened.close()
