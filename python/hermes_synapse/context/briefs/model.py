"""A brief and its parts."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timezone
from typing import NamedTuple

from hermes_synapse.transcripts import UNDATED


class Quote(NamedTuple):
    """A redacted turn."""

    number: int
    """Unique in its history, and rising within a session."""
    previous: int | None
    """The number of the turn just before it in its session."""
    session: str
    role: str
    speaker: str | None
    time: float
    text: str

    def _as_json(self) -> dict[str, object]:
        time = None if self.time == UNDATED else datetime.fromtimestamp(self.time, timezone.utc).isoformat()
        return {"session": self.session, "role": self.role, "speaker": self.speaker, "time": time, "text": self.text}


class Section(NamedTuple):
    """Entries under a title, the most important first: curated memory, facts, a skill card."""

    title: str
    entries: Sequence[str]
    owners_only: bool = True
    chat: str | None = None
    """The one chat that all the entries come from. A brief for a chat holds no other section."""


@dataclass(frozen=True)
class Brief:
    """`text` is what to hand to an agent. The other fields are what it holds, cut as they are there."""

    text: str = ""
    tokens: int = 0
    """The estimated size of `text`."""
    sections: tuple[Section, ...] = ()
    relevant: tuple[Quote, ...] = ()
    latest: tuple[Quote, ...] = ()

    def __str__(self) -> str:
        return self.text

    def to_dict(self) -> dict[str, object]:
        """The brief as `hermes-synapse brief --json` prints it."""
        return {
            "text": self.text,
            "tokens": self.tokens,
            "sections": [{"title": section.title, "entries": list(section.entries)} for section in self.sections],
            "relevant": [quote._as_json() for quote in self.relevant],
            "latest": [quote._as_json() for quote in self.latest],
        }
