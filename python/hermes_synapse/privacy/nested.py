"""Redacts the texts inside nested data."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from hermes_synapse.errors import InputError, LimitError

if TYPE_CHECKING:
    from hermes_synapse._core.scanner import Scanner

MAX_NESTING = 100

# Stand-ins of the same length for what would end a quoted value early.
_QUOTABLE = str.maketrans('"\\\r\n', "'/  ")
# The smallest number with as many digits as a card's, and one with more digits than any secret that is a number.
_LONG_NUMBERS = range(10**12, 10**40)


def redact_nested(scanner: "Scanner", data: Any) -> Any:
    return _Walk(scanner).value(data, "")


class _Walk:
    def __init__(self, scanner: "Scanner") -> None:
        self.scanner = scanner
        self.open: set[int] = set()
        # A container that appears many times is copied once, or shared parts would cost exponential time. Each entry
        # keeps its original alive, so that the id is not reused.
        self.copies: dict[tuple[int, str, int], tuple[Any, Any]] = {}

    def value(self, value: Any, name: str) -> Any:
        """`name` is the nearest key above the value."""
        if isinstance(value, str):
            return self.text(value, name)
        if isinstance(value, bytes | bytearray):
            return type(value)(self.text(value.decode(errors="surrogateescape"), name).encode(errors="surrogateescape"))
        if isinstance(value, int) and not isinstance(value, bool):
            return self.number(value, name)
        if not isinstance(value, Mapping | list | tuple | set | frozenset):
            return value
        if id(value) in self.open:
            raise InputError("cannot redact data that contains itself")
        if len(self.open) == MAX_NESTING:
            raise LimitError(f"cannot redact data that is nested more than {MAX_NESTING} levels deep")
        place = (id(value), name, len(self.open))
        if place not in self.copies:
            self.open.add(id(value))
            self.copies[place] = value, self.container(value, name)
            self.open.remove(id(value))
        return self.copies[place][1]

    def container(self, value: Any, name: str) -> Any:
        if isinstance(value, Mapping):
            return self.mapping(value)
        if isinstance(value, tuple) and hasattr(value, "_make") and hasattr(value, "_fields"):
            return value._make(map(self.value, value, value._fields))
        if isinstance(value, tuple) and len(value) == 2 and all(isinstance(item, str) for item in value):
            value = value[0], self.text(value[1], value[0])  # perhaps a header or a parameter, with its name
        items = [self.value(item, name) for item in value]
        return next(kind for kind in (list, tuple, set, frozenset) if isinstance(value, kind))(items)

    def mapping(self, mapping: Mapping[Any, Any]) -> dict[Any, Any]:
        copy: dict[Any, Any] = {}
        for position, (key, item) in enumerate(mapping.items(), 1):
            name = mapping.get("name", mapping.get("key")) if key == "value" else key
            new_key = self.value(key, "")
            # Two secret keys may have become the same marker, and both values must survive.
            while new_key in copy or (new_key != key and new_key in mapping):
                new_key = f"{new_key} ({position})"
            copy[new_key] = self.value(item, name if isinstance(name, str) else "")
        return copy

    def number(self, number: int, name: str) -> int | str:
        if abs(number) >= _LONG_NUMBERS.stop or not (name or number in _LONG_NUMBERS):
            return number
        label = f'"{name[-100:]}": '
        kinds = [kind for kind, start, _ in self.scanner.scan(f"{label}{int(number)},") if start >= len(label)]
        return f"[REDACTED:{kinds[0]}]" if kinds else number

    def text(self, text: str, name: str) -> str:
        """The rules judge the value as they would in JSON, so that data and its text are treated alike."""
        if name:
            label, quotable = f'"{name[-100:]}": "', text.translate(_QUOTABLE)
            if named := self.scanner.scan(f'{label}{quotable}"'):
                anyway = {(start, end) for _, start, end in self.scanner.scan(quotable)}
                for kind, start, end in named:
                    start, end = start - len(label), end - len(label)
                    if start >= 0 and (start, end) not in anyway:
                        before, after = self.scanner.redact(text[:start]), self.scanner.redact(text[end:])
                        return f"{before}[REDACTED:{kind}]{after}"
        return self.scanner.redact(text)
