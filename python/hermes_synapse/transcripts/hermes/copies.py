"""Finds the messages that a compaction or a branch stored a second time.

A compaction keeps the first few messages, a summary and the last few, either in the same session or in a new one. The
copies have new ids and often new times, so they are known by their place: they open the new stretch, and repeat earlier
messages in order. Somebody who later says the same thing again is not a copy.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Container, Mapping, Sequence
from itertools import chain
from operator import itemgetter

from hermes_synapse.transcripts.hermes.sessions import Session

Row = tuple[int, str, str, str, float, int]
"""A message's id, session, role, text, time and state. A plain tuple, as SQLite returns it."""

# The bits of a state.
INACTIVE, COMPACTED, OBSERVED, SUMMARY = 1, 2, 4, 8
ARCHIVED = INACTIVE | COMPACTED
"""Summarised away. A message that is only inactive was undone."""

_LONGEST_HEAD = 32  # the host keeps 3 unless it is set otherwise
_content = itemgetter(2, 3)


def find_hidden(rows: Mapping[str, Sequence[Row]], sessions: Mapping[str, Session]) -> set[int]:
    """The ids of copies, and of originals whose copy the user undid. `sessions` lists parents first."""
    counts = Counter(map(itemgetter(3), chain.from_iterable(rows.values())))
    repeated = {text for text, count in counts.items() if count > 1}
    hidden: set[int] = set()
    histories: dict[str, _History] = {}
    for name, session in sessions.items():
        if name in rows:
            history = histories.get(session.copied_from or "") or _History([], repeated)
            history = histories[name] = _History(history.said, repeated) if session.branch else history
            history.extend(rows[name], hidden)
    return hidden


class _History:
    """The originals of one conversation, across the sessions that continue it. Only `repeated` texts are indexed."""

    def __init__(self, inherited: Sequence[Row], repeated: Container[str]) -> None:
        self.said: list[Row] = []
        self._inherited, self._repeated = len(inherited), repeated
        self._places: dict[tuple[str, str], list[int]] = {}
        self._dated: dict[tuple[str, str, float], int] = {}
        for row in inherited:
            self._add(row)

    def extend(self, rows: Sequence[Row], hidden: set[int]) -> None:
        cursor: int | None = 0  # where the next copy's original may lie; None outside a run of copies
        archived, reworked = False, bool(self.said)
        for row in rows:
            number, _, role, text, time, state = row
            undone = state & ARCHIVED == INACTIVE
            if state & SUMMARY and cursor is None:
                self._take_back_head(hidden)
            if state & SUMMARY or (archived and not state & INACTIVE):
                cursor, reworked = 0, True
            archived = archived if undone else bool(state & INACTIVE)
            if not text:
                continue
            place = None if cursor is None else self._next_place(role, text, cursor)
            cursor = None if place is None else place + 1
            if reworked:  # the old time, where it was kept, is the surer sign
                place = self._dated.get((role, text, time), place)
            if place is not None:
                hidden.add(number)
                if undone and place >= self._inherited:  # an undo in a branch leaves its parent alone
                    hidden.add(self.said[place][0])
            elif not undone:
                self._add(row)

    def _next_place(self, role: str, text: str, cursor: int) -> int | None:
        places = self._places.get((role, text), [])
        index = bisect_left(places, cursor)
        return places[index] if index < len(places) else None

    def _add(self, row: Row) -> None:
        _, _, role, text, time, _ = row
        if text in self._repeated:
            self._places.setdefault((role, text), []).append(len(self.said))
            self._dated[role, text, time] = len(self.said)
        self.said.append(row)

    def _take_back_head(self, hidden: set[int]) -> None:
        """Once a later compaction has archived them too, only the summary behind them gives the first copies away."""
        for size in range(min(len(self.said) // 2, _LONGEST_HEAD), 0, -1):
            if list(map(_content, self.said[:size])) == list(map(_content, self.said[-size:])):
                for original in reversed(range(size)):
                    number, _, role, text, time, _ = self.said.pop()
                    self._places[role, text].pop()
                    self._dated[role, text, time] = original
                    hidden.add(number)
                return
