"""SQLite. The store itself needs no copy, so this class is used only for a second file, `memory.default_path`."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from hermes_synapse._base.files import user_path
from hermes_synapse.config import Config
from hermes_synapse.memory.memory import Memory
from hermes_synapse.memory.providers.base import MemoryProvider


class DefaultProvider(MemoryProvider):
    """A space is an agent of that file, and a thread a session."""

    _memory: Memory

    def __init__(self, settings: Mapping[str, str]) -> None:
        super().__init__(settings)
        self._opening, self._is_open = threading.Lock(), False

    def check(self) -> None:
        with self._opening:
            if not self._is_open:
                home = Path(self.settings["home"])
                config = replace(Config.load(home), store=None)  # The second file has no provider of its own.
                self._memory = Memory(home / user_path(self.settings["path"]), config=config)
                self._is_open = True

    def add(self, space: str, thread: str, messages: Sequence[tuple[float, str]]) -> None:
        turns = [{"text": text, "time": time, "session": thread} for time, text in messages]
        self._memory.add_messages(turns, agent=space)
        self._memory.derive()

    def search(self, space: str, query: str, limit: int) -> list[str]:
        return [fact.text for fact in self._memory.recall(query, limit, agent=space)]

    def forget(self, space: str, thread: str) -> None:
        self._memory.withdraw(thread, agent=space)

    def close(self) -> None:
        if self._is_open:
            self._memory.close()
