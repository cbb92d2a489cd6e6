"""Makes the stored sessions read as the host's do, with as few changes as possible."""

import hashlib
import re
import sqlite3
from collections import defaultdict
from collections.abc import Mapping, Sequence

from hermes_synapse.memory.messages import StoredMessage
from hermes_synapse.memory.messages.schema import SELECT_MESSAGES, as_messages, numbers
from hermes_synapse.memory.parts import Parts
from hermes_synapse.memory.sync.erased import ErasedTurns
from hermes_synapse.memory.sync.records import Record, Records
from hermes_synapse.transcripts import Turn

_SPEAKER_CHARACTERS = 200
_SUFFIX = re.compile(r"@[0-9a-f]{6}\Z")


class SessionWriter:
    """Lives within one write transaction."""

    def __init__(self, parts: Parts, connection: sqlite3.Connection, source: str) -> None:
        self._parts, self._connection = parts, connection
        self.records = Records(connection, source)
        self._erased = ErasedTurns(parts)
        self._suffix = "@" + hashlib.blake2b(source.encode(), digest_size=3).hexdigest()
        self.added = self.withdrawn = 0

    def replace(self, sessions: Mapping[str, Sequence[Turn]], revisions: Mapping[str, str]) -> None:
        """Let these turns be all that the source has of these sessions."""
        records: dict[str, Record] = {}
        fresh: list[dict[str, object]] = []
        for session, turns in sessions.items():
            records[session], messages = self._reconcile(session, turns)
            fresh += messages
        added = self._parts.messages.add(fresh)
        self.added += len(added)
        new_rows = defaultdict(list)
        query = "SELECT session, row FROM messages CROSS JOIN threads USING (thread) WHERE row >= ?"
        for name, row in self._connection.execute(query, (added.start,)):
            new_rows[name].append(row)
        for session, (name, rows) in records.items():
            self.records.put(session, revisions[session], Record(name, rows.union(new_rows[name])))

    def delete(self, session: str) -> None:
        self._reconcile(session, [])
        self.records.delete(session)

    def _reconcile(self, session: str, turns: Sequence[Turn]) -> tuple[Record, list[dict[str, object]]]:
        """Withdraw what the host no longer has. Returns what stays, and the messages that the store lacks."""
        name, own = self.records.get(session) or Record(self._name_for(session, turns), frozenset())
        stored = self._stored(name)
        if not stored:
            return Record(name, frozenset()), [self._message(turn, name) for turn in self._erased.without(turns, name)]
        others = self.records.rows_of_others(name)
        pairs, missing = self._pair(stored, turns)
        gone = [each.row for each in stored if each.row in own and each.row not in pairs and each.row not in others]
        self._parts.withdraw(gone)
        self.withdrawn += len(gone)
        self._relabel({each.row: pairs[each.row] for each in stored if _has_moved(each, pairs, others)})
        missing = self._erased.without(missing, name)
        # An id can belong to another message: one from a copy of this history that has since gone its own way.
        taken = {each.id for each in self._stored(name)}
        missing = [turn._replace(id=turn.id + self._suffix) if turn.id in taken else turn for turn in missing]
        return Record(name, frozenset(pairs)), [self._message(turn, name) for turn in missing]

    def _name_for(self, session: str, turns: Sequence[Turn]) -> str:
        """Two sources may hold one conversation, as a backup does, or only use the same name."""
        if others := self.records.rows_of_others(session):
            theirs = {(each.time, each.text) for each in self._parts.messages.get(others)}
            if theirs and theirs.isdisjoint((turn.time, self._parts.clean(turn.text)) for turn in turns):
                return session + self._suffix
        return session

    def _stored(self, name: str) -> list[StoredMessage]:
        query = (
            f"{SELECT_MESSAGES} WHERE messages.thread IN (SELECT thread FROM threads WHERE session = ?) ORDER BY row"
        )
        return as_messages(self._connection.execute(query, (name,)))

    def _pair(self, stored: Sequence[StoredMessage], turns: Sequence[Turn]) -> tuple[dict[int, Turn], list[Turn]]:
        """The turn that each stored row holds, and the turns that none does.

        The words decide, since /retry gives a session new ids and `observe` may have stored a turn under its own.
        """
        alike: dict[object, dict[int, None]] = defaultdict(dict)
        exact = {}
        for each in stored:
            said = each.role, each.text, each.agent, each.peer, each.chat, each.automated
            alike[said][each.row] = None
            exact[said, each.id] = each.row
        pairs, unpaired = {}, []
        for turn in turns:
            origin = turn.origin
            said = turn.role, self._parts.clean(turn.text), origin.agent, origin.peer, origin.chat, origin.automated
            if row := exact.pop((said, turn.id), None):
                pairs[row] = turn
                del alike[said][row]
            else:
                unpaired.append((said, turn))
        waiting = {said: iter(rows) for said, rows in alike.items() if rows}
        missing = []
        for said, turn in unpaired:
            if said in waiting and (row := next(waiting[said], None)):
                pairs[row] = turn
            else:
                missing.append(turn)
        return pairs, missing

    def _message(self, turn: Turn, session: str) -> dict[str, object]:
        id_, role, text, time, origin = turn
        # Anybody can choose a display name that the store would refuse, and with it the whole sync.
        speaker = origin.speaker and self._parts.clean(origin.speaker)[:_SPEAKER_CHARACTERS]
        return {
            "id": id_, "role": role, "text": text, "time": time, "session": session, "speaker": speaker,
            "agent": origin.agent, "peer": origin.peer, "chat": origin.chat, "group": origin.group,
            "automated": origin.automated, "certain": origin.certain,
        }  # fmt: skip

    def _relabel(self, turns: Mapping[int, Turn]) -> None:
        # In two steps, because one message may take over the id of another.
        self._connection.execute(f"UPDATE messages SET id = hex(randomblob(16)) WHERE row IN ({numbers(turns)})")
        self._connection.executemany(
            "UPDATE OR IGNORE messages SET id = ?, time = ? WHERE row = ?",
            [(turn.id, turn.time, row) for row, turn in turns.items()],
        )


def without_suffix(name: str) -> str:
    """The host's name for a session or a message that may have been stored under a source's suffix."""
    return _SUFFIX.sub("", name)


def _has_moved(message: StoredMessage, pairs: Mapping[int, Turn], others: set[int]) -> bool:
    turn = pairs.get(message.row)
    return turn is not None and message.row not in others and (turn.id, turn.time) != (message.id, message.time)
