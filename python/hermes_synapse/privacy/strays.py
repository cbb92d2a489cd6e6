"""Finds secrets in the parts of a file that a program appended in another width, as PowerShell's `>>` does.

This is a second pass over the output of the first, so a wrong guess here cannot hide a secret from that. It looks at
the shape of the bytes, where `a` is text and `0` is NUL: a plain search in that is far quicker than a pattern.
Chinese has no such shape, so it is read only as what leads up to a run of other text.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from hermes_synapse._core.scanner import Scanner, Stream

_LEAST_BYTES = 8
_LEAD_BYTES = 128
_ASCII = {*b"\t\n\r", *range(0x20, 0x7F)}


class Stray(NamedTuple):
    """Text that stands out from its file by its NULs, or by having none."""

    encoding: str
    character: bytes
    """The shape of one."""
    shapes: bytes
    """By byte."""


def _shapes(text: set[int]) -> bytes:
    return b"0" + b"".join(b"a" if byte in text else b"." for byte in range(1, 256))


STRAYS = {
    "utf-8": Stray("utf-16-le", b"a0", _shapes({*_ASCII, *range(0xA0, 0x100)})),
    "utf-16-le": Stray("utf-8", b"a", _shapes(_ASCII)),
}
"""By the encoding of the file."""


class _Run:
    """Redacts a run of stray text. Its `lead` may hold a cue, but is not written."""

    def __init__(self, scanner: Scanner, lead: str) -> None:
        self._stream = Stream(scanner)
        self._stream.edits(lead)
        self._first = self._offset = len(lead)
        self._held = ""  # the stream from `_offset` on

    def feed(self, text: str, last: bool) -> str:
        self._held += text
        parts: list[str] = []
        taken = 0
        for marker, start, end in self._stream.edits(text, last):
            taken = max(end - self._offset, 0)
            parts += marker * (start > self._first), self._held[max(start - self._offset, 0) : taken]
        self._held = self._held[taken:]
        self._offset += taken
        return "".join(parts)


def redact_strays(scanner: Scanner, blocks: Iterable[bytes], stray: Stray) -> Iterator[bytes]:
    width, run = len(stray.character), re.compile(b"(?:%b)*" % stray.character)
    cues = frozenset(cue for cue in scanner.named_characters() if cue >= "\u3400")
    stream, held, earlier = None, b"", b""
    for block in blocks:
        data, held, at, output = held + block, b"", 0, []
        if stream is None and width > 1 and b"\0" not in data:  # the usual case
            earlier = _lead(earlier, data, len(data))
            yield data
            continue
        shape = data.translate(stray.shapes)
        while True:
            if stream is None:
                if (start := _next_run(shape, at, stray.character)) is None:
                    break
                output.append(data[at:start])
                lead = _lead(earlier, data, start)
                before = lead[len(lead) % width :].decode(stray.encoding, "ignore")
                stream, at = _Run(scanner, "" if cues.isdisjoint(before) else before), start
            found = run.match(shape, at)
            assert found
            text, at = data[at : found.end()].decode(stray.encoding), found.end()
            is_over = len(data) - at >= width
            output.append(stream.feed(text, is_over).encode(stray.encoding))
            if not is_over:
                held, at = data[at:], len(data)
                break
            stream = None
        earlier = _lead(earlier, data, len(data) - len(held))
        yield b"".join([*output, data[at:]])
    if stream:
        yield stream.feed("", True).encode(stray.encoding) + held


def _lead(earlier: bytes, data: bytes, at: int) -> bytes:
    """The bytes just before `at` in `data`, which follows `earlier`."""
    return (earlier + data[max(at - _LEAD_BYTES, 0) : at])[-_LEAD_BYTES:]


def _next_run(shape: bytes, at: int, character: bytes) -> int | None:
    """Where a run begins that is long enough, or may become so in the next block."""
    opening = character * (_LEAST_BYTES // len(character))
    if (start := shape.find(opening, at)) >= 0:
        return start
    last = range(max(at, len(shape) - _LEAST_BYTES), len(shape) - len(character) + 1)
    return next((start for start in last if opening.startswith(shape[start:])), None)
