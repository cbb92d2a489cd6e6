"""Finds secrets in the parts of a file that a program appended in another width, as PowerShell's `>>` does.

This is a second pass over the output of the first, so a wrong guess here cannot hide a secret from that.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from hermes_synapse._core.scanner import Scanner, Stream


class Stray(NamedTuple):
    """Text that stands out from its file by its NULs, or by having none."""

    encoding: str
    width: int
    run: re.Pattern[bytes]
    start: re.Pattern[bytes]
    """Enough of a run, or what may become that in the next block."""
    sign: bytes
    """No block without it holds a start."""


_ASCII, _LATIN = rb"[\t\n\r -~]", rb"[\t\n\r -~\xa0-\xff]"

STRAYS = {
    "utf-8": Stray(
        "utf-16-le",
        2,
        re.compile(rb"(?:%b\0)*" % _LATIN),
        re.compile(rb"(?:%b\0){4}|(?:%b\0)+%b?\Z" % (_LATIN, _LATIN, _LATIN)),
        b"\0",
    ),
    "utf-16-le": Stray("ascii", 1, re.compile(rb"%b*" % _ASCII), re.compile(rb"%b{8}|%b+\Z" % (_ASCII, _ASCII)), b""),
}
"""By the encoding of the file."""


def redact_strays(scanner: Scanner, blocks: Iterable[bytes], stray: Stray) -> Iterator[bytes]:
    stream, held = None, b""
    for block in blocks:
        data, held, at, output = held + block, b"", 0, []
        while True:
            if stream is None:
                if data.find(stray.sign, at) < 0 or not (found := stray.start.search(data, at)):
                    break
                output.append(data[at : found.start()])
                stream, at = Stream(scanner), found.start()
            run = stray.run.match(data, at)
            assert run
            at, is_over = run.end(), len(data) - run.end() >= stray.width
            output.append(stream.feed(run[0].decode(stray.encoding), is_over).encode(stray.encoding))
            if not is_over:
                held, at = data[at:], len(data)
                break
            stream = None
        yield b"".join([*output, data[at:]])
    if stream:
        yield stream.feed("", True).encode(stray.encoding) + held
