"""The lines of an export: their format, and reading their fields with errors that name the line."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, TypeVar

from hermes_synapse._base.json_records import read_records
from hermes_synapse._base.settings import convert, setting_name
from hermes_synapse._base.times import from_iso, to_seconds
from hermes_synapse.config import LOCAL_PEER, parse_peer
from hermes_synapse.errors import InputError, LimitError
from hermes_synapse.memory import arguments
from hermes_synapse.memory.messages.incoming import MESSAGE_BYTES, is_too_long
from hermes_synapse.memory.messages.model import MAIN_AGENT, MessageId

T = TypeVar("T", bound=str)

HEADER = {"type": "header", "format": "hermes-synapse-memory", "version": 1}
TYPES = ("header", "message", "fact", "erased_message", "erased_fact", "consolidation")

_LONGEST_RECORD = 8 * MESSAGE_BYTES  # An escape spends six characters on one byte.
_DIGEST = re.compile("[0-9a-f]{16}", re.IGNORECASE)


@dataclass(frozen=True)
class Transferred:
    """What an export wrote, or what an import added."""

    messages: int
    facts: int
    tombstones: int
    erased: int = 0
    """Messages and facts that an import left out, because they had been erased from this store."""


def hexadecimal(digest: int) -> str:
    """As text, since many JSON tools round a 64-bit number."""
    return digest.to_bytes(8, "big", signed=True).hex()


@contextmanager
def blamed(where: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise type(error)(f"{where}: {error}") from None


class Line:
    """A JSON object. A field that is null counts as absent."""

    def __init__(self, value: object) -> None:
        if not isinstance(value, dict):
            raise InputError("expected a JSON object")
        self.fields = {key if key.islower() else setting_name(key): item for key, item in value.items()}

    def get(self, field: str, default: Any = None) -> Any:
        value = self.fields.get(field)
        return default if value is None else value

    def required(self, field: str) -> Any:
        if (value := self.fields.get(field)) is None:
            raise InputError(f"`{field}` is missing")
        return value

    def text(self, field: str) -> str:
        text = arguments.text(self.required(field), f"`{field}`")
        if is_too_long(text):
            raise LimitError(f"`{field}` is over the limit of {MESSAGE_BYTES >> 20} MiB")
        return text

    def name(self, field: str, default: str = "") -> str:
        value = self.get(field, default)
        return arguments.name(value, f"`{field}`") if value != "" else ""

    def message_id(self) -> MessageId:
        """A number stays a number."""
        id_ = self.required("id")
        return id_ if type(id_) is int and id_.bit_length() < 64 else self.name("id")

    def place(self) -> tuple[str, str, str]:
        """The agent, peer and chat."""
        peer = parse_peer(self.name("peer", LOCAL_PEER))
        return self.name("agent").strip() or MAIN_AGENT, peer, self.name("chat", peer)

    def choice(self, field: str, choices: Sequence[T], default: T | None = None) -> T:
        given = setting_name(self.required(field) if default is None else self.get(field, default))
        if given not in choices:  # The value is not quoted: it could be anything.
            raise InputError(f"`{field}` must be one of {', '.join(choices)}")
        return choices[choices.index(given)]

    def flag(self, field: str, default: bool = False) -> bool:
        value = self.get(field, default)
        return value if isinstance(value, bool) else bool(convert(bool, value, f"`{field}`"))

    def number(self, field: str, default: float | None = None, most: float = math.inf) -> float:
        value = self.required(field) if default is None else self.get(field, default)
        return arguments.number(convert(float, value, f"`{field}`"), f"`{field}`", most)

    def time(self, field: str, default: float | None = None) -> float:
        value = self.required(field) if default is None else self.get(field, default)
        if isinstance(value, str):
            try:
                value = float(value)
            except ValueError:
                with suppress(ValueError):
                    value = from_iso(value)
        if isinstance(value, str):
            raise InputError(f"`{field}` must be Unix seconds, or a time such as 2026-05-28T09:30:00+01:00")
        # Twice, since a date in the year 1 or 9999 can lie outside the range of seconds.
        return to_seconds(to_seconds(value, f"`{field}`"), f"`{field}`")

    def digest(self, field: str) -> int:
        if not _DIGEST.fullmatch(given := self.text(field).strip()):
            raise InputError(f"`{field}` must be 16 hexadecimal digits")
        return int.from_bytes(bytes.fromhex(given), "big", signed=True)

    def items(self, field: str) -> list[Any]:
        value = self.get(field, [])
        return value if isinstance(value, list) else [value]


def read_lines(pieces: Iterable[str], name: str) -> Iterator[tuple[str, str, Line]]:
    """The records of a file but its headers, each after its place and type. One may span lines."""
    where = None
    for where, value in read_records(pieces, name, _LONGEST_RECORD):
        with blamed(where):
            line = Line(value)
            type_ = line.choice("type", TYPES)
            if type_ == "header":
                _check_header(line)
        if type_ != "header":
            yield where, type_, line
    if where is None:
        raise InputError(f"{name} is empty; even the export of an empty store has a header")


def _check_header(line: Line) -> None:
    if line.name("format").strip().lower() != HEADER["format"]:
        raise InputError("this is not an export of hermes-synapse")
    if (version := line.number("version")) != HEADER["version"]:
        raise InputError(f"the export has version {version:g}, which this hermes-synapse cannot read: upgrade it")
