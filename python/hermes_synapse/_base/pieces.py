"""Reading a text file of any size, piece by piece."""

import codecs
import io
from collections.abc import Iterator
from typing import BinaryIO

from hermes_synapse._base.files import sniff_encoding
from hermes_synapse.errors import InputError

_PIECE_BYTES = 1 << 16


def read_pieces(file: BinaryIO, name: str) -> Iterator[str]:
    """Joined, the pieces are `decode_text` of the file."""
    data = file.read(_PIECE_BYTES)
    encoding, mark = sniff_encoding(data)
    decoder, line_ends = codecs.getincrementaldecoder(encoding)(), io.IncrementalNewlineDecoder(None, translate=True)
    data, line = data[len(mark) :], 1
    while True:
        try:
            text = line_ends.decode(decoder.decode(data, not data), not data)
        except UnicodeDecodeError as error:
            line += line_ends.decode(error.object[: error.start].decode(encoding), True).count("\n")
            raise InputError(f"{name}, line {line}: not valid {encoding.upper()}; save the file as UTF-8") from None
        yield text
        if not data:
            return
        data, line = file.read(_PIECE_BYTES), line + text.count("\n")
