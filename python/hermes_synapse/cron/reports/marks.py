"""How far a report has got. The file holds times and digests, and no text."""

import json
import math
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from pathlib import Path

from hermes_synapse._base.files import parse_json, read_text, write_private
from hermes_synapse._base.times import to_seconds
from hermes_synapse.cron.folders import digest
from hermes_synapse.errors import StorageError
from hermes_synapse.transcripts import Turn

_FORMAT = 1
_LATENESS = 6 * 3600.0
"""A host may store a message long after the time that it bears, such as when a slow turn ends."""


@dataclass(frozen=True)
class Mark:
    """What was known at `time`."""

    time: float
    turns: tuple[str, ...] | None = None
    """Those that were stored by then, of the last few hours. None if nobody looked."""
    tasks: tuple[str, ...] = ()

    @classmethod
    def of(cls, time: float, turns: Iterable[Turn], tasks: Iterable[str]) -> "Mark":
        return cls(time, tuple(_name(turn) for turn in turns if time - _LATENESS <= turn.time <= time), tuple(tasks))

    def earliest(self, now: float) -> float:
        """No turn before this time matters to the report that follows this mark, or to that report's own."""
        return min(self.time, now) - _LATENESS

    def new_turns(self, turns: Iterable[Turn], now: float) -> list[Turn]:
        start, known = self.time - (0 if self.turns is None else _LATENESS), set(self.turns or ())
        new = (turn for turn in turns if start <= turn.time <= now and _name(turn) not in known)
        return sorted(new, key=lambda turn: turn.time)


def _name(turn: Turn) -> str:
    # Not its id, which a compaction changes.
    return digest(turn.time, turn.role, len(turn.text))


class Marks:
    """The last two marks of a report. The older serves when a host turns out not to have delivered the newer."""

    def __init__(self, path: Path, note: Callable[[str], None]) -> None:
        self._path = path
        self._marks: list[Mark] = []
        if not path.exists():
            return
        try:
            saved = parse_json(read_text(path), path)
            if saved["format"] > _FORMAT:
                raise StorageError(f"{path} was written by a newer version of hermes-synapse")
            self._marks = [
                Mark(to_seconds(m["time"]), None if m["turns"] is None else tuple(m["turns"]), tuple(m["tasks"]))
                for m in saved["marks"]
            ]
        except (ValueError, LookupError, TypeError):
            note(f"{path} is damaged, so this counts as a first report")

    def last_success(self, first: float, confirmed: float = math.inf) -> Mark:
        """The mark to go on from. One made after `confirmed` never reached its reader. A first begins at `first`."""
        if not self._marks:
            # Kept at once, so that a first report that fails or is skipped loses nothing either.
            self._save([Mark(first)])
        elif len(self._marks) > 1 and self._marks[-1].time > confirmed:
            self._save(self._marks[:1])
        return self._marks[-1]

    def advance(self, mark: Mark) -> None:
        self._save([*self._marks[-1:], mark])

    def _save(self, marks: list[Mark]) -> None:
        write_private(self._path, json.dumps({"format": _FORMAT, "marks": list(map(asdict, marks))}).encode())
        self._marks = marks
