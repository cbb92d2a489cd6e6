"""The `Memory` that users get: what it erases also leaves the traces of the same store."""

import logging
import os
from collections.abc import Iterable
from pathlib import Path

from hermes_synapse import memory
from hermes_synapse._base.files import StrPath
from hermes_synapse.config import LOCAL_PEER, Config
from hermes_synapse.errors import StorageError
from hermes_synapse.memory.messages.model import MAIN_AGENT

_log = logging.getLogger(__name__)

_UNREACHED = (
    "the host's own history and memory files, checkpoints, backups, and other messages that mention it are not changed"
)
_PENDING = "the text is gone from memory, but some of its bytes are still on disk. The next sync tries again"


class Memory(memory.Memory):
    __doc__ = memory.Memory.__doc__

    def __init__(self, path: StrPath | None = None, *, config: Config | None = None) -> None:
        self._config = config or Config.load()
        super().__init__(path, config=self._config)
        self._traces_pending = False

    def forget(self, fact_id: str | Iterable[str], *, peer: str | None = None, agent: str | None = None) -> int:
        """Erase a fact or several, what was concluded from them, the messages that said them and their traces.

        Returns the number of facts erased: 0 for an unknown id. With a `peer`, nobody else's id is known.
        """
        erased = super().forget(fact_id, peer=peer, agent=agent)
        self._erase_traces()
        return erased

    def clear(self, *, peer: str = LOCAL_PEER, agent: str | None = MAIN_AGENT, messages: bool = False) -> int:
        """`forget` all facts of a person (`agent=None`: of every agent), and with `messages` all their messages."""
        erased = super().clear(peer=peer, agent=agent, messages=messages)
        self._erase_traces()
        return erased

    @property
    def erasure_pending(self) -> bool:
        """Whether bytes of what was erased may still be on disk."""
        return super().erasure_pending or self._traces_pending

    def _erase_traces(self) -> None:
        from hermes_synapse.app import histories, skills  # Opening a memory should not wait for these imports.

        config, path = self._config, self._parts.db.path
        configured = config.store_path(histories.STORE_FILE)
        if configured is None or path != Path(os.path.realpath(configured)):
            if path is None or path.name != histories.STORE_FILE:
                return
            config = histories.with_store(config, path.parent)
        try:
            self._traces_pending = not skills.forget_traces(self, config)
        except StorageError as error:
            self._traces_pending = True
            _log.warning("The traces of the erased messages are still there: %s", error)


def caveats(erased_from: memory.Memory) -> list[str]:
    """What to tell someone who has just erased something."""
    return [_PENDING, _UNREACHED] if erased_from.erasure_pending else [_UNREACHED]
