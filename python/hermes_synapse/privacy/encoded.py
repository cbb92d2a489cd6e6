"""Redacts a file's bytes, changing nothing but the secrets."""

import codecs
from collections.abc import Iterable, Iterator
from itertools import chain

from hermes_synapse._base.files import sniff_encoding
from hermes_synapse.errors import InputError
from hermes_synapse.privacy.redactor import Redactor

_SAMPLE_SIZE = 4096


def redact_encoded(redactor: Redactor, blocks: Iterable[bytes], name: str) -> Iterator[bytes]:
    """Keeps the encoding, byte-order mark, line ends and invalid bytes. `name` names the file in an error."""
    blocks = iter(blocks)
    head = b""
    for block in blocks:
        head += block
        # A line without NULs is not UTF-16, so a live log need not fill the sample first.
        if len(head) >= _SAMPLE_SIZE or (len(head) > 3 and b"\n" in head and b"\0" not in head):
            break
    encoding, mark = sniff_encoding(head)
    errors = "surrogateescape" if encoding == "utf-8" else "surrogatepass"
    decoder = codecs.getincrementaldecoder(encoding)(errors)

    yield mark
    try:
        for text in redactor.redact_stream(map(decoder.decode, chain([head[len(mark) :]], blocks))):
            yield text.encode(encoding, errors)
    except UnicodeDecodeError:
        # Only in UTF-32, where a number above U+10FFFF has no character to stand for it.
        raise InputError(f"{name} begins as {encoding.upper()} but does not go on as such") from None
    yield decoder.getstate()[0]  # a last character that was cut short
