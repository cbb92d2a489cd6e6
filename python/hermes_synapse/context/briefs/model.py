"""A brief and its parts."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from hermes_synapse._base.times import utc_time
from hermes_synapse.transcripts import UNDATED


@dataclass(frozen=True, slots=True)
class Quote:
    """A redacted turn."""

    _number: int = field(repr=False)
    """Unique in its history, and rising within a session."""
    _previous: int | None = field(repr=False)
    """The number of the turn just before it in its session."""
    session: str
    role: str
    speaker: str | None
    time: float
    text: str

    def _as_json(self) -> dict[str, object]:
        time = None if self.time == UNDATED else utc_time(self.time).isoformat()
        return {"session": self.session, "role": self.role, "speaker": self.speaker, "time": time, "text": self.text}


@dataclass(frozen=True, slots=True)
class Section:
    """Entries under a title, the most important first: curated memory, facts, a skill card."""

    title: str
    entries: Sequence[str]
    _owners_only: bool = field(default=True, repr=False)
    _chat: str | None = field(default=None, repr=False)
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
