"""The latest turns of a history, with no ranking and no budget, and without holding all of it in memory."""

import math
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from hermes_synapse.app import histories
from hermes_synapse.config import Config
from hermes_synapse.cron.reports.quoting import cleaned
from hermes_synapse.errors import InputError
from hermes_synapse.privacy import door
from hermes_synapse.transcripts import Origin, Source, Turn, open_home
from hermes_synapse.transcripts.hermes import holds_database
from hermes_synapse.transcripts.keys import key_origin, parse_key

# Each read also goes through the list of all sessions, so their number is bounded.
_MOST_READS = 16
_LEAST_SESSIONS = 100


class Period(NamedTuple):
    turns: list[Turn]
    """Everybody's, not redacted."""
    origins: Counter[Origin]
    """Roughly the number of turns of each, in the whole history."""


def period_of(source: Source | None, start: float, config: Config) -> Period:
    """The turns from `start` on that were not erased."""
    if source is None:
        return Period([], Counter())
    sessions, earlier = source.split_at(start)
    period = Period([], earlier)
    with _eraser(config) as without_erased:
        for part in in_parts(source, sessions):
            period.origins.update(turn.origin for turn in part)
            # An erased message is known by its place in the session too.
            active = {turn.origin.session for turn in part if turn.time >= start}
            kept = without_erased([turn for turn in part if turn.origin.session in active])
            period.turns.extend(turn for turn in kept if turn.time >= start)
    return period


def recent_turns(config: Config, limit: int, sessions: str | None = None) -> list[Turn] | None:
    """The owner's latest turns, redacted and oldest first, or None if the home has no database.

    `sessions` asks for others: a chat's session key, or a part of the name of a session, chat or peer.
    """
    if isinstance(limit, bool) or not isinstance(limit, int) or limit < 0:
        raise InputError(f"limit must be a whole number from 0 up, not {limit!r}")
    if not holds_database(config.home):
        return None
    source, owner = open_home(config.home), histories.audience_of(config, None)
    is_named = None if sessions is None else _named_by(sessions)
    latest: list[Turn] = []
    with _eraser(config) as without_erased:
        for part in in_parts(source):
            chosen = [t for t in part if is_named(t.origin)] if is_named else owner.turns(part, source.agent)
            latest = sorted([*latest, *without_erased(chosen)], key=_order)
            del latest[: max(len(latest) - limit, 0)]
    redactor = door(config)
    return [turn._replace(text=cleaned(turn.text, redactor)) for turn in latest]


def in_parts(source: Source, sessions: list[str] | None = None) -> Iterator[list[Turn]]:
    """The turns of `sessions` (default: all), some whole sessions at a time."""
    sessions = list(source.revisions()) if sessions is None else sessions
    size = max(_LEAST_SESSIONS, math.ceil(len(sessions) / _MOST_READS))
    return (source.turns(sessions[first : first + size]) for first in range(0, len(sessions), size))


def _order(turn: Turn) -> tuple[float, int]:
    """A table without times has only its row numbers."""
    return turn.time, int(turn.id) if turn.id.isdecimal() else 0


def _named_by(name: str) -> Callable[[Origin], bool]:
    key = parse_key(name)
    chat = key_origin(name, key, key.agent).chat if key.kind else None
    return lambda origin: origin.chat == chat or any(name in own for own in (origin.session, origin.chat, origin.peer))


@contextmanager
def _eraser(config: Config) -> Iterator[Callable[[list[Turn]], list[Turn]]]:
    """Yields what takes the erased messages out of a list of turns."""
    if (memory := histories.existing_memory(config)) is None:
        yield list
        return
    from hermes_synapse.memory.holdings import without_erased

    with memory:
        yield lambda turns: without_erased(memory, turns)
