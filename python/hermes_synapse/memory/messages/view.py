"""What one search may see, and reading it in the form that the ranker takes."""

import sqlite3
from collections.abc import Iterable, Sequence
from itertools import chain, repeat
from typing import NamedTuple

from hermes_synapse.memory.messages.model import Scope
from hermes_synapse.memory.messages.schema import indexed_rows, period_of, voice_condition
from hermes_synapse.text.ranking import NEIGHBOURS

Turn = tuple[int, int, int, int, float, str]
"""Row, thread, position, voice, time and text."""

REPEATS = 5
"""A text that comes this often is taken for the output of a job."""

_COLUMNS = "row, thread, position, voice, time"
_MOST_CHARACTERS = 2 << 20
_NEIGHBOUR_CHARACTERS = 4000
_WIDELY_READ, _WIDE_REACH = 8, 8


class VoiceInView(NamedTuple):
    speaker: str
    automated: int
    messages: int


class View:
    """Lives within one read transaction."""

    def __init__(self, connection: sqlite3.Connection, scope: Scope) -> None:
        self.connection = connection
        self.scope = scope
        condition, parameters = voice_condition(scope)
        query = f"SELECT voice, speaker, automated, messages FROM voices WHERE {condition}"
        self.voices = {voice: VoiceInView(*rest) for voice, *rest in connection.execute(query, parameters)}
        self.size = sum(voice.messages for voice in self.voices.values())
        """The number of messages, were it not for the scope's period."""

    def everything(self) -> list[Turn] | None:
        """All of it, or None if that is too much text."""
        source, parameters = indexed_rows(self.scope)
        turns, characters = [], 0
        for turn in self.connection.execute(f"SELECT {_COLUMNS}, text {source}", parameters):
            turns.append(turn)
            if (characters := characters + len(turn[-1])) > _MOST_CHARACTERS:
                return None
        return turns

    def first(self, rows: Iterable[int], wanted: int, needed: int) -> list[Turn]:
        """The first `wanted` of `rows`, passing over endless repeats. Of very long texts, only `needed` are read."""
        turns: list[Turn] = []
        copies: dict[str, int] = {}
        characters, query = 0, f"SELECT {_COLUMNS}, text FROM messages WHERE row = ?"
        for row in rows:
            if len(turns) >= (wanted if characters < _MOST_CHARACTERS else needed):
                break
            for turn in self.connection.execute(query, (row,)):
                text = turn[-1]
                characters += len(text)
                copies[text] = copies.get(text, 0) + 1
                if copies[text] <= max(needed, REPEATS):
                    turns.append(turn)
        return turns

    def neighbours(self, turns: Sequence[Turn]) -> list[Turn]:
        """The turns around `turns`, and more around the first few. They are context, so the start of each will do."""
        query = f"""SELECT {_COLUMNS}, substr(text, 1, {_NEIGHBOUR_CHARACTERS}) FROM messages
            WHERE thread = ? AND position BETWEEN ? AND ?"""
        found: list[Turn] = []
        for span in _spans(turns):
            found += self.connection.execute(query, span)
        known, (since, until) = {turn[0] for turn in turns}, period_of(self.scope)
        return [turn for turn in found if turn[0] not in known and turn[3] in self.voices and since <= turn[4] < until]


def _spans(turns: Sequence[Turn]) -> list[list[int]]:
    """The thread, first position and last position of each stretch to read. No two overlap."""
    reaches = chain([_WIDE_REACH] * _WIDELY_READ, repeat(NEIGHBOURS))
    wanted = ([turn[1], turn[2] - reach, turn[2] + reach] for turn, reach in zip(turns, reaches, strict=False))
    spans: list[list[int]] = []
    for span in sorted(wanted):
        if spans and spans[-1][0] == span[0] and span[1] <= spans[-1][2] + 1:
            spans[-1][2] = max(spans[-1][2], span[2])
        else:
            spans.append(span)
    return spans
