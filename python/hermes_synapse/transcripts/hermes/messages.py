"""Turns rows of the `messages` table into turns, tool calls and results."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from hermes_synapse.config import LOCAL_PEER
from hermes_synapse.text.fence import MARKER, is_ours
from hermes_synapse.transcripts.hermes.content import (
    FIRST_CHARACTERS,
    OPENINGS,
    Kind,
    plain_text,
    read_content,
    split_speaker,
)
from hermes_synapse.transcripts.hermes.copies import ARCHIVED, INACTIVE, OBSERVED, SUMMARY, Row, find_hidden
from hermes_synapse.transcripts.hermes.sessions import Session
from hermes_synapse.transcripts.keys import UNKNOWN
from hermes_synapse.transcripts.model import Origin, Turn
from hermes_synapse.transcripts.requests import Call, Event, Result
from hermes_synapse.transcripts.values import LATEST_SECONDS, as_list, as_name, as_object, as_seconds


class MessageReader:
    """Takes the rows of one read, in order of id."""

    def __init__(self, sessions: Mapping[str, Session], reworked: Iterable[str]) -> None:
        """`reworked` names the sessions that have inactive rows."""
        self._sessions = sessions
        related = {n for name, s in sessions.items() if s.copied_from for n in (name, s.copied_from)}
        self._stored: dict[str, list[Row]] = {name: [] for name in related.union(reworked)}
        self._events: list[Event] = []
        self._started_by_us: dict[str, bool] = {}
        self._in_our_task: set[str] = set()
        self._ordinary: dict[str, Origin] = {}  # the sessions whose next turn has the session's own origin

    def add_turns(self, rows: Iterable[Row]) -> None:
        """`add` for many rows with content. Most need no reading, and this loop is most of a brief's cold start."""
        ordinary, stored, append, new = self._ordinary.get, self._stored, self._events.append, tuple.__new__
        for row in rows:
            number, name, role, content, time, state = row
            if (
                (origin := ordinary(name))
                and (not state or state == ARCHIVED)
                and not (content[0] in FIRST_CHARACTERS and content.startswith(OPENINGS))
                and MARKER not in content
                and type(time) is float
                and 0.0 < time < LATEST_SECONDS
            ):
                append(new(Turn, (f"{number}", role, content, time, origin)))
                if name in stored:
                    stored[name].append(row)
            else:
                self.add(*row)

    def add(
        self,
        number: int,
        name: str,
        role: str,
        content: str,
        time: Any,
        state: int,
        calls: Any = None,
        call: Any = None,
    ) -> None:
        """`calls` and `call` are the row's `tool_calls` and `tool_call_id`."""
        if name not in self._sessions:  # left behind by a deleted session, so nobody's
            return
        id, time, undone = str(number), as_seconds(time), state & ARCHIVED == INACTIVE
        events: list[Event] = []
        if role == "tool":
            text, kind = f"result {call}", Kind.SAID  # a compaction shortens the output, but keeps the id
            events.append(Result(id, name, as_name(call), plain_text(content), time))
        else:
            text, kind = read_content(role, content, self._sessions[name].origin.group)
            if text and not undone:
                events.append(self._turn(Turn(id, role, text, time, self._sessions[name].origin), kind, state))
            if calls:
                made = [_call(id, name, as_object(item), time) for item in as_list(calls)]
                text += "".join(f"\0{item.call_id} {item.name}" for item in made)
                events += made
        if not undone:
            self._events += events
        if name in self._stored:
            self._stored[name].append((number, name, role, text, time, state | SUMMARY * (kind is Kind.SUMMARY)))

    def events(self) -> list[Event]:
        hidden = set(map(str, find_hidden(self._stored, self._sessions)))
        return [event for event in self._events if event.id not in hidden] if hidden else self._events

    def _turn(self, turn: Turn, kind: Kind, state: int) -> Turn:
        origin, ours = turn.origin, is_ours(turn.text)
        name = origin.session
        if turn.role == "user" and kind is not Kind.SUMMARY:
            self._follow_tasks(name, ours)
        if turn.role == "user" and (origin.group or state & OBSERVED):
            speaker, has_id, text = split_speaker(turn.text)
            if state & OBSERVED or has_id or not origin.certain:
                # Members choose their own names, so a name proves nothing.
                peer = f"{origin.chat.partition(':')[0]}:{UNKNOWN}"
                origin = replace(origin, peer=peer, speaker=speaker, certain=False)
                turn = turn._replace(text=text or turn.text, origin=origin)
        if not origin.automated and (ours or kind is Kind.NOTICE or name in self._in_our_task or self._is_task(name)):
            return turn._replace(origin=replace(origin, automated=True))
        return turn

    def _is_task(self, name: str) -> bool:
        """Whether one of our tasks started the session, or the session that it carries on."""
        return self._started_by_us.get(name) or self._started_by_us.get(self._sessions[name].copied_from or "", False)

    def _follow_tasks(self, name: str, ours: bool) -> None:
        """A local session that opens with our marker is all ours. Elsewhere it is that message and the answer."""
        origin = self._sessions[name].origin
        if name not in self._started_by_us:
            self._started_by_us[name] = self._is_task(name) or (ours and origin.peer == LOCAL_PEER)
        if ours or self._started_by_us[name]:
            self._in_our_task.add(name)
            self._ordinary.pop(name, None)
        else:
            self._in_our_task.discard(name)
            if not origin.group:
                self._ordinary[name] = origin


def _call(id: str, session: str, item: dict[str, Any], time: float) -> Call:
    function = as_object(item.get("function")) or item
    arguments = function.get("arguments")
    if isinstance(arguments, str):  # JSON inside JSON, unless the model wrote it badly
        arguments = as_object(arguments) or ({} if arguments.strip() in ("", "{}") else arguments)
    call_id = as_name(item.get("id") or item.get("call_id"))
    return Call(id, session, call_id, as_name(function.get("name")), arguments, time)
