"""Keeps the owner's memory from a host that also talks to other people.

A tool call does not say which chat it comes from. But OpenClaw stores a message before its model answers it, so the
history shows whether anybody else could be the one asking.
"""

import threading
import time
from collections.abc import Collection
from pathlib import Path

from hermes_synapse.app.recent import in_parts
from hermes_synapse.errors import InputError
from hermes_synapse.transcripts import Source, open_source
from hermes_synapse.transcripts.openclaw import fellow_agents

QUIET_MINUTES = 30


class Guard:
    """`history` is that of the host which calls the tools. All its agents count, since they share its servers."""

    def __init__(self, history: Path, owner: Collection[str]) -> None:
        self._history, self._owner = history, owner
        self._lock = threading.Lock()
        self._revisions: dict[Path, dict[str, str]] = {}
        self._last_heard = 0.0

    def check(self) -> None:
        """Refuse unless the owner has been alone with the host for `QUIET_MINUTES`."""
        with self._lock:
            own = open_source(self._history)
            for source in (own, *fellow_agents(own)):
                self._listen(source)
            if time.time() - self._last_heard < QUIET_MINUTES * 60:
                # The asker may be anybody, so this names nobody.
                raise InputError(
                    "memory and tasks are closed for now: a group, or somebody not linked as the owner, has talked to "
                    f"this host in the last {QUIET_MINUTES} minutes, and this call may be theirs. Answer without them. "
                    "The owner links an account with `hermes-synapse install openclaw --owner platform:user_id`"
                )

    def _listen(self, source: Source) -> None:
        known, present = self._revisions.get(source.location, {}), source.revisions()
        changed = [session for session, revision in present.items() if known.get(session) != revision]
        for part in in_parts(source, changed):
            for turn in part:
                if turn.origin.group or turn.origin.peer not in self._owner:
                    self._last_heard = max(self._last_heard, turn.time)
        self._revisions[source.location] = present
