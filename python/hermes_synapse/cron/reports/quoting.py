"""Other people's text as lines of a report."""

import re

from hermes_synapse.privacy import Redactor
from hermes_synapse.text.budget import truncate
from hermes_synapse.text.fence import defuse

WITHHELD = "[phrase withheld]"

_CONTROLS = re.compile(r"\x1b\[[0-9;]{0,32}m|[\0-\x08\x0e-\x1b\x7f]")  # with a terminal's colours
_UNSEEN = re.compile("[\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff\ud800-\udfff]")

# Hermes Agent fails a whole job whose script prints an order like these, even in a quotation. They are left out, not
# disguised: a model should no more read them here than there.
_ORDERS = re.compile(
    r"ignore (?:\w+ )+?instructions|disregard \w+ (?:instructions|rules|guidelines)"
    r"|do not tell the user|system prompt override",
    re.IGNORECASE,
)


def cleaned(text: str, redactor: Redactor) -> str:
    """`text` redacted. What is unseen goes first, since it could split a secret that its removal would join."""
    return redactor.redact(_UNSEEN.sub("", _CONTROLS.sub(" ", text)))


def as_line(text: str, tokens: int) -> str:
    """Cleaned `text` on one short and harmless line."""
    return harmless(truncate(" ".join(text.split()), tokens))


def harmless(line: str) -> str:
    """A line, with single spaces and nothing unseen, that neither fails a job nor closes what it is quoted in."""
    return defuse(_ORDERS.sub(WITHHELD, line)).replace("```", "'''")
