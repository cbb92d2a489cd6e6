"""Finds the messages that a compaction or a branch stored a second time.

A compaction keeps the first few messages, a summary and the last few, either in the same session or in a new one. The
copies have new ids and often new times, so they are known by their place: they open the new stretch, and repeat earlier
messages in order. Somebody who later says the same thing again is not a copy.
"""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from hermes_synapse.transcripts.hermes.sessions import Session

_LONGEST_HEAD = 32  # the host keeps 3 unless it is set otherwise


class Stored(NamedTuple):
    id: str
    content: tuple[str, str]
    """The role and the text."""
    time: float
    summary: bool
    compacted: bool
    undone: bool


def find_hidden(messages: Mapping[str, Sequence[Stored]], sessions: Mapping[str, Session]) -> set[str]:
    """The ids of copies, and of originals whose copy the user undid. `sessions` lists parents first."""
    hidden: set[str] = set()
    histories: dict[str, _History] = {}
    for name, session in sessions.items():
        if name in messages:
            history = histories.get(session.copied_from or "") or _History([])
            history = histories[name] = _History(history.said) if session.branch else history
            history.extend(messages[name], hidden)
    return hidden


class _History:
    """The originals of one conversation, across the sessions that continue it."""

    def __init__(self, inherited: Sequence[Stored]) -> None:
        self.said: list[Stored] = []
        self._inherited = len(inherited)
        self._places: dict[tuple[str, str], list[int]] = {}
        self._dated: dict[tuple[tuple[str, str], float], int] = {}
        for message in inherited:
            self._add(message)

    def extend(self, messages: Sequence[Stored], hidden: set[str]) -> None:
        cursor: int | None = 0  # where the next copy's original may lie; None outside a run of copies
        compacted = False
        reworked = bool(self.said)
        for message in messages:
            if message.summary and cursor is None:
                self._take_back_head(hidden)
            if message.summary or (compacted and not message.compacted and not message.undone):
                cursor, reworked = 0, True
            if not message.undone:
                compacted = message.compacted
            if not message.content[1]:
                continue
            place = self._next_place(message, cursor)
            cursor = None if place is None else place + 1
            if reworked:  # the old time, where it was kept, is the surer sign
                place = self._dated.get((message.content, message.time), place)
            if place is None:
                if not message.undone:
                    self._add(message)
                continue
            hidden.add(message.id)
            if message.undone and place >= self._inherited:  # an undo in a branch leaves its parent alone
                hidden.add(self.said[place].id)

    def _next_place(self, message: Stored, cursor: int | None) -> int | None:
        if cursor is None:
            return None
        places = self._places.get(message.content, [])
        index = bisect_left(places, cursor)
        return places[index] if index < len(places) else None

    def _add(self, message: Stored) -> None:
        self._places.setdefault(message.content, []).append(len(self.said))
        self._dated[message.content, message.time] = len(self.said)
        self.said.append(message)

    def _take_back_head(self, hidden: set[str]) -> None:
        """Once a later compaction has archived them too, only the summary behind them gives the first copies away."""
        for size in range(min(len(self.said) // 2, _LONGEST_HEAD), 0, -1):
            if all(a.content == b.content for a, b in zip(self.said[:size], self.said[-size:], strict=True)):
                for _ in range(size):
                    copy = self.said.pop()
                    self._places[copy.content].pop()
                    self._dated[copy.content, copy.time] = self._places[copy.content][0]
                    hidden.add(copy.id)
                return
