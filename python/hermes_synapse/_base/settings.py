"""Turns a block of a settings file into a part's own dataclass, checking names and types."""

import dataclasses
import math
import types
from collections.abc import Collection, Mapping
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from hermes_synapse.errors import InputError

T = TypeVar("T")

_BOOLEANS = dict.fromkeys(("1", "true", "yes", "on"), True) | dict.fromkeys(("0", "false", "no", "off"), False)


def setting_name(key: object) -> str:
    """One spelling for `Token-Limit`, `token limit` and `token_limit`."""
    return "_".join(str(key).lower().replace("-", " ").split())


def bind(kind: type[T], values: object, where: str) -> T:
    """An instance of the dataclass `kind` from the mapping `values`. An empty value leaves the default."""
    hints = get_type_hints(kind)
    given = by_name({} if values is None else values, hints, where)
    return kind(**{name: convert(hints[name], v, f"{where}.{name}") for name, v in given.items() if v is not None})


def by_name(values: object, known: Collection[str], where: str) -> dict[str, object]:
    """The mapping `values` under its `setting_name`s, each of which must be `known`."""
    named: dict[str, object] = {}
    for key, value in _mapping(values, where).items():
        name = setting_name(key)
        if name not in known:
            raise InputError(f"{where} has no setting {key!r}; it has {', '.join(known)}")
        if name in named:
            raise InputError(f"{where} gives {name!r} twice")
        named[name] = value
    return named


def convert(hint: Any, value: object, where: str) -> Any:
    """`value` as the type `hint`. Text is accepted for every scalar, and `a, b` for a tuple."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is types.UnionType:  # only `X | None`
        return convert(arguments[0], value, where)
    if origin is tuple:
        items = [part for part in value.split(",") if part.strip()] if isinstance(value, str) else value
        return tuple(convert(arguments[0], item, where) for item in (items if isinstance(items, list) else [items]))
    if origin is dict:
        # Values stay as written: spaces matter in a pattern.
        return {
            str(key): item if isinstance(item, str) and arguments[1] is str else convert(arguments[1], item, where)
            for key, item in _mapping(value, where).items()
        }
    if isinstance(hint, type) and dataclasses.is_dataclass(hint):
        return bind(hint, value, where)
    return _scalar(hint, value, where)


def _mapping(value: object, where: str) -> Mapping[object, object]:
    if not isinstance(value, Mapping):
        raise InputError(f"{where} must be a block of names and values")
    return value


def _scalar(hint: type, value: object, where: str) -> object:
    if value is None or isinstance(value, list | Mapping):
        raise InputError(f"{where} must be a single value")
    text = str(value).strip()
    if hint is str:
        return text
    if hint is bool:
        if text.lower() not in _BOOLEANS:
            raise InputError(f"{where} must be true or false, not {text!r}")
        return _BOOLEANS[text.lower()]
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number) or (hint is int and not number.is_integer()):
        raise InputError(f"{where} must be a {'whole ' if hint is int else ''}number, not {text!r}")
    return hint(number)
