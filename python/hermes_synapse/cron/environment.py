"""Secrets from the environment, or else from the home's `.env`, which crontab and its like do not load."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from hermes_synapse._base.files import sniff_encoding
from hermes_synapse.errors import InputError

# A value in quotes may span lines, and what looks like an assignment inside it is none.
_ASSIGNMENT = re.compile(
    r"""^[ \t]*(?:export[ \t]+)?(?P<name>\w+)[ \t]*=[ \t]*"""
    r"""(?:"(?P<double>(?:[^"\\]|\\[\s\S])*)"|'(?P<single>[^']*)'|(?P<bare>.*))""",
    re.MULTILINE,
)
_REFERENCE = re.compile(r"\$\{(\w+)(?::-([^}]*))?\}")


def variable(name: str, home: Path, environment: Mapping[str, str] = os.environ) -> str:
    """The value of `name`, or an empty text."""
    return environment.get(name, "").strip() or _assignments(home / ".env", environment).get(name, "")


def _assignments(file: Path, environment: Mapping[str, str]) -> dict[str, str]:
    """As the host reads them: the last one counts, and `${NAME}` stands for an earlier one or for a variable."""
    values: dict[str, str] = {}
    for found in _ASSIGNMENT.finditer(_text(file)):
        value = found["double"] or found["single"] or re.split(r"(?:^|\s)#", found["bare"] or "")[0]
        value = _REFERENCE.sub(lambda it: values.get(it[1], environment.get(it[1], it[2] or "")), value)
        values[found["name"]] = value.strip()
    return values


def _text(file: Path) -> str:
    try:
        data = file.read_bytes() if file.is_file() else b""
    except OSError as error:
        raise InputError(f"cannot read {file}: {error.strerror}") from None
    # The values that we look for are ASCII, so a comment in a legacy encoding does no harm.
    encoding, mark = sniff_encoding(data)
    return re.sub(r"\r\n?", "\n", data[len(mark) :].decode(encoding, "replace"))
