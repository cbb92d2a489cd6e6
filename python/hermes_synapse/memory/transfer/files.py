"""The file of an export: a path, or a binary stream. It is never held whole."""

import codecs
import io
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from hermes_synapse._base.files import StrPath, once_free, sniff_encoding, write_private
from hermes_synapse._base.json_records import LONGEST_RECORD
from hermes_synapse.errors import InputError, LimitError

File = StrPath | BinaryIO

_DATABASE_SUFFIXES = (".db", ".db-wal", ".db-shm", ".sqlite")
_BLOCK = 1 << 18


@contextmanager
def reading(file: File, store: Path | None) -> Iterator[tuple[Iterator[str], str]]:
    """Its text in pieces of whole lines, and its name for errors."""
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
    block = _block(stream, name)
    encoding, mark = sniff_encoding(block)
    block = block[len(mark) :]
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True)
    number, unfinished = 1, list[str]()
    while True:
        try:
            lines, end, rest = decoder.decode(block, not block).rpartition("\n")
        except UnicodeDecodeError as error:
            number += error.object[: error.start].decode(encoding, "replace").count("\n")
            raise InputError(f"{name}, line {number}: not valid {encoding.upper()}; save the file as UTF-8") from None
        if end:
            number += lines.count("\n") + 1
            piece, unfinished = "".join([*unfinished, lines, end]), []
            yield piece
        unfinished.append(rest)
        if not block:
            yield "".join(unfinished)
            return
        if (len(unfinished) - 1) * _BLOCK > LONGEST_RECORD:
            raise LimitError(f"{name}, line {number}: a line is over the limit of {LONGEST_RECORD >> 20} MiB")
        block = _block(stream, name)


def _block(stream: BinaryIO, name: str) -> bytes:
    """Whole, unless it is the last. A raw stream may give less at a time."""
    block = bytearray()
    try:
        while len(block) < _BLOCK and (more := stream.read(_BLOCK - len(block))):
            block += more
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror or error}") from None
    return bytes(block)


def _path(file: StrPath, store: Path | None) -> Path:
    # Writing would destroy a database, and even reading one would drop this process's locks on it.
    path = Path(file).expanduser()
    if path.name.lower().endswith(_DATABASE_SUFFIXES) or path.resolve() == store:
        raise InputError(f"{file} is the name of a database; an export is a text file, such as memory.jsonl")
    return path


def _stream(file: BinaryIO, method: str) -> BinaryIO:
    if isinstance(file, io.TextIOBase) or not hasattr(file, method):
        raise InputError(f"expected a path or a file opened in binary mode, not {type(file).__name__}")
    return file
