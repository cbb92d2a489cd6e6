"""Adds and deletes messages, and keeps the counts and the index in step. Callers hold a write transaction."""

import sqlite3
from collections import Counter
from collections.abc import Sequence
from functools import cache, partial
from itertools import count

from hermes_synapse.memory.messages import index
from hermes_synapse.memory.messages.incoming import Incoming, Thread, Voice
from hermes_synapse.memory.messages.schema import insert_many, last_row, marks, numbers
from hermes_synapse.memory.messages.tombstones import Tombstones
from hermes_synapse.text.tokens import joined_terms


def add(connection: sqlite3.Connection, batch: Incoming) -> None:
    """Store the messages that are neither known nor erased, in consecutive rows."""
    batch = _without_erased(connection, batch)
    number = cache(partial(_number, connection))
    numbered = {origin: tuple(map(number, batch.known_origins[origin])) for origin in dict.fromkeys(batch.origins)}
    first = last_row(connection) + 1

    def insert() -> int:
        rows = range(first, first + len(batch.ids))
        threads = [numbered[origin][0] for origin in batch.origins]
        voices = [numbered[origin][1] for origin in batch.origins]
        columns = rows, batch.ids, threads, _positions(connection, threads), voices, batch.times, batch.texts
        return insert_many(connection, "INSERT OR IGNORE INTO messages", *columns)

    if insert() < len(batch.ids):
        # Asking first would slow every load. The few that meet known ids are written again, without the gaps.
        new = connection.execute("SELECT row - ?1 FROM messages WHERE row >= ?1 ORDER BY row", (first,))
        batch = batch.only([position for (position,) in new])
        connection.execute("DELETE FROM messages WHERE row >= ?", (first,))
        insert()

    rows = range(first, first + len(batch.ids))
    tags = [index.voice_tag(voice.speaker, voice.automated) for _, voice in batch.known_origins]
    index.add(connection, rows, map(tags.__getitem__, batch.origins), joined_terms(batch.texts))
    connection.execute("UPDATE message_counter SET last_row = ?", (rows.stop - 1,))
    added = dict.fromkeys((voice for _, voice in numbered.values()), 0)
    for origin, messages in Counter(batch.origins).items():
        added[numbered[origin][1]] += messages
    _recount(connection, added)


def delete(connection: sqlite3.Connection, rows: Sequence[int]) -> None:
    listed = numbers(rows)
    gone = connection.execute(f"SELECT thread, voice FROM messages WHERE row IN ({listed})").fetchall()
    index.remove(connection, listed)
    connection.execute(f"DELETE FROM message_vectors WHERE row IN ({listed})")
    connection.execute(f"DELETE FROM messages WHERE row IN ({listed})")
    connection.executemany(
        "DELETE FROM threads WHERE thread = ?1 AND NOT EXISTS (SELECT 1 FROM messages WHERE thread = ?1)",
        {(thread,) for thread, _ in gone},
    )
    _recount(connection, {voice: -lost for voice, lost in Counter(voice for _, voice in gone).items()})


def _positions(connection: sqlite3.Connection, threads: Sequence[int]) -> list[int]:
    """The place of each message in its thread, after those that are there."""
    query = "SELECT coalesce(max(position) + 1, 0) FROM messages WHERE thread = ?"
    counters = {thread: count(connection.execute(query, (thread,)).fetchone()[0]) for thread in set(threads)}
    return [next(counters[thread]) for thread in threads]


def _recount(connection: sqlite3.Connection, changes: dict[int, int]) -> None:
    connection.executemany("UPDATE voices SET messages = messages + ?2 WHERE voice = ?1", changes.items())
    connection.execute(f"DELETE FROM voices WHERE voice IN ({numbers(changes)}) AND messages = 0")


def _without_erased(connection: sqlite3.Connection, batch: Incoming) -> Incoming:
    chats = {(thread.agent, thread.chat) for thread, _ in batch.known_origins}
    tombstones = {chat: Tombstones(connection, *chat) for chat in chats}
    if not any(tombstones.values()):
        return batch

    def is_erased(at: int) -> bool:
        session, agent, chat = batch.known_origins[batch.origins[at]][0]
        return tombstones[agent, chat].cover(session, batch.ids[at], batch.times[at], batch.texts[at])

    return batch.only([at for at in range(len(batch.ids)) if not is_erased(at)])


def _number(connection: sqlite3.Connection, key: Thread | Voice) -> int:
    """The number of a thread or a voice, which is added if it is new."""
    find, insert = _statements("threads" if isinstance(key, Thread) else "voices", key._fields)
    found = connection.execute(find, key).fetchone()
    return int(found[0] if found else connection.execute(insert, key).lastrowid or 0)


@cache
def _statements(table: str, fields: tuple[str, ...]) -> tuple[str, str]:
    columns, values = ", ".join(fields), marks(len(fields))
    return (
        f"SELECT rowid FROM {table} WHERE ({columns}) = ({values})",
        f"INSERT INTO {table} ({columns}) VALUES ({values})",
    )
