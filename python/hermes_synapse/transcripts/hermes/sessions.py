"""Works out from the `sessions` table whose each session is, and which earlier session it carries on."""

import json
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, fields, replace
from functools import cached_property, lru_cache
from operator import attrgetter
from pathlib import Path
from typing import Any, NamedTuple

from hermes_synapse.config import LOCAL_PEER
from hermes_synapse.errors import InputError
from hermes_synapse.transcripts.database import Snapshot
from hermes_synapse.transcripts.hermes.jobs import job_id, saved_jobs
from hermes_synapse.transcripts.keys import DIRECT_KINDS, PLATFORMS, UNKNOWN, Key, chat_origin, parse_key
from hermes_synapse.transcripts.model import MAIN_AGENT, Origin
from hermes_synapse.transcripts.values import as_name, as_object

LOCAL_SOURCES = frozenset({"cli", "tui", "desktop", "local", "acp"})
_AUTOMATED_SOURCES = frozenset({"cron", "subagent", "tool", "kanban", "curator", "webhook", "msgraph_webhook"})


_origin_values = attrgetter(*(field.name for field in fields(Origin)))


@dataclass(frozen=True)
class Session:
    origin: Origin
    copied_from: str | None = None
    """The session whose messages this one began with: it continues that one after a compaction, or branches off."""
    branch: bool = False

    @cached_property
    def stamp(self) -> str:
        """Differs whenever any field does."""
        return ascii((self.copied_from, self.branch, _origin_values(self.origin)))


class _Row(NamedTuple):
    id: str
    source: str
    user_id: str
    session_key: str
    chat_id: str
    chat_type: str
    thread_id: str
    profile_name: str
    parent_session_id: str
    end_reason: str
    model_config: str


class _Job(NamedTuple):
    """Where a cron job was made."""

    platform: str
    user: str
    chat: str


def read_sessions(database: Snapshot, home: Path, agent: str, wanted: Collection[str] | None) -> dict[str, Session]:
    """The `wanted` sessions (None: all) with their kin, each after its parent."""
    present = database.columns("sessions")
    columns = (f"coalesce(CAST({name} AS TEXT), '')" if name in present else "''" for name in _Row._fields)
    query, parameters = f"SELECT {', '.join(columns)} FROM sessions", []
    if wanted is not None:
        query += " WHERE id IN (SELECT value FROM json_each(?))"
        parameters.append(json.dumps(list(_kin(database, wanted) if "parent_session_id" in present else wanted)))
    rows = {row.id: row for row in map(_Row._make, database.stream(query, parameters))}
    jobs = _cron_jobs(home) if any(row.source == "cron" for row in rows.values()) else {}
    sessions: dict[str, Session] = {}
    for name in rows:
        line: dict[str, None] = {}  # the ancestors not yet read; a damaged table could hold a cycle
        while name in rows and name not in sessions and name not in line:
            line[name] = None
            name = rows[name].parent_session_id
        for row in map(rows.__getitem__, reversed(line)):
            parent = sessions.get(row.parent_session_id)
            compacted = parent is not None and rows[row.parent_session_id].end_reason == "compression"
            job = _job(row.id, jobs) if row.source.lower() == "cron" else None
            sessions[row.id] = _session(row, parent, compacted, agent, job)
    return sessions


def _kin(database: Snapshot, names: Collection[str]) -> set[str]:
    """`names` and all sessions that parents and children link them to."""
    links = defaultdict(list)
    query = "SELECT CAST(id AS TEXT), CAST(parent_session_id AS TEXT) FROM sessions WHERE parent_session_id > ''"
    for child, parent in database.stream(query):
        links[child].append(parent)
        links[parent].append(child)
    found, waiting = set(names), list(names)
    while waiting:
        waiting += (new := set(links.pop(waiting.pop(), ())) - found)
        found |= new
    return found


def is_group_called_direct(chat: str) -> bool:
    """The host calls Slack's conversations of several people direct too. One of two has an id with a D, or a user's."""
    platform, _, name = chat.partition(":")
    return platform == "slack" and bool(name) and not name.upper().startswith(("D", "U", "W"))


# A host's plugin asks for all revisions after each turn, and would hold the GIL while the next turn waits.
@lru_cache(maxsize=16_384)
def _session(row: _Row, parent: Session | None, compacted: bool, agent: str, job: _Job | None) -> Session:
    source = row.source.lower()
    key = parse_key(row.session_key) if row.session_key else Key()
    links = as_object(row.model_config) if '_from"' in row.model_config else {}
    delegated = source == "subagent" or "_delegate_from" in links
    branch = "_branched_from" in links
    continues = (compacted or branch) and not delegated and "_reset_from" not in links

    # A profile's own gateway writes `main` into its keys too.
    named = (key.agent != MAIN_AGENT and key.agent) or row.profile_name or agent
    agent = MAIN_AGENT if named == "default" else named
    if parent and (delegated or (continues and not row.session_key and not row.chat_id)):
        origin = replace(parent.origin, session=row.id)  # the host does not repeat the chat for a child
    elif source == "cron":
        origin = _cron_origin(row.id, agent, job)
    elif source not in LOCAL_SOURCES and (source in PLATFORMS or row.user_id or row.chat_id or key.kind):
        origin = _platform_origin(row, key, agent)
    else:  # the command line, under any name given with --source
        origin = Origin(row.id, agent, certain=not delegated)
    if delegated or key.automated or source in _AUTOMATED_SOURCES:
        origin = replace(origin, automated=True)
    return Session(origin, row.parent_session_id if parent and continues else None, branch)


def _platform_origin(row: _Row, key: Key, agent: str) -> Origin:
    platform = key.platform or row.source.lower() or UNKNOWN
    user = row.user_id
    if (row.chat_type.lower() or key.kind or "dm") in DIRECT_KINDS:
        chat = row.chat_id or key.chat
        if is_group_called_direct(f"{platform}:{chat}"):  # All its members share the one session.
            return chat_origin(row.id, agent, platform, user="", chat=chat, group=True)
        return chat_origin(row.id, agent, platform, user=user or chat, chat=chat, group=False)
    chat = row.chat_id or key.chat.removesuffix(f":{user}")
    # A group has a session for each member, whose id then ends the key. Otherwise `user_id` is only its first speaker.
    shared = key.chat in (chat, f"{chat}:{row.thread_id}") if key.kind else bool(row.thread_id)
    return chat_origin(row.id, agent, platform, user="" if shared else user, chat=chat or row.id, group=True)


def _job(session: str, jobs: dict[str, Any]) -> _Job | None:
    if (job := jobs.get(job_id(session))) is None:
        return None
    made_in = as_object(job.get("origin"))
    return _Job(
        as_name(made_in.get("platform")).lower(), as_name(made_in.get("user_id")), as_name(made_in.get("chat_id"))
    )


def _cron_origin(session: str, agent: str, job: _Job | None) -> Origin:
    if job is None or not job.platform or job.platform in LOCAL_SOURCES:
        return Origin(session, agent, LOCAL_PEER, certain=job is not None)
    return chat_origin(session, agent, job.platform, user=job.user, chat=job.chat, group=job.chat != job.user)


def _cron_jobs(home: Path) -> dict[str, Any]:
    try:
        return saved_jobs(home)
    except InputError:
        return {}  # their runs then have no certain owner
