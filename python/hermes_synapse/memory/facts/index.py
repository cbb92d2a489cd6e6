"""The FTS5 index of current facts. Beside a fact's words it holds tags for its themes, slots, person and chat.

A theme that comes from the fact's slot is surer than one that comes from its words, and has a second tag, `filed`.
What may be a German compound is there backwards too, so that it can be found by its end.
"""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from functools import lru_cache

from hermes_synapse.memory.domains import Lexicon, domain_of, function_words
from hermes_synapse.memory.extraction import Statement
from hermes_synapse.memory.facts import claims
from hermes_synapse.memory.facts.schema import column
from hermes_synapse.memory.messages import Scope
from hermes_synapse.memory.messages.schema import numbers, pieces
from hermes_synapse.text.tokens import TAIL_MARK, compound_tail, index_version, joined_terms

TABLE = "fact_terms"

_LAYOUT = 4
_SHORTEST_START = 5
_REBUILT_AT_ONCE = 2000
# The first of these that a fact touches is its domain: "my sister is a nurse" is about the sister.
_DOMAIN_ORDER = ("social", "communication", "instructions", "projects", "biography")
_DOMAIN_OF_KIND = {"environment": "projects", "decision": "projects", "fact": "memory"}


@lru_cache(maxsize=4096)
def tag(*name: str) -> str:
    """A term that no text can contain."""
    return f"§0{claims.digest(repr(name)) & 0xFFFFFFFFFF:x}"


def compounds_with(word: str) -> tuple[str, ...]:
    """How the terms begin that stand for German compounds which end in this folded word, or begin with it."""
    tail = compound_tail(word)
    return (*([TAIL_MARK + tail[::-1]] if tail else ()), *([word] if len(word) >= _SHORTEST_START else ()))


def describe(
    lexicon: Lexicon, claim: Statement, kind: str, labels: Iterable[str | None], place: Sequence[str]
) -> tuple[str, str]:
    """The terms and the domain of a fact. `labels` are its category and tags; `place` is its agent, peer and chat."""
    text = "\n".join([claim.text, *filter(None, labels)])
    slot = claim.slot.partition(":")[0]
    filed = lexicon.slot_themes([kind, slot])
    words = lexicon.words(text)
    themes, hinted = lexicon.themes_and_hints(words)
    themes |= filed
    if not claim.positive and "stance.liking" in themes:
        themes = themes - {"stance.liking"} | {"stance.disliking"}
    agent, peer, chat = place
    tags = [tag("peer", agent, peer), tag("chat", agent, chat), *map(tag, themes | hinted), tag("slot", slot)]
    tags += [tag("filed", theme) for theme in filed]
    touched = set(map(domain_of, themes))
    domains = [*sorted(map(domain_of, themes & lexicon.own_themes)), *(d for d in _DOMAIN_ORDER if d in touched)]
    domain = domains[0] if domains else _DOMAIN_OF_KIND.get(kind, "biography")
    return " ".join(dict.fromkeys([*_terms(lexicon, text, words), *tags])), domain


def _terms(lexicon: Lexicon, text: str, words: Sequence[str]) -> list[str]:
    """Function words are in capitals. FTS5 still finds them, but they equal no term of a question."""
    terms = joined_terms([text], with_tails=True)[0].split()
    # One may also be the stem of another word: "com" of "comando".
    candidates = function_words(words) | lexicon.glue.intersection(words)
    idle = {word for word in candidates if terms.count(word) <= words.count(word)}
    return [term.upper() if term in idle else term for term in terms] if idle else terms


def expression(scope: Scope, groups: Iterable[Iterable[str]]) -> str:
    """An FTS5 query for the facts that have a term of each group. Check `scope` again on the rows: tags can collide.

    A term that ends in `*` stands for all that begin so.
    """
    narrowing = []
    if scope.agent is not None and scope.peers:
        narrowing.append([tag("peer", scope.agent, peer) for peer in scope.peers])
    if scope.agent is not None and scope.chat is not None:
        narrowing.append([tag("chat", scope.agent, scope.chat)])
    return " AND ".join(f"({' OR '.join(map(_quoted, sorted(group)))})" for group in [*groups, *narrowing])


def _quoted(term: str) -> str:
    return '"' + term.removesuffix("*").replace('"', '""') + ('"*' if term.endswith("*") else '"')


def version(lexicon: Lexicon) -> str:
    return f"{_LAYOUT}-{index_version()}-{lexicon.version}"


def rewrite(connection: sqlite3.Connection) -> None:
    """Write the index afresh from the terms that the facts already have."""
    connection.execute(f"INSERT INTO {TABLE} ({TABLE}) VALUES ('delete-all')")
    connection.execute(f"INSERT INTO {TABLE} (rowid, terms) SELECT row, terms FROM facts WHERE state = 'current'")


def refresh(connection: sqlite3.Connection, lexicon: Lexicon, rows: Sequence[int] | None = None) -> None:
    """Describe the facts at `rows` again, or all of them."""
    query = "SELECT row, claims, kind, category, tags, agent, peer, chat FROM facts WHERE row IN"
    for piece in pieces(column(connection, "SELECT row FROM facts") if rows is None else rows, _REBUILT_AT_ONCE):
        described = [
            (*describe(lexicon, claims.decode(said)[0], kind, [category, *json.loads(tags)], place), row)
            for row, said, kind, category, tags, *place in connection.execute(f"{query} ({numbers(piece)})")
        ]
        connection.executemany("UPDATE facts SET terms = ?, domain = ? WHERE row = ?", described)
