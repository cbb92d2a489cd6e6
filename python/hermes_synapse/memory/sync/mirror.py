"""One source's history in the store: what has changed since the last sync, and taking that in."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from hermes_synapse.memory.memory import Memory, parts_of
from hermes_synapse.memory.messages.incoming import MESSAGE_BYTES, is_too_long
from hermes_synapse.memory.sync import environment
from hermes_synapse.memory.sync.erased import ErasedTurns
from hermes_synapse.memory.sync.records import KEPT, Records
from hermes_synapse.memory.sync.sessions import SessionWriter
from hermes_synapse.transcripts import Request, Source, Turn

_TURNS_AT_ONCE = 10_000  # in a transaction, so that other writers get their turn and an interruption loses little
_NAME_CHARACTERS = 1000  # The store takes a few more, which leaves room for a suffix.


@dataclass
class Tally:
    sessions: int = 0
    """New, changed or deleted."""
    added: int = 0
    withdrawn: int = 0
    facts: int = 0


class Unsynced(NamedTuple):
    """How to see a source as it is now, without writing."""

    turns: list[Turn]
    """All turns of the sessions that are new or changed, except those that were erased here. Not redacted."""
    outdated: frozenset[int]
    """The rows that the store holds of changed and deleted sessions."""


class _Changes(NamedTuple):
    known: dict[str, str]
    """The revisions in the store."""
    changed: dict[str, str]
    deleted: list[str]
    vanished: list[str]
    """Gone all at once, which looks more like a lost or replaced file than like a deletion."""


class Mirror:
    """Any number of threads and processes may sync at once: a session is written only if nobody else has since."""

    def __init__(self, memory: Memory, source: Source) -> None:
        self._parts, self._source = parts_of(memory), source
        self._name = _source_name(source.location, self._parts.db.path)

    def sync(self, *, prune: bool = False, progress: Callable[[int, int], object] | None = None) -> Tally:
        """`prune` also deletes the sessions that vanished all at once. Calls `progress(done, total)` with sessions."""
        tally = Tally()
        while True:
            changes = self._changes(prune)
            done, overtaken = 0, False
            for names in self._source.portions(changes.changed):
                for sessions, requests in self._read(names):
                    overtaken |= self._write(sessions, requests, changes, tally)
                    done += len(sessions)
                    if progress:
                        progress(done, len(changes.changed))
            self._remove(changes, tally)
            if not overtaken:
                self._parts.messages.embed_new()
                return tally

    def unsynced(self) -> Unsynced:
        changes = self._changes(prune=False)
        with self._parts.db.read() as connection:
            records = Records(connection, self._name)
            found = filter(None, map(records.get, changes.known.keys() & {*changes.changed, *changes.deleted}))
            outdated = frozenset(row for record in found for row in record.rows)
        turns = self._source.turns(changes.changed if changes.known else None) if changes.changed else []
        return Unsynced(ErasedTurns(self._parts).without(turns), outdated)

    def revisions(self) -> dict[str, str]:
        """Those of the source's sessions that the store holds."""
        with self._parts.db.read() as connection:
            return Records(connection, self._name).revisions()

    def _changes(self, prune: bool) -> _Changes:
        known, present = self.revisions(), self._source.revisions()
        changed = {session: revision for session, revision in present.items() if known.get(session) != revision}
        followed = [session for session, revision in known.items() if prune or revision != KEPT]
        gone = [session for session in followed if session not in present]
        if prune or len(gone) < len(followed) or (len(gone) == 1 and self._source.shows_deletions()):
            return _Changes(known, changed, gone, [])
        return _Changes(known, changed, [], gone)

    def _read(self, names: Sequence[str]) -> Iterator[tuple[dict[str, list[Turn]], list[Request]]]:
        """The sessions for each transaction, oldest first, with their requests."""
        source, complaints = self._source, self._source.complaints
        turns = source.turns(names)
        # An undo can empty a session. When the reader has complained, so can damage, which must not delete anything.
        sessions: dict[str, list[Turn]] = {} if source.complaints > complaints else {name: [] for name in names}
        for turn in turns:
            if is_too_long(turn.text):
                source.note(f"left out message {turn.id}, which is over the limit of {MESSAGE_BYTES >> 20} MiB")
            elif _longest_name(turn) > _NAME_CHARACTERS:
                source.note(f"left out messages with an id or a name of over {_NAME_CHARACTERS:,} characters")
            else:
                sessions.setdefault(turn.origin.session, []).append(turn)
        requests = source.requests(names) if self._parts.extracts else []
        batch, size = {}, 0
        for name in sorted(sessions, key=lambda name: sessions[name][0].time if sessions[name] else 0):
            batch[name] = sessions[name]
            if (size := size + len(batch[name])) >= _TURNS_AT_ONCE:
                yield batch, requests
                batch, size = {}, 0
        if batch:
            yield batch, requests

    def _write(self, sessions: dict[str, list[Turn]], requests: list[Request], changes: _Changes, tally: Tally) -> bool:
        """Returns whether another sync has stored a different state of some session, which may be the older one."""
        with self._parts.db.write() as connection:
            writer = SessionWriter(self._parts, connection, self._name)
            stored = {name: writer.records.revision(name) for name in sessions}
            due = {name: turns for name, turns in sessions.items() if stored[name] == changes.known.get(name)}
            writer.replace(due, changes.changed)
            asked = [request for request in requests if request.goal.origin.session in due]
            tally.facts += environment.learn(self._parts, writer.records, asked)
        tally.sessions += len(due)
        tally.added += writer.added
        tally.withdrawn += writer.withdrawn
        return any(name not in due and stored[name] != changes.changed[name] for name in sessions)

    def _remove(self, changes: _Changes, tally: Tally) -> None:
        if changes.deleted or changes.vanished:
            with self._parts.db.write() as connection:
                writer = SessionWriter(self._parts, connection, self._name)
                for session in changes.deleted:
                    if writer.records.revision(session) == changes.known[session]:
                        writer.delete(session)
                        tally.sessions += 1
                for session in changes.vanished:
                    if record := writer.records.get(session):
                        writer.records.put(session, KEPT, record)
            tally.withdrawn += writer.withdrawn
        if changes.vanished:
            self._source.note(
                f"{self._source.path} has none of the {len(changes.vanished):,} session(s) that it had, so the store "
                "keeps them. If they were deleted on purpose, run `hermes-synapse sync --prune`"
            )


def _longest_name(turn: Turn) -> int:
    origin = turn.origin
    return max(len(turn.id), len(origin.session), len(origin.agent), len(origin.peer), len(origin.chat))


def _source_name(location: Path, store: Path | None) -> str:
    """Relative to the store if it lies in the same folder, so that a home can move or be restored elsewhere."""
    location = Path(os.path.realpath(location))
    if store is not None and location.is_relative_to(store.parent):
        location = location.relative_to(store.parent)
    return os.fsencode(location.as_posix()).decode(errors="backslashreplace")
