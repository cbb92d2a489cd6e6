"""What every reader offers."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path

from hermes_synapse.transcripts.model import Curated, Origin, Request, Turn

_FEW_SESSIONS, _SESSIONS_AT_ONCE, _BYTES_AT_ONCE = 4, 2000, 24 << 20


class Source(ABC):
    """The files of one host. It holds nothing open, and each call reads them as they are then.

    To follow a source, keep the result of `revisions()`. Later, read the `turns` of the sessions whose revision is new
    or differs, and let them replace what you hold of those sessions; a session that is no longer listed was deleted.
    Ask for the revisions before the turns, so that a write between the two is seen next time.
    """

    def __init__(self, path: Path, agent: str, home: Path | None = None) -> None:
        self.path = path
        self.agent = agent
        """The agent that these files belong to. A shared Hermes gateway may also store turns of others."""
        self.home = home
        """The Hermes home that holds the files, if one does."""
        self.notes: list[str] = []
        """What the user should know about the files, gathered while reading."""
        self.complaints = 0
        """Rises with each note, even a repeated one, so that a caller can tell whether one read was whole."""

    @abstractmethod
    def turns(self, sessions: Collection[str] | None = None) -> list[Turn]:
        """What was said in `sessions` (default: all), each session in order, with nothing undone and no copies."""

    def requests(self, sessions: Collection[str] | None = None) -> list[Request]:
        """The requests made in `sessions` (default: all) that led to a tool call."""
        # What the tools put out is most of a history, and is held only while its portion is read.
        portions = [None] if sessions is None else self.portions(sessions)
        return [request for portion in portions for request in self._requests(portion)]

    def portions(self, sessions: Collection[str]) -> Iterator[list[str]]:
        """`sessions` in groups that are small enough to hold in memory, the older first as far as the files tell."""
        sizes = self._sizes(sessions) if len(sessions) > _FEW_SESSIONS else {}
        portion: list[str] = []
        held = 0
        for session in {**sizes, **dict.fromkeys(sessions)}:
            portion.append(session)
            if (held := held + sizes.get(session, 0)) >= _BYTES_AT_ONCE or len(portion) == _SESSIONS_AT_ONCE:
                yield portion
                portion, held = [], 0
        if portion:
            yield portion

    @abstractmethod
    def revisions(self) -> dict[str, str]:
        """For each session, a stamp that changes whenever its turns or requests do."""

    def split_at(self, time: float) -> tuple[list[str], Counter[Origin]]:
        """The sessions that may hold a turn from `time` on, and for the others roughly how many each origin has.

        A session whose times or origin show only in its messages is among the former.
        """
        return list(self.revisions()), Counter()

    @abstractmethod
    def curated(self) -> Curated:
        """The memory that the host curates."""

    @property
    def location(self) -> Path:
        """The same for the different paths by which one history can be named."""
        return self.path

    def shows_deletions(self) -> bool:
        """Whether the files themselves prove that they once held more, which new or replaced files do not."""
        return False

    @abstractmethod
    def _requests(self, sessions: Collection[str] | None) -> list[Request]: ...

    @abstractmethod
    def _sizes(self, sessions: Collection[str]) -> dict[str, int]:
        """Roughly the bytes of those `sessions` for which that is known, the older first."""

    def note(self, text: str) -> None:
        self.complaints += 1
        if text not in self.notes:
            self.notes.append(text)
