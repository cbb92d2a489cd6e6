"""The FTS5 index of the messages' terms.

It keeps no text, counts or positions: only which messages hold a term. The low bits of each FTS5 rowid carry what a
search must know of a message before it can afford to read it; csrc/search/shortlist.h lays them out.
"""

import sqlite3
import zlib
from collections.abc import Iterable, Sequence

from hermes_synapse._core.shortlist import KEY_AUTOMATED, KEY_SIZE, KEY_SPEAKER, KEY_TAG_BITS
from hermes_synapse.text.tokens import TAIL_MARK, index_version, joined_terms

TABLE = "message_terms"

_LAYOUT = 3
"""Raise this when the keys or `lines` change."""
_SIZES = [min(max(bits - 4, 0), KEY_SIZE) for bits in range(64)]
_REBUILT_AT_ONCE = 2000
_INDEXED = "SELECT row, speaker, automated, text FROM messages CROSS JOIN voices USING (voice)"


def version() -> str:
    return f"{_LAYOUT}-{index_version()}"


def voice_tag(speaker: str, automated: bool = False) -> int:
    """The bits of a key that come from who spoke."""
    return zlib.crc32(speaker.encode()) & KEY_SPEAKER | KEY_AUTOMATED * automated


def lines(texts: Sequence[str]) -> list[str]:
    """What the index holds for each text."""
    return joined_terms(texts, with_tails=True)


def add(connection: sqlite3.Connection, rows: Sequence[int], tags: Iterable[int], terms: Sequence[str]) -> None:
    # A row at a time: FTS5 writes out a segment for each statement that inserts several.
    entries = zip(_keys(rows, tags, terms), terms, strict=True)
    connection.executemany(f"INSERT INTO {TABLE} (rowid, terms) VALUES (?, ?)", entries)


def remove(connection: sqlite3.Connection, listed_rows: str) -> None:
    """Call this while the messages are still there: an index without content must be told the terms to drop."""
    if found := connection.execute(f"{_INDEXED} WHERE row IN ({listed_rows}) ORDER BY row").fetchall():
        rows, speakers, automated, texts = zip(*found, strict=True)
        terms = lines(texts)
        connection.executemany(
            f"INSERT INTO {TABLE} ({TABLE}, rowid, terms) VALUES ('delete', ?, ?)",
            zip(_keys(rows, map(voice_tag, speakers, automated), terms), terms, strict=True),
        )


def rebuild(connection: sqlite3.Connection) -> None:
    connection.execute(f"INSERT INTO {TABLE} ({TABLE}) VALUES ('delete-all')")
    messages = connection.execute(f"{_INDEXED} ORDER BY row")
    while found := messages.fetchmany(_REBUILT_AT_ONCE):
        rows, speakers, automated, texts = zip(*found, strict=True)
        add(connection, rows, map(voice_tag, speakers, automated), lines(texts))


def any_of(terms: Iterable[str]) -> str:
    """An FTS5 query in which `terms` are only text."""
    return " OR ".join('"' + term.replace('"', '""') + '"' for term in terms)


def begun_by(term: str) -> str:
    return f"{any_of([term])}*"


def ended_by(tail: str) -> str:
    return begun_by(TAIL_MARK + tail[::-1])


def holders(connection: sqlite3.Connection, match: str) -> str:
    """The keys of the messages that match, rising, between commas. One string is read far quicker than rows."""
    query = f"SELECT group_concat(rowid) FROM {TABLE} WHERE {TABLE} MATCH ?"
    return connection.execute(query, (match,)).fetchone()[0] or ""


def estimate_holders(connection: sqlite3.Connection, match: str, sample: int, rows: int) -> int:
    """How many of `rows` match: exactly if under `sample`, else judged by how soon that many turn up."""
    query = f"SELECT count(*), max(key) FROM (SELECT rowid AS key FROM {TABLE} WHERE {TABLE} MATCH ? LIMIT ?)"
    count, last_key = connection.execute(query, (match, sample)).fetchone()
    return int(count if count < sample else count * rows // (last_key >> KEY_TAG_BITS))


def _keys(rows: Sequence[int], tags: Iterable[int], terms: Sequence[str]) -> list[int]:
    return [
        row << KEY_TAG_BITS | tag | _SIZES[len(line.partition(TAIL_MARK)[0]).bit_length()]
        for row, tag, line in zip(rows, tags, terms, strict=True)
    ]
