"""The file of an export: a path, or a binary stream. It is never held whole."""

import io
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from hermes_synapse._base.files import StrPath, once_free, user_path, write_private
from hermes_synapse._base.pieces import read_pieces
from hermes_synapse.errors import InputError

File = StrPath | BinaryIO

_DATABASE_SUFFIXES = (".db", ".db-wal", ".db-shm", ".sqlite")


@contextmanager
def reading(file: File, store: Path | None) -> Iterator[tuple[Iterator[str], str]]:
    """Its text in pieces, and its name for errors."""
    if not isinstance(file, str | os.PathLike):
        name = getattr(file, "name", None)
        name = name if isinstance(name, str) else "the input"
        yield _pieces(_stream(file, "read"), name), name
        return
    try:
        stream = once_free(lambda: _path(file, store).open("rb"))
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from None
    with stream:
        yield _pieces(stream, os.fspath(file)), os.fspath(file)


def write(file: File, store: Path | None, lines: Iterable[bytes]) -> None:
    if not isinstance(file, str | os.PathLike):
        stream = _stream(file, "write")
        for line in lines:
            stream.write(line)
    elif (path := _path(file, store)).exists() and not path.is_file():
        raise InputError(f"{file} is not a regular file")
    else:
        write_private(path.resolve(), lines)


def _pieces(stream: BinaryIO, name: str) -> Iterator[str]:
    try:
        yield from read_pieces(stream, name)
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror or error}") from None


def _path(file: StrPath, store: Path | None) -> Path:
    # Writing would destroy a database, and even reading one would drop this process's locks on it.
    path = user_path(file)
    if path.name.lower().endswith(_DATABASE_SUFFIXES) or path.resolve() == store:
        raise InputError(f"{file} is the name of a database; an export is a text file, such as memory.jsonl")
    return path


def _stream(file: BinaryIO, method: str) -> BinaryIO:
    if isinstance(file, io.TextIOBase) or not hasattr(file, method):
        raise InputError(f"expected a path or a file opened in binary mode, not {type(file).__name__}")
    return file
