"""What is left of an erased message: enough to know it when a host offers it again, and none of its words."""

import sqlite3
import zlib
from collections.abc import Iterable, Sequence

from hermes_synapse.memory.messages.incoming import Thread
from hermes_synapse.memory.messages.model import MessageId, StoredMessage


class Tombstones:
    """Those of one agent's chat, loaded to check a whole history against."""

    def __init__(self, connection: sqlite3.Connection, agent: str, chat: str) -> None:
        query = "SELECT session, id, time, checksum FROM message_tombstones WHERE agent = ? AND chat = ?"
        found = connection.execute(query, (agent, chat)).fetchall()
        self._ids = {(session, id_) for session, id_, _, _ in found}
        self._copies = {(time, checksum) for _, _, time, checksum in found}
        self._by_session: dict[str, list[tuple[float, int]]] = {}
        for session, _, time, checksum in found:
            self._by_session.setdefault(session, []).append((time, checksum))

    def __bool__(self) -> bool:
        return bool(self._ids)

    def cover(self, session: str, id_: MessageId, time: float, redacted_text: str) -> bool:
        """Whether this is an erased message, or a copy: compaction repeats a message's time and text under a new id."""
        return (session, id_) in self._ids or (time, _checksum(redacted_text)) in self._copies

    def rewritten(self, session: str, said: Sequence[tuple[float, str]]) -> set[int]:
        """The places of the erased among a session's times and redacted texts, even if the host has dated them anew.

        Each tombstone takes only the nearest in time, so that saying it again still counts.
        """
        if session not in self._by_session:
            return set()
        places: dict[int, list[int]] = {}
        for place, (_, text) in enumerate(said):
            places.setdefault(_checksum(text), []).append(place)
        found = set()
        for time, checksum in self._by_session[session]:
            if alike := [place for place in places.get(checksum, ()) if place not in found]:
                found.add(min((abs(said[place][0] - time), place) for place in alike)[1])
        return found


def any_in(connection: sqlite3.Connection, agent: str, chat: str) -> bool:
    query = "SELECT 1 FROM message_tombstones WHERE agent = ? AND chat = ?"
    return connection.execute(query, (agent, chat)).fetchone() is not None


def is_buried(connection: sqlite3.Connection, thread: Thread, id_: MessageId, time: float, redacted_text: str) -> bool:
    """`Tombstones.cover`, at a cost that does not grow with their number."""
    chat = "SELECT 1 FROM message_tombstones WHERE agent = ? AND chat = ?"
    query = f"{chat} AND session = ? AND id = ? UNION ALL {chat} AND time = ? AND checksum = ?"
    by_id = thread.agent, thread.chat, thread.session, id_
    by_copy = thread.agent, thread.chat, time, _checksum(redacted_text)
    return connection.execute(query, by_id + by_copy).fetchone() is not None


def bury(connection: sqlite3.Connection, messages: Iterable[StoredMessage]) -> None:
    connection.executemany(
        "REPLACE INTO message_tombstones VALUES (?, ?, ?, ?, ?, ?)",
        ((each.agent, each.chat, each.session, each.id, each.time, _checksum(each.text)) for each in messages),
    )


def _checksum(text: str) -> int:
    # Enough to tell apart the messages of one instant, and too short to recover a text by guessing.
    return zlib.crc32(text.encode(errors="replace")) & 0xFFFF
