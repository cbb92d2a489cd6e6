"""Finds the task whose name or earlier goals are most like a goal."""

import math
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice
from sqlite3 import Connection
from typing import NamedTuple

from hermes_synapse.skills.store import Task
from hermes_synapse.text.tokens import keywords, query_terms, terms

TABLE = "goal_terms"

_GOALS_PER_TASK = 32
_TRIED_PER_PLACE = 4
CONSIDERED = _TRIED_PER_PLACE * _GOALS_PER_TASK
"""`add` looks at no more goals than this."""

_GOAL_CHARACTERS = 400  # A request says what it wants first; what follows is mostly material.
_CANDIDATES = 40
_ROWS_PER_TERM = 200
_FIRST_IDEOGRAPH = "\u2e80"


class _Word(NamedTuple):
    stems: frozenset[str]
    weight: float


def add(connection: Connection, task: Task, goals: Iterable[str]) -> None:
    """Let the task be found by its type and by its first few different goals."""
    known = {text for (text,) in connection.execute("SELECT text FROM goals WHERE task = ?", (task.task,))}
    room = _GOALS_PER_TASK - len(known)
    meanings = set(map(_words, known)) if room > 0 else set()
    tried = islice(goals, _TRIED_PER_PLACE * max(room, 0))
    for text in dict.fromkeys([task.type, *(goal[:_GOAL_CHARACTERS] for goal in tried)]):
        if room > 0 and text not in known and (words := _words(text)) and words not in meanings:
            _index(
                connection,
                connection.execute("INSERT INTO goals VALUES (NULL, ?, ?)", (task.task, text)).lastrowid,
                text,
            )
            meanings.add(words)
            room -= 1


def rebuild(connection: Connection) -> None:
    connection.execute(f"DELETE FROM {TABLE}")
    for row, text in connection.execute("SELECT row, text FROM goals").fetchall():
        _index(connection, row, text)


def rewrite(connection: Connection) -> None:
    """Write the index afresh from the terms that it already has."""
    connection.execute(f"INSERT INTO {TABLE} ({TABLE}) VALUES ('rebuild')")


def _index(connection: Connection, row: int | None, text: str) -> None:
    connection.execute(f"INSERT INTO {TABLE} (rowid, terms) VALUES (?, ?)", (row, " ".join(terms(text))))


def says_enough(goal: str) -> bool:
    """False for "go on" or "yes, please", which mean nothing without what came before."""
    return sum(word.weight for word in _words(goal[:_GOAL_CHARACTERS])) >= 2


def similar(connection: Connection, goal: str, least: float, *, with_card: bool) -> list[str]:
    """The types of the tasks that are at least so similar to `goal`, the most similar first."""
    goal = goal[:_GOAL_CHARACTERS]
    if not (listed := ",".join(map(str, _candidates(connection, goal, with_card)))):
        return []
    wanted = _words(goal)
    stems, size = frozenset().union(*(word.stems for word in wanted)), sum(word.weight for word in wanted)
    # Each candidate brings its type's own name, which longer goals with the same words may have crowded out.
    rows = connection.execute(
        f"""SELECT type, text, successes FROM goals JOIN tasks USING (task)
        WHERE task IN (SELECT task FROM goals WHERE row IN ({listed})) AND (row IN ({listed}) OR text = type)"""
    )
    scored = [(_similarity(stems, size, _words(text), least * (text == type)), n, type) for type, text, n in rows]
    return list(dict.fromkeys(type for score, _, type in sorted(scored, reverse=True) if score and score >= least))


def _candidates(connection: Connection, goal: str, with_card: bool) -> list[int]:
    """The goals that share the most and the rarest terms. Only a term's latest rows are read, to bound the cost."""
    has_card = f"AND (SELECT version FROM goals JOIN tasks USING (task) WHERE row = {TABLE}.rowid)" if with_card else ""
    query = f"SELECT rowid FROM {TABLE} WHERE {TABLE} MATCH ? {has_card} ORDER BY rowid DESC LIMIT {_ROWS_PER_TERM}"
    scores: dict[int, float] = {}
    for term in query_terms(goal):
        rows = [] if term.isdigit() else connection.execute(query, ('"' + term.replace('"', '""') + '"',)).fetchall()
        rarity = math.log(1 + _ROWS_PER_TERM / (len(rows) or 1))
        for (row,) in rows:
            scores[row] = scores.get(row, 0.0) + rarity
    return sorted(scores, key=scores.__getitem__, reverse=True)[:_CANDIDATES]


@lru_cache(maxsize=4096)
def _words(text: str) -> frozenset[_Word]:
    """Numbers are particulars, and do not count. Chinese counts by characters, two of which make a word."""
    spelt = {word for word in keywords(text) if word < _FIRST_IDEOGRAPH and not word.isdigit()}
    characters = {term for term in terms(text) if len(term) == 1 and term >= _FIRST_IDEOGRAPH}
    return frozenset([*map(_spelt_word, spelt), *(_Word(frozenset(character), 0.5) for character in characters)])


@lru_cache(maxsize=4096)
def _spelt_word(word: str) -> _Word:
    return _Word(frozenset([word, *terms(word)]), 1.0)


def _similarity(stems: frozenset[str], size: float, known: frozenset[_Word], if_contained: float) -> float:
    """The cosine of a goal's words, given by their stems and total weight, and `known`.

    A task's type scores at least `if_contained` in a goal that names it.
    """
    shared = known_size = 0.0
    for word_stems, weight in known:
        known_size += weight
        if not word_stems.isdisjoint(stems):
            shared += weight
    if shared < min(2, size, known_size) or not shared:  # "deploy billing" is not like "cancel billing"
        return 0.0
    return max(min(shared / math.sqrt(size * known_size), 1.0), if_contained if shared == known_size else 0.0)
