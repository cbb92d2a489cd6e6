"""Transcripts in `openclaw-agent.sqlite`. The same file holds model credentials, so only these tables are queried."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from hermes_synapse._base.extras import needs_extra
from hermes_synapse.transcripts.database import Snapshot
from hermes_synapse.transcripts.openclaw.events import Transcript, as_event, live_branch
from hermes_synapse.transcripts.values import as_name, as_object

_ACTIVE = "session_transcript_active_events"
_USUAL_EVENT = 2048  # bytes
_LARGEST_EVENT = 16 << 20  # four times what the host compresses


def database_transcripts(database: Snapshot, note: Callable[[str], None]) -> Iterator[Transcript]:
    """They can be loaded for as long as `database` is open."""
    keys: dict[str, str] = {}
    entries: dict[str, dict[str, Any]] = {}
    for key, session, entry, parent in _table(
        database, "session_nodes", "session_key", "current_session_id", "entry_json", "spawned_by"
    ):
        keys[session], entries[key] = key, {"spawnedBy": parent, **as_object(entry)}
    keys.update(_table(database, "session_windows", "session_id", "session_key"))

    stamp = "SELECT session_id, count(*), max({0}), total({0}) FROM {1} GROUP BY session_id"
    active = (
        {row[0]: row[1:] for row in database.rows(stamp.format("event_seq", _ACTIVE))}
        if _lists_live_events(database)
        else {}
    )
    for session, *counts in database.rows(stamp.format("seq", "transcript_events")):
        key = keys.get(session)
        load = partial(_load, database, session, session in active, note)
        revision = f"{counts} {active.get(session)} {key}"
        yield Transcript(
            as_name(session), as_name(key) or None, entries.get(key or "", {}), revision, load, counts[0] * _USUAL_EVENT
        )


def _lists_live_events(database: Snapshot) -> bool:
    return {"session_id", "event_seq"} <= database.columns(_ACTIVE)


def _table(database: Snapshot, table: str, *columns: str) -> list[Any]:
    if not database.columns(table):
        return []
    return database.rows(f"SELECT {database.column_list(table, *columns)} FROM {table}")


def _load(database: Snapshot, session: str, listed: bool, note: Callable[[str], None]) -> list[dict[str, Any]]:
    columns = database.column_list("transcript_events", "seq", "event_json", "event_zstd")
    rows = database.rows(f"SELECT {columns} FROM transcript_events WHERE session_id = ? ORDER BY seq", [session])
    if listed:
        live = {seq for (seq,) in database.rows(f"SELECT event_seq FROM {_ACTIVE} WHERE session_id = ?", [session])}
        rows = [row for row in rows if row[0] in live]
    events = [as_event(text if frame is None else _decompress(frame)) for _, text, frame in rows]
    if not all(events):
        note(f"session {session}: skipped {events.count({})} damaged event(s)")
    events = [event for event in events if event]
    return events if listed else live_branch(events)


def _decompress(frame: object) -> bytes:
    with needs_extra("openclaw", "Reading OpenClaw's compressed events"):
        import zstandard

    try:
        # A stream, because `decompress` would allocate whatever size a damaged frame claims.
        return (
            zstandard.ZstdDecompressor().stream_reader(frame).read(_LARGEST_EVENT) if isinstance(frame, bytes) else b""
        )
    except zstandard.ZstdError:
        return b""
