"""What one search may see, and reading it in the form that the ranker takes."""

import sqlite3
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from hermes_synapse.memory.messages.model import Scope
from hermes_synapse.memory.messages.schema import indexed_rows, numbers, period_of, rows_around, voice_condition
from hermes_synapse.text.ranking import NEIGHBOURS

Turn = tuple[int, int, int, int, float, str]
"""Row, thread, position, voice, time and text."""

REPEATS = 5
"""A text that comes this often is taken for the output of a job."""

_COLUMNS = "row, thread, position, voice, time"
_MOST_CHARACTERS = 2 << 20
_NEIGHBOUR_CHARACTERS = 4000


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
        """The turns beside `turns`. They are context, so the start of each will do."""
        rows = [turn[0] for turn in turns]
        found = self.connection.execute(
            f"""SELECT {_COLUMNS}, substr(text, 1, {_NEIGHBOUR_CHARACTERS}) FROM messages
            WHERE row IN ({rows_around(rows, NEIGHBOURS, NEIGHBOURS)} AND +near.row NOT IN ({numbers(rows)}))"""
        )
        since, until = period_of(self.scope)
        return [turn for turn in found if turn[3] in self.voices and since <= turn[4] < until]
