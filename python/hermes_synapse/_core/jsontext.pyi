from typing import Any

def encode(value: object, what: str, limit: int) -> bytes:
    """`value` as compact UTF-8 JSON of at most `limit` bytes. `what` names it in an InputError or LimitError."""

def decode(data: bytes) -> Any:
    """The value that `encode` wrote. Raises ValueError if `data` does not begin with one."""
