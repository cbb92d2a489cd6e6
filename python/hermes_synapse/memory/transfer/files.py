"""The file of an export: a path, or a binary stream."""

import io
import os
from pathlib import Path
from typing import BinaryIO

from hermes_synapse._base.files import StrPath, decode_text, read_text, write_private
from hermes_synapse.errors import InputError

File = StrPath | BinaryIO

_DATABASE_SUFFIXES = (".db", ".db-wal", ".db-shm", ".sqlite")


def read(file: File, store: Path | None) -> tuple[str, str]:
    """Its text, and its name for errors."""
    if isinstance(file, str | os.PathLike):
        return read_text(_path(file, store)), os.fspath(file)
    name = str(getattr(file, "name", "the input"))
    return decode_text(_stream(file).read(), name), name


def write(file: File, store: Path | None, content: bytes) -> None:
    if not isinstance(file, str | os.PathLike):
        _stream(file).write(content)
    elif (path := _path(file, store)).exists() and not path.is_file():
        raise InputError(f"{file} is not a regular file")
    else:
        write_private(path.resolve(), content)


def _path(file: StrPath, store: Path | None) -> Path:
    # Writing would destroy a database, and even reading one would drop this process's locks on it.
    path = Path(file).expanduser()
    if path.name.endswith(_DATABASE_SUFFIXES) or path.resolve() == store:
        raise InputError(f"{file} is the name of a database; an export is a text file, such as memory.jsonl")
    return path


def _stream(file: BinaryIO) -> BinaryIO:
    if isinstance(file, io.TextIOBase) or not hasattr(file, "read"):
        raise InputError(f"expected a path or a file opened in binary mode, not {type(file).__name__}")
    return file
