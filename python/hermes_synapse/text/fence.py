"""The fixed wrapper around text that we hand to a model.

It tells the model that the text is data. It also lets us recognise our own words when a host stores them, so that
they are never learned from, quoted as the owner's, or briefed twice.
"""

import re

MARKER = "<hermes-synapse-context>"
END_MARKER = "</hermes-synapse-context>"

# Looser than the markers, because a model would also take a near miss for the end of the wrapper.
_LOOKALIKE = re.compile(r"[<＜](?=[\s/\\]{0,16}hermes[\W_]{0,3}synapse[\W_]{0,3}context)", re.IGNORECASE)


def defuse(text: str) -> str:
    """`text` with anything like a marker made harmless, so that it can neither open nor close a wrapper."""
    return _LOOKALIKE.sub("‹", text)


def fence(text: str) -> str:
    """`text` inside a wrapper that it cannot close."""
    return f"{MARKER}\n{defuse(text)}\n{END_MARKER}"


def is_ours(text: str) -> bool:
    """Whether `text` holds our marker, and so counts as automated."""
    return MARKER in text
