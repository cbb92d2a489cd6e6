"""Wildcards in file arguments, which the shells of Windows leave to the program."""

import glob
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

_SHELL_EXPANDS = sys.platform != "win32"


def matching_files(names: Iterable[str]) -> Iterator[str]:
    """Each pattern's files in order. Any other name, and a pattern that matches no file, stays as it is."""
    for name in names:
        # No name there can hold * or ?, but any can hold brackets.
        is_pattern = not _SHELL_EXPANDS and ("*" in name or "?" in name)
        found = glob.glob(name.replace("[", "[[]")) if is_pattern else []  # noqa: PTH207 (it may be absolute)
        yield from sorted(file for file in found if Path(file).is_file()) or [name]
