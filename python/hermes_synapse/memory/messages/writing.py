"""Adds and deletes messages, and keeps the counts and the index in step. Callers hold a write transaction."""

import sqlite3
from collections import Counter
from collections.abc import Sequence
from itertools import count

from hermes_synapse.memory.messages import index, tombstones
from hermes_synapse.memory.messages.incoming import Incoming, Thread, Voice
from hermes_synapse.memory.messages.schema import insert_many, last_row, marks, numbers


def add(connection: sqlite3.Connection, batch: Incoming) -> None:
    """Store the messages that are neither known nor erased, in consecutive rows."""
    batch = _without_erased(connection, batch)
    if not batch.ids:
        return
    threads, ends = _number_threads(connection, [thread for thread, _ in batch.known_origins])
    voices = _number_voices(connection, [voice for _, voice in batch.known_origins])
    first = last_row(connection) + 1

    def insert() -> int:
        rows = range(first, first + len(batch.ids))
        places = {thread: count(end) for thread, end in ends.items()}
        in_thread = [threads[origin] for origin in batch.origins]
        positions = [next(places[thread]) for thread in in_thread]
        in_voice = [voices[origin] for origin in batch.origins]
        columns = rows, batch.ids, in_thread, positions, in_voice, batch.times, batch.texts
        return insert_many(connection, "INSERT OR IGNORE INTO messages", *columns)

    if insert() < len(batch.ids):
        # Asking first would slow every load. The few that meet known ids are written again, without the gaps.
        new = connection.execute("SELECT row - ? FROM messages WHERE row >= ? ORDER BY row", (first, first))
        batch = batch.only([position for (position,) in new])
        connection.execute("DELETE FROM messages WHERE row >= ?", (first,))
        insert()

    _drop_empty(connection, set(threads).difference(map(threads.__getitem__, set(batch.origins))))
    rows = range(first, first + len(batch.ids))
    tags = [index.voice_tag(voice.speaker, voice.automated) for _, voice in batch.known_origins]
    index.add(connection, rows, map(tags.__getitem__, batch.origins), index.lines(batch.texts))
    connection.execute("UPDATE message_counter SET last_row = ?", (rows.stop - 1,))
    _recount(connection, {**dict.fromkeys(voices, 0), **Counter(map(voices.__getitem__, batch.origins))})


def delete(connection: sqlite3.Connection, rows: Sequence[int]) -> None:
    listed = numbers(rows)
    gone = connection.execute(f"SELECT thread, voice FROM messages WHERE row IN ({listed})").fetchall()
    index.remove(connection, listed)
    connection.execute(f"DELETE FROM message_vectors WHERE row IN ({listed})")
    connection.execute(f"DELETE FROM messages WHERE row IN ({listed})")
    _drop_empty(connection, {thread for thread, _ in gone})
    _recount(connection, {voice: -lost for voice, lost in Counter(voice for _, voice in gone).items()})


def _drop_empty(connection: sqlite3.Connection, threads: set[int]) -> None:
    in_use = "EXISTS (SELECT 1 FROM messages WHERE thread = threads.thread)"
    connection.execute(f"DELETE FROM threads WHERE thread IN ({numbers(threads)}) AND NOT {in_use}")


def _recount(connection: sqlite3.Connection, changes: dict[int, int]) -> None:
    connection.executemany(
        "UPDATE voices SET messages = messages + ? WHERE voice = ?", zip(changes.values(), changes, strict=True)
    )
    connection.execute(f"DELETE FROM voices WHERE voice IN ({numbers(changes)}) AND messages = 0")


def _without_erased(connection: sqlite3.Connection, batch: Incoming) -> Incoming:
    chats = {(thread.agent, thread.chat) for thread, _ in batch.known_origins}
    if not any(tombstones.any_in(connection, *chat) for chat in chats):
        return batch

    def is_erased(at: int) -> bool:
        thread, _ = batch.known_origins[batch.origins[at]]
        return tombstones.is_buried(connection, thread, batch.ids[at], batch.times[at], batch.texts[at])

    return batch.only([at for at in range(len(batch.ids)) if not is_erased(at)])


def _number_threads(connection: sqlite3.Connection, threads: Sequence[Thread]) -> tuple[list[int], dict[int, int]]:
    """The number of each thread, which is added if it is new, and the next position in each."""
    (unused,) = connection.execute("SELECT coalesce(max(thread), 0) + 1 FROM threads").fetchone()
    numbered = dict(zip(dict.fromkeys(threads), count(unused)))
    ends = dict.fromkeys(numbered.values(), 0)
    columns = list(ends), *zip(*numbered, strict=True)
    if insert_many(connection, "INSERT OR IGNORE INTO threads", *columns) < len(numbered):
        query = """SELECT thread, (SELECT coalesce(max(position) + 1, 0) FROM messages WHERE thread = threads.thread)
            FROM threads WHERE (session, agent, chat) = (?, ?, ?)"""
        for thread in numbered:
            number, ends[number] = connection.execute(query, thread).fetchone()
            numbered[thread] = number
    return [numbered[thread] for thread in threads], ends


def _number_voices(connection: sqlite3.Connection, voices: Sequence[Voice]) -> list[int]:
    """The number of each voice, which is added if it is new."""
    columns, values, distinct = ", ".join(Voice._fields), marks(len(Voice._fields)), dict.fromkeys(voices)
    connection.executemany(f"INSERT OR IGNORE INTO voices ({columns}) VALUES ({values})", distinct)
    query = f"SELECT voice FROM voices WHERE ({columns}) = ({values})"
    numbered = {voice: connection.execute(query, voice).fetchone()[0] for voice in distinct}
    return [numbered[voice] for voice in voices]
