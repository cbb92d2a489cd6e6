"""Topics made from users' text."""

import re

_MAX_PART_BYTES = 256
_SYNTAX = re.compile("[%:*]")


def topic_part(text: str) -> str:
    """Any text as one literal part, fit for both topics and patterns. Different texts give different parts."""
    part = _SYNTAX.sub(lambda found: f"%{ord(found[0]):02X}", text) or "%"
    encoded = part.encode("utf-8", "surrogatepass")
    if len(encoded) <= _MAX_PART_BYTES:
        return part
    import hashlib

    return f"{encoded[:128].decode('utf-8', 'ignore')}%%{hashlib.sha256(encoded).hexdigest()}"
