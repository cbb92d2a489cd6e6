"""Redacts a file's bytes, changing nothing but the secrets."""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from hermes_synapse._core.scanner import Scanner, Stream
from hermes_synapse.privacy.charsets import SAMPLE_SIZE, LineJudge, decode, is_clearly_narrow, wide_encoding
from hermes_synapse.privacy.redactor import Redactor
from hermes_synapse.privacy.strays import STRAYS, redact_strays

_LONG_LINE = 1 << 16  # is judged in parts of at least this size


class _Piece(NamedTuple):
    """Each character of `text` takes as many bytes of `data` as `encoding` would write for it."""

    data: bytes
    text: str
    encoding: str


def redact_encoded(redactor: Redactor, blocks: Iterable[bytes]) -> Iterator[bytes]:
    """All but the secrets is copied from the input, so no encoding, line end or invalid byte can be damaged."""
    blocks = iter(blocks)
    head = b""
    for block in blocks:
        head += block
        if len(head) >= SAMPLE_SIZE or is_clearly_narrow(head):  # a live log need not fill the sample
            break
    wide = wide_encoding(head[:SAMPLE_SIZE])
    encoding = wide or "utf-8"
    if head.startswith(mark := "\ufeff".encode(encoding)):
        yield mark
    output = _redacted(redactor._scanner, chain([head.removeprefix(mark)], blocks), wide)
    yield from redact_strays(redactor._scanner, output, STRAYS[encoding]) if encoding in STRAYS else output


def _redacted(scanner: Scanner, blocks: Iterable[bytes], wide: str | None) -> Iterator[bytes]:
    encoding = wide or "utf-8"
    batches = _wide_pieces(blocks, wide) if wide else _narrow_pieces(blocks, LineJudge(scanner.named_characters()))
    stream, source = Stream(scanner), _Source()

    def written(text: str, last: bool) -> bytes:
        edits = stream.edits(text, last)
        return b"".join([marker.encode(encoding) + source.take(start, end) for marker, start, end in edits])

    for pieces in batches:
        source.pieces += pieces
        if output := written("".join([piece.text for piece in pieces]), False):
            yield output
    yield written("", True) + b"".join(piece.data for piece in source.pieces)  # and a character that was cut short


def _errors(encoding: str) -> str:
    """Gives what is invalid a character of its own size."""
    return {"utf-16": "surrogatepass", "utf-32": "replace"}.get(encoding[:6], "surrogateescape")


def _wide_pieces(blocks: Iterable[bytes], encoding: str) -> Iterator[list[_Piece]]:
    rest = b""
    for block in blocks:
        rest += block
        text, size = decode(rest, encoding, _errors(encoding))
        yield [_Piece(rest[:size], text, encoding)]
        rest = rest[size:]
    yield [_Piece(rest, "", encoding)]


def _narrow_pieces(blocks: Iterable[bytes], judge: LineJudge) -> Iterator[list[_Piece]]:
    """Each line has an encoding of its own, as in a log that several programs write to."""
    rest = bytearray()
    for block in blocks:
        rest += block
        if end := max(block.rfind(b"\n"), block.rfind(b"\r")) + 1:
            size = len(rest) - len(block) + end
            yield _lines(bytes(rest[:size]), judge)
            del rest[:size]
        if len(rest) >= _LONG_LINE:
            piece = _start_of_line(bytes(rest), judge)
            yield [piece]
            del rest[: len(piece.data)]
    yield _lines(bytes(rest), judge)


def _lines(data: bytes, judge: LineJudge) -> list[_Piece]:
    try:
        return [_Piece(data, data.decode(), "utf-8")]
    except UnicodeDecodeError:
        if len(lines := data.splitlines(keepends=True)) > 1:
            return [piece for line in lines for piece in _lines(line, judge)]
    encoding = judge.encoding_of(data)
    return [_Piece(data, data.decode(encoding, _errors(encoding)), encoding)]


def _start_of_line(data: bytes, judge: LineJudge) -> _Piece:
    try:
        encoding, (text, size) = "utf-8", decode(data, "utf-8", "strict")
    except UnicodeDecodeError:
        encoding = judge.encoding_of(data)
        text, size = decode(data, encoding, _errors(encoding))
    return _Piece(data[:size], text, encoding)


class _Source:
    """The input that has not been written or dropped yet."""

    def __init__(self) -> None:
        self.pieces: deque[_Piece] = deque()
        self._position = 0  # in characters, from the start of the stream
        self._characters = self._bytes = 0  # how much of the first piece is gone

    def take(self, start: int, end: int) -> bytes:
        """Drops what is before the character `start`, and returns the bytes from there to `end`."""
        self._advance(start)
        return self._advance(end)

    def _advance(self, position: int) -> bytes:
        passed = []
        while self._position < position:
            data, text, encoding = self.pieces[0]
            part = text[self._characters : self._characters + position - self._position]
            self._position += len(part)
            self._characters += len(part)
            if self._characters == len(text):
                passed.append(data[self._bytes :])
                self.pieces.popleft()
                self._characters = self._bytes = 0
            else:
                size = len(part.encode(encoding, _errors(encoding)))
                passed.append(data[self._bytes : self._bytes + size])
                self._bytes += size
        return b"".join(passed)
