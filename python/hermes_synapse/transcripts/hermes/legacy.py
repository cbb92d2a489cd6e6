"""Two layouts that Hermes Agent 0.19 does not write but users have: messages in `sessions`, and a `memory` table."""

import hashlib
from collections.abc import Collection
from dataclasses import replace

from hermes_synapse.text.fence import is_ours
from hermes_synapse.transcripts.curated import split_entries
from hermes_synapse.transcripts.database import Snapshot
from hermes_synapse.transcripts.hermes.content import Kind, read_content
from hermes_synapse.transcripts.keys import key_origin, parse_key
from hermes_synapse.transcripts.model import Curated, Origin, Turn
from hermes_synapse.transcripts.values import as_name, as_seconds


class LegacyLayout:
    """`sessions(session_key, role, content)`, with a row for each message."""

    def __init__(self, database: Snapshot, agent: str, wanted: Collection[str] | None) -> None:
        self._database, self._agent, self._wanted = database, agent, wanted

    @staticmethod
    def fits(database: Snapshot) -> bool:
        return {"session_key", "role", "content"} <= database.columns("sessions")

    def turns(self) -> list[Turn]:
        times = self._database.column_list("sessions", "timestamp", "created_at")
        rows = self._database.rows(
            f"SELECT rowid, session_key, lower(trim(role)), CAST(content AS TEXT), coalesce({times}) FROM sessions "
            "WHERE lower(trim(role)) IN ('user', 'assistant') AND content <> '' ORDER BY rowid"
        )
        origins: dict[str, Origin] = {}
        in_our_task: dict[str, bool] = {}
        turns = []
        for number, key, role, content, time in rows:
            session = as_name(key)
            if session not in origins:
                parsed = parse_key(session)
                origins[session] = key_origin(session, parsed, parsed.agent or self._agent)
            text, kind = read_content(role, content)
            if role == "user":
                in_our_task[session] = is_ours(content)
            if text:
                automated = kind is Kind.NOTICE or in_our_task.get(session) or is_ours(content)
                origin = replace(origins[session], automated=True) if automated else origins[session]
                turns.append(Turn(str(number), role, text, as_seconds(time), origin))
        wanted = set(origins if self._wanted is None else self._wanted)
        return [turn for turn in turns if turn.origin.session in wanted]

    def revisions(self) -> dict[str, str]:
        # Row numbers can be reused in this table, so only the content shows a change.
        digests: dict[str, hashlib.blake2b] = {}
        for turn in self.turns():
            digests.setdefault(turn.origin.session, hashlib.blake2b(digest_size=8)).update(ascii(turn).encode())
        return {session: digest.hexdigest() for session, digest in digests.items()}


def memory_table(database: Snapshot) -> Curated:
    """The entries of `memory(target, content)`, if the table is there."""
    if not {"target", "content"} <= database.columns("memory"):
        return Curated()
    user: list[str] = []
    memory: list[str] = []
    for target, content in database.rows("SELECT target, CAST(content AS TEXT) FROM memory WHERE content <> ''"):
        (user if as_name(target).lower() == "user" else memory).extend(split_entries(content))
    return Curated(tuple(user), tuple(memory))
