"""Knows the erased messages among a host's turns."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache

from hermes_synapse.memory.parts import Parts
from hermes_synapse.transcripts import Turn


class ErasedTurns:
    """Reads each chat's tombstones once."""

    def __init__(self, parts: Parts) -> None:
        self._tombstones, self._clean = cache(parts.messages.tombstones), parts.clean

    def without(self, turns: Sequence[Turn], stored_as: str | None = None) -> list[Turn]:
        """The others. `stored_as` is the store's name for their session, if they are of one."""
        threads: dict[tuple[str, str, str], list[Turn]] = defaultdict(list)
        for turn in turns:
            if self._tombstones((origin := turn.origin).agent, origin.chat):
                threads[origin.agent, origin.chat, stored_as or origin.session].append(turn)
        erased = set()
        for (agent, chat, session), thread in threads.items():
            tombstones, said = self._tombstones(agent, chat), [(turn.time, self._clean(turn.text)) for turn in thread]
            erased |= {
                turn.id for turn, each in zip(thread, said, strict=True) if tombstones.cover(session, turn.id, *each)
            }
            erased |= {thread[place].id for place in tombstones.rewritten(session, said)}
        return [turn for turn in turns if turn.id not in erased]
