"""A Hermes home as a source."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from hermes_synapse.errors import InputError
from hermes_synapse.transcripts.curated import read_curated
from hermes_synapse.transcripts.database import Snapshot, snapshot
from hermes_synapse.transcripts.hermes.legacy import LegacyLayout, memory_table
from hermes_synapse.transcripts.hermes.state import StateLayout
from hermes_synapse.transcripts.model import MAIN_AGENT, Curated, Origin, Request, Turn
from hermes_synapse.transcripts.source import Source

DATABASES = ("state.db", "hermes_sessions.db")
_OTHER_FILES = ("config.yaml", "synapse.yaml", "memories", "SOUL.md", "profiles", "insights.db")


def holds_database(folder: Path) -> bool:
    return any((folder / name).is_file() for name in DATABASES)


def is_unused_home(folder: Path) -> bool:
    """Whether `folder` could be a home in which nobody has talked yet."""
    return any((folder / name).exists() for name in _OTHER_FILES) or not any(folder.iterdir())


def has_known_layout(database: Snapshot) -> bool:
    return StateLayout.fits(database) or LegacyLayout.fits(database)


class HermesSource(Source):
    """The home `folder`, or only its database `file` with the memory files beside it. A profile is a home too."""

    def __init__(self, folder: Path, file: Path | None = None) -> None:
        super().__init__(file or folder, folder.name if folder.parent.name == "profiles" else MAIN_AGENT, folder)
        self._folder = folder
        self._candidates = [file] if file else [folder / name for name in DATABASES]

    def turns(self, sessions: Collection[str] | None = None) -> list[Turn]:
        with self._layout(sessions) as layout:
            return layout.turns() if layout else []

    def _requests(self, sessions: Collection[str] | None) -> list[Request]:
        with self._layout(sessions) as layout:
            return layout.requests() if isinstance(layout, StateLayout) else []

    def _sizes(self, sessions: Collection[str]) -> dict[str, int]:
        with self._layout(sessions) as layout:
            return layout.sizes() if isinstance(layout, StateLayout) else {}

    def revisions(self) -> dict[str, str]:
        with self._layout(None) as layout:
            return layout.revisions() if layout else {}

    def split_at(self, time: float) -> tuple[list[str], Counter[Origin]]:
        with self._layout(None) as layout:
            if isinstance(layout, StateLayout):
                return layout.split_at(time)
        return super().split_at(time)

    @property
    def location(self) -> Path:
        return next(filter(Path.is_file, self._candidates), self._candidates[0])

    def shows_deletions(self) -> bool:
        with self._layout(()) as layout:
            return isinstance(layout, StateLayout) and layout.shows_deletions()

    def curated(self) -> Curated:
        found = [read_curated(self._folder / "memories", self.note)]
        for file in filter(Path.is_file, self._candidates):
            with snapshot(file) as database:
                found.append(memory_table(database))
        return Curated(
            user=tuple(dict.fromkeys(entry for part in found for entry in part.user)),
            memory=tuple(dict.fromkeys(entry for part in found for entry in part.memory)),
        )

    @contextmanager
    def _layout(self, sessions: Collection[str] | None) -> Iterator[StateLayout | LegacyLayout | None]:
        for file in filter(Path.is_file, self._candidates):
            with snapshot(file) as database:
                if StateLayout.fits(database):
                    yield StateLayout(database, self._folder, self.agent, sessions)
                    return
                if LegacyLayout.fits(database):
                    yield LegacyLayout(database, self.agent, sessions)
                    return
                if database.columns("messages"):
                    raise InputError(f"{file} has a layout that this version cannot read")
        self.note(f"{self.path} holds no conversations yet")
        yield None
