"""The queries of `state.db`. Columns are probed, since versions of the host add and lack some."""

import hashlib
import json
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, cast

from hermes_synapse.transcripts.database import Snapshot
from hermes_synapse.transcripts.hermes.copies import COMPACTED, INACTIVE, OBSERVED
from hermes_synapse.transcripts.hermes.messages import MessageReader
from hermes_synapse.transcripts.hermes.sessions import read_sessions
from hermes_synapse.transcripts.model import UNDATED, Origin, Request, Turn
from hermes_synapse.transcripts.requests import group_requests


class StateLayout:
    def __init__(self, database: Snapshot, home: Path, agent: str, wanted: Collection[str] | None) -> None:
        """It answers for the `wanted` sessions (None: all), and reads no more than those need."""
        self._database, self._wanted = database, wanted
        self._columns = database.columns("messages")
        self._sessions = read_sessions(database, home, agent, wanted)

    @staticmethod
    def fits(database: Snapshot) -> bool:
        return {"session_id", "role", "content"} <= database.columns("messages") and "id" in database.columns(
            "sessions"
        )

    def turns(self) -> list[Turn]:
        reader, content = self._reader(), "CAST(content AS TEXT)"
        reader.add_turns(self._rows(content, "role IN ('user', 'assistant') AND content NOT IN ('', x'')"))
        turns = cast("list[Turn]", reader.events())
        if self._wanted is None:
            return turns
        names = set(self._wanted)
        return [turn for turn in turns if turn.origin.session in names]

    def requests(self) -> list[Request]:
        reader = self._reader()
        content, roles = "coalesce(CAST(content AS TEXT), '')", "role IN ('user', 'assistant', 'tool')"
        for row in self._rows(content, roles, "tool_calls", "tool_call_id"):
            reader.add(*row)
        names = set(self._sessions if self._wanted is None else self._wanted)
        requests = group_requests(reader.events(), self._roots(branches=False))
        return [request for request in requests if request.goal.origin.session in names]

    def sizes(self) -> dict[str, int]:
        names = set(self._sessions if self._wanted is None else self._wanted)
        order = f"GROUP BY session_id ORDER BY min({self._time})"
        found = self._select("session_id, total(length(CAST(content AS BLOB)))", "1", order)
        return {name: int(size) for name, size in found if name in names}

    def revisions(self) -> dict[str, str]:
        # Ids are never reused and rows only change their flags, so this aggregate, which an index covers, shows every
        # change. What counts as a copy depends on the whole family of sessions, so they change together.
        live = "total(rowid * active)" if "active" in self._columns else "0"
        query = f"SELECT session_id, count(*), max(rowid), max({self._time}), {live} FROM messages GROUP BY session_id"
        counts = {row[0]: row for row in self._database.rows(query)}
        roots = self._roots(branches=True)
        digests = {root: hashlib.blake2b(digest_size=8) for root in roots.values()}
        for name in sorted(self._sessions):
            digests[roots[name]].update(f"{counts.get(name)!a} {self._sessions[name].stamp}".encode())
        return {name: digests[roots[name]].hexdigest() for name in self._sessions if name in counts}

    def split_at(self, time: float) -> tuple[list[str], Counter[Origin]]:
        # An index covers this. A time that is text or in milliseconds counts as late, so its session is read.
        query = f"SELECT session_id, count(*), max({self._time}) FROM messages GROUP BY session_id"
        found = {name: (count, last) for name, count, last in self._database.rows(query)}
        later: list[str] = []
        earlier: Counter[Origin] = Counter()
        for name in filter(found.__contains__, self._sessions):
            count, last = found[name]
            if isinstance(last, int | float) and max(last, UNDATED) < time:
                earlier[self._sessions[name].origin] += count
            else:
                later.append(name)
        return later, earlier

    def shows_deletions(self) -> bool:
        query = "SELECT 1 FROM sqlite_sequence WHERE name = 'messages' AND seq > (SELECT count(*) FROM messages)"
        return bool(self._database.columns("sqlite_sequence") and self._database.rows(query))

    @property
    def _time(self) -> str:
        return "timestamp" if "timestamp" in self._columns else "NULL"

    def _roots(self, branches: bool) -> dict[str, str]:
        """For each session, the first of those that it carries on, with or without crossing to a branch's parent."""
        roots: dict[str, str] = {}
        for name, session in self._sessions.items():
            roots[name] = (
                roots[session.copied_from] if session.copied_from and (branches or not session.branch) else name
            )
        return roots

    def _reader(self) -> MessageReader:
        reworked = self._select("DISTINCT session_id", "active = 0") if "active" in self._columns else ()
        return MessageReader(self._sessions, (name for (name,) in reworked))

    def _rows(self, content: str, condition: str, *extra: str) -> Iterator[Any]:
        # `api_content` is never read: it holds recalled text beside the user's own.
        flags = {"active": ("IS 0", INACTIVE), "compacted": ("IS 1", COMPACTED), "observed": ("IS 1", OBSERVED)}
        state = " + ".join(f"({name} {test}) * {bit}" for name, (test, bit) in flags.items() if name in self._columns)
        columns = ["rowid", "session_id", "role", content, self._time, state or "0"]
        if extra:
            columns.append(self._database.column_list("messages", *extra))
        return self._select(", ".join(columns), condition, "ORDER BY rowid")

    def _select(self, columns: str, condition: str, order: str = "") -> Iterator[Any]:
        """From the messages of the wanted sessions, and of those that share copies with them."""
        parameters = []
        if self._wanted is not None:
            roots = self._roots(branches=True)
            families = {roots[name] for name in self._wanted if name in roots}
            parameters.append(json.dumps([name for name, root in roots.items() if root in families]))
            condition += " AND session_id IN (SELECT value FROM json_each(?))"
        return self._database.stream(f"SELECT {columns} FROM messages WHERE {condition} {order}", parameters)
