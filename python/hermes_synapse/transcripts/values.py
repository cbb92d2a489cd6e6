"""Values as hosts store them: loosely typed, and different from one version to the next."""

import json
from datetime import timezone
from typing import Any

from hermes_synapse._base.times import from_iso
from hermes_synapse.transcripts.model import UNDATED

LATEST_SECONDS = 1e11
"""A larger time is in milliseconds, or in smaller units still."""

_TEXT_PARTS = ("text", "input_text", "output_text")


def parse_json(value: object) -> Any:
    """The value of a JSON text. None for anything else."""
    try:
        return json.loads(value) if isinstance(value, str | bytes) else None
    except (ValueError, RecursionError):
        return None


def as_object(value: object) -> dict[str, Any]:
    """`value` if it is a JSON object, parsed or not, and otherwise an empty one."""
    found = value if isinstance(value, dict) else parse_json(value)
    return found if isinstance(found, dict) else {}


def as_list(value: object) -> list[Any]:
    """`value` if it is a JSON array, parsed or not, and otherwise an empty one."""
    found = value if isinstance(value, list) else parse_json(value)
    return found if isinstance(found, list) else []


def as_name(value: object) -> str:
    """An identifier, which may be stored as a number. Empty if there is none."""
    name = str(value).strip() if isinstance(value, str | int) else ""
    return name if name.isascii() else name.encode(errors="backslashreplace").decode()  # SQLite takes no surrogate.


def as_seconds(value: Any) -> float:
    """Unix seconds for seconds, milli- to nanoseconds or an ISO 8601 text (UTC unless it says otherwise)."""
    try:
        seconds = float(value)
    except (TypeError, ValueError, OverflowError):
        try:
            moment = from_iso(str(value))
        except ValueError:
            return UNDATED
        seconds = moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp()
    for _ in range(3):
        seconds /= 1000 if seconds >= LATEST_SECONDS else 1
    return seconds if 0 < seconds < LATEST_SECONDS else UNDATED


def content_text(content: object) -> str:
    """The words of a message's content, which is a text or a list of parts. Images and reasoning are left out."""
    parts: list[Any] = content if isinstance(content, list) else [content]
    texts = (part.get("text") if isinstance(part, dict) and _is_text(part) else part for part in parts)
    return "\n".join(text for text in texts if isinstance(text, str) and text)


def _is_text(part: dict[str, Any]) -> bool:
    return as_name(part.get("type", "text")).lower() in _TEXT_PARTS
