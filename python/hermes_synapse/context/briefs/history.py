"""What a brief needs from a history, and the history that a host's transcripts supply."""

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Protocol

from hermes_synapse.context.briefs.audience import Audience
from hermes_synapse.context.briefs.model import Quote
from hermes_synapse.privacy import Redactor
from hermes_synapse.text import ranking
from hermes_synapse.transcripts import Turn

_REACH = 200  # how many rows of other sessions may lie between two turns of an exchange
_LONGEST_RUN = 50  # of the assistant's remarks between a question and its answer


class History(Protocol):
    """Turns that are already redacted and limited to an audience. Several threads may call at once."""

    def search(self, query: str, limit: int) -> Sequence[tuple[int, float]]:
        """The numbers of the turns that bear on `query`, best first, with positive scores."""

    def latest(self) -> Iterator[int]:
        """The numbers of the turns, newest first."""

    def exchange(self, number: int) -> tuple[Quote, Quote | None]:
        """A turn, with the answer to it or the question that it answers."""


class TranscriptHistory:
    """A `History` in memory."""

    def __init__(self, turns: Sequence[Turn], audience: Audience, redactor: Redactor) -> None:
        self._turns, self._audience, self._redactor = turns, audience, redactor
        self.exchange = lru_cache(maxsize=8192)(self._exchange)

    def search(self, query: str, limit: int) -> Sequence[tuple[int, float]]:
        return self._index.rank(query, limit)

    def latest(self) -> Iterator[int]:
        return iter(self._newest_first)

    @cached_property
    def _newest_first(self) -> list[int]:
        # By time, because the host gives new ids to a session that it rewrites or imports.
        return sorted(range(len(self._turns)), key=self._times.__getitem__)[::-1]

    @cached_property
    def _times(self) -> list[float]:
        return [turn.time for turn in self._turns]

    @cached_property
    def _index(self) -> ranking.History:
        turns = self._turns
        return ranking.History(
            self._redactor.redact_many([turn.text for turn in turns]),
            sessions=[turn.origin.session for turn in turns],
            times=self._times,
            speakers=[turn.origin.speaker for turn in turns],
        )

    def _exchange(self, number: int) -> tuple[Quote, Quote | None]:
        asks = self._turns[number].role == "user"
        row, partner = number, None
        for _ in range(_LONGEST_RUN):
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
        return next((other for other in range(row + step, end, step) if turns[other].origin.session == session), None)

    def _quote(self, row: int) -> Quote:
        _, role, text, time, origin = self._turns[row]
        name = self._audience.name(origin.peer, origin.speaker) if role == "user" else None
        redact = self._redactor.redact
        return Quote(row, self._neighbour(row, -1), origin.session, role, name and redact(name), time, redact(text))
