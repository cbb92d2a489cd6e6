"""Secrets from the environment, or else from the home's `.env`, which crontab and its like do not load."""

import os
import re
from pathlib import Path

from hermes_synapse._base.files import read_text

_ASSIGNMENT = re.compile(
    r"""[ \t]*(?:export[ \t]+)?(?P<name>\w+)[ \t]*=[ \t]*(?:"(?P<double>[^"]*)"|'(?P<single>[^']*)'|(?P<bare>.*))"""
)


def variable(name: str, home: Path) -> str:
    """The value of `name`, or an empty text."""
    if value := os.environ.get(name, "").strip():
        return value
    file = home / ".env"
    for line in reversed(read_text(file).split("\n") if file.is_file() else []):
        if (found := _ASSIGNMENT.match(line)) and found["name"] == name:
            return (found["double"] or found["single"] or re.split(r"(?:^|\s)#", found["bare"] or "")[0]).strip()
    return ""
