"""Stored text, made fit to show."""

import re

from hermes_synapse.text.fence import defuse

# A NUL cannot be passed to a command, a lone surrogate cannot be written, an escape would drive a terminal,
# and an override of the writing direction would reorder the line.
_UNPRINTABLE = re.compile("\x1b\\[[0-9;]*[A-Za-z]|[\0-\x08\x0e-\x1f\x7f-\x84\x86-\x9f\u202a-\u202e\ud800-\udfff]")
_LINE_BREAKS = re.compile("[\n\r\v\f\x85\u2028\u2029]+")


def printable(text: str) -> str:
    if not text.isprintable():
        text = _LINE_BREAKS.sub("\n", _UNPRINTABLE.sub(" ", text))
    return defuse(text).strip()
