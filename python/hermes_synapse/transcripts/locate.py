"""Finds the right reader for a path."""

from pathlib import Path

from hermes_synapse._base.files import StrPath, user_path
from hermes_synapse.errors import InputError
from hermes_synapse.transcripts import hermes, openclaw
from hermes_synapse.transcripts.database import snapshot
from hermes_synapse.transcripts.source import Source

_EXPECTED = "a Hermes home or state.db, or an OpenClaw folder, database or transcript"


def open_source(path: StrPath) -> Source:
    """The reader of a Hermes home or database, or of an OpenClaw folder, database or transcript."""
    try:
        where = user_path(path).absolute()
        if not where.exists():
            raise InputError(f"{path} does not exist; expected {_EXPECTED}")
        source = _open_folder(where) if where.is_dir() else _open_file(where) if where.is_file() else None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if source is None:
        raise InputError(f"{path} is not {_EXPECTED}")
    return source


def open_home(home: Path) -> Source:
    """The reader of a folder that is known to be a Hermes home, whatever it holds so far."""
    return hermes.HermesSource(home.absolute())


def _open_folder(folder: Path) -> Source | None:
    if hermes.holds_database(folder):
        return hermes.HermesSource(folder)
    if source := openclaw.open_folder(folder):
        return source
    return hermes.HermesSource(folder) if hermes.is_unused_home(folder) else None


def _open_file(file: Path) -> Source | None:
    # The name and the tables tell the kinds apart. Reading the first bytes would drop the locks of a live database.
    if openclaw.is_transcript(file):
        return openclaw.open_transcript(file)
    with snapshot(file) as database:
        if database.columns("transcript_events"):
            return openclaw.open_database(file)
        if file.name in hermes.DATABASES or hermes.has_known_layout(database):
            return hermes.HermesSource(file.parent, file)
    return None
