"""The owner's further files: memory files, and a knowledge base that is a folder of notes or a function."""

import re
import runpy
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import redirect_stdout
from dataclasses import dataclass
from importlib import import_module
from itertools import islice
from pathlib import Path

from hermes_synapse._base.files import read_text, user_path
from hermes_synapse.cron.reports.quoting import cleaned
from hermes_synapse.cron.reports.settings import ReportSettings
from hermes_synapse.errors import InputError, LimitError
from hermes_synapse.privacy import Redactor
from hermes_synapse.text.ranking import History

MAX_FILE_BYTES = 1 << 20
_NOTE_SUFFIXES = (".md", ".markdown", ".txt")
_BREAK = re.compile(r"\n[ \t§]*\n|\n(?=[-*] )")


@dataclass(frozen=True)
class Knowledge:
    """Everything returned is redacted. What cannot be read is reported to `note`, and the report goes on without it."""

    settings: ReportSettings
    home: Path
    redactor: Redactor
    note: Callable[[str], None]

    def memory(self) -> list[str]:
        return [entry for name in self.settings.memory_files for entry in self._passages(self._path(name))]

    def hits(self, query: str) -> list[str]:
        settings, hits = self.settings, []
        if query.strip() and settings.hits:
            hits += self._from_notes(self._path(settings.notes), query) if settings.notes else []
            hits += self._from_function(settings.search, query) if settings.search else []
        return hits

    def _path(self, name: str) -> Path:
        return self.home / user_path(name)

    def _passages(self, file: Path) -> list[str]:
        try:
            if file.is_file() and file.stat().st_size > MAX_FILE_BYTES:
                raise LimitError(f"{file} is over the limit of {MAX_FILE_BYTES >> 20} MiB")
            # Redacted whole, because a secret may span a break.
            pieces = _BREAK.split(cleaned(read_text(file), self.redactor))
        except (InputError, OSError) as error:
            self.note(f"a file was left out: {error}")
            return []
        passages = (piece.strip().removeprefix("- ").removeprefix("* ") for piece in pieces)
        return [passage for passage in passages if passage and ("\n" in passage or not passage.startswith("#"))]

    def _from_notes(self, folder: Path, query: str) -> list[str]:
        if not folder.is_dir():
            self.note(f"report.notes is not a folder: {folder}")
        texts = [
            f"{cleaned(name.as_posix(), self.redactor)}: {passage}"
            for name in sorted(_notes_in(folder))
            for passage in self._passages(folder / name)
        ]
        index = History(texts, sessions=range(len(texts)), times=[0.0] * len(texts))
        return [texts[hit.row] for hit in index.rank(query, self.settings.hits)]

    def _from_function(self, name: str, query: str) -> list[str]:
        place, _, attribute = name.rpartition(":")
        try:
            with redirect_stdout(sys.stderr):
                names = runpy.run_path(str(self._path(place))) if place.endswith(".py") else vars(import_module(place))
                found = names[attribute](query) or []
                hits = list(islice([found] if isinstance(found, str) else found, self.settings.hits))
        except Exception as error:  # It is the user's code, and may raise anything.
            self.note(f"report.search ({name}) failed: {type(error).__name__}: {error}")
            return []
        texts = (hit.get("text") or hit.get("content") or hit if isinstance(hit, Mapping) else hit for hit in hits)
        return [cleaned(str(text), self.redactor) for text in texts]


def _notes_in(folder: Path) -> Iterator[Path]:
    for file in folder.rglob("*"):
        name = file.relative_to(folder)
        if name.suffix.lower() in _NOTE_SUFFIXES and not any(part[0] == "." for part in name.parts) and file.is_file():
            yield name
