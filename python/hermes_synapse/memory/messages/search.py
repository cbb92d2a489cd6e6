"""Reads a search's candidates with their neighbours, and hands them to the ranker."""

import sqlite3
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from hermes_synapse.memory.messages.candidates import Finder
from hermes_synapse.memory.messages.model import Scope
from hermes_synapse.memory.messages.schema import numbers, period_of, rows_around
from hermes_synapse.text.ranking import NEIGHBOURS, History, parse_query

_CANDIDATES = 80
_SPARE = 400
_REPEATS = 5
_CHARACTERS = 4 << 20
_NEIGHBOUR_CHARACTERS = 4000

_COLUMNS = "row, thread, position, voice, time"


def search(connection: sqlite3.Connection, text: str, scope: Scope, k: int, now: float | None) -> dict[int, float]:
    finder = Finder(connection, scope)
    query = parse_query(text, {name for name, _, _ in finder.voices.values() if name}, now)
    wanted = _CANDIDATES + 2 * k
    promising, corpus = finder.find(query, wanted + _SPARE)
    turns = _read(connection, promising, wanted, k)
    if not turns:
        return {}
    centres = [turn[0] for turn in turns]
    since, until = period_of(scope)
    near = connection.execute(
        f"""SELECT {_COLUMNS}, substr(text, 1, {_NEIGHBOUR_CHARACTERS}) FROM messages
        WHERE row IN ({rows_around(centres, NEIGHBOURS, NEIGHBOURS)} AND +near.row NOT IN ({numbers(centres)}))"""
    )
    turns += [turn for turn in near if turn[3] in finder.voices and since <= turn[4] < until]
    rows, threads, positions, voices, times, texts = zip(*sorted(turns), strict=True)
    copies = Counter(texts)
    history = History(
        texts,
        sessions=threads,
        positions=positions,
        times=times,
        speakers=[finder.voices[voice][0] for voice in voices],
        automated=[
            finder.voices[voice][1] or copies[text] >= _REPEATS for voice, text in zip(voices, texts, strict=True)
        ],
    )
    return {
        rows[hit.row]: hit.score for hit in history.rank(replace(query, terms=tuple(corpus.holders)), k, corpus=corpus)
    }


def _read(connection: sqlite3.Connection, rows: Sequence[int], wanted: int, k: int) -> list[Any]:
    turns: list[Any] = []
    copies: dict[str, int] = {}
    characters = 0
    for row in rows:
        turn = connection.execute(f"SELECT {_COLUMNS}, text FROM messages WHERE row = ?", (row,)).fetchone()
        characters += len(turn[-1])
        seen = copies[turn[-1]] = copies.get(turn[-1], 0) + 1
        if seen <= max(k, _REPEATS):
            turns.append(turn)
        if len(turns) >= (wanted if characters < _CHARACTERS else k):
            break
    return turns
