"""What a brief needs from a history, and the history that a host's transcripts supply."""

import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Protocol

from hermes_synapse.context.briefs.audience import Audience
from hermes_synapse.context.briefs.model import Quote
from hermes_synapse.privacy import Redactor
from hermes_synapse.text import ranking
from hermes_synapse.transcripts import Turn

_REACH = 200  # how many rows of other sessions may lie between two turns of an exchange
LONGEST_RUN = 50  # of the assistant's remarks between a question and its answer
_REPEATS = 4  # of one text that can be found; each may have had another answer


class History(Protocol):
    """Turns that are already redacted and limited to an audience. Several threads may call at once."""

    def search(self, query: str, limit: int) -> Sequence[tuple[int, float]]:
        """The numbers of the turns that bear on `query`, best first, with positive scores."""

    def latest(self) -> Iterator[int]:
        """The numbers of the turns, newest first."""

    def exchange(self, number: int) -> tuple[Quote, Quote | None]:
        """A turn, with the answer to it or the question that it answers."""


class TranscriptHistory:
    """A `History` in memory. It is indexed for the first search, so a brief without a query costs only the reading."""

    def __init__(self, turns: Sequence[Turn], audience: Audience, redactor: Redactor) -> None:
        self._turns, self._audience, self._redactor = turns, audience, redactor
        self._times = [turn.time for turn in turns]
        # By time, because the host gives new ids to a session that it rewrites or imports.
        self._oldest_first = sorted(range(len(turns)), key=self._times.__getitem__)
        self._index: ranking.History | None = None
        self._indexing = threading.Lock()

    @property
    def turns(self) -> Sequence[Turn]:
        return self._turns

    def search(self, query: str, limit: int) -> Sequence[tuple[int, float]]:
        with self._indexing:
            if self._index is None:
                self._index = ranking.History(
                    _without_refrains(self._redactor.redact_many([turn.text for turn in self._turns])),
                    sessions=[turn.origin.session for turn in self._turns],
                    times=self._times,
                    speakers=[turn.origin.speaker for turn in self._turns],
                )
        return self._index.rank(query, limit)

    def latest(self) -> Iterator[int]:
        return reversed(self._oldest_first)

    def exchange(self, number: int) -> tuple[Quote, Quote | None]:
        asks = self._turns[number].role == "user"
        row, partner = number, None
        for _ in range(LONGEST_RUN):
            if (beside := self._neighbour(row, 1 if asks else -1)) is None:
                break
            row = beside
            if self._turns[row].role == "user":
                partner = partner if asks else row
                break
            if asks:  # the last remark is the answer; those before it announce tool calls
                partner = row
        return self._quote(number), None if partner is None else self._quote(partner)

    def _neighbour(self, row: int, step: int) -> int | None:
        turns, session = self._turns, self._turns[row].origin.session
        end = min(row + _REACH, len(turns)) if step > 0 else max(row - _REACH, -1)
        for other in range(row + step, end, step):
            if turns[other].origin.session == session:
                return other
        return None

    def _quote(self, row: int) -> Quote:
        _, role, text, time, origin = self._turns[row]
        name = self._audience.name(origin.peer, origin.speaker) if role == "user" else None
        redact = self._redactor.redact
        return Quote(row, self._neighbour(row, -1), origin.session, role, name and redact(name), time, redact(text))


def _without_refrains(texts: list[str]) -> list[str]:
    """Blanks all but the last few of a text's repeats. A brief shows it once, and they would fill every search."""
    counts = Counter(texts)
    if max(counts.values(), default=0) <= _REPEATS:
        return texts
    for row, text in enumerate(texts):
        if counts[text] > _REPEATS:
            counts[text] -= 1
            texts[row] = ""
    return texts
