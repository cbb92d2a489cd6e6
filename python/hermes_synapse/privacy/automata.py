"""Makes scanners from the built-in tables and users' patterns.

The core is imported late: the build imports this package to run its compiler before there is a core.
"""

import re
import zlib
from collections.abc import Iterable, Mapping
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from hermes_synapse.errors import InputError, SynapseError

if TYPE_CHECKING:
    from hermes_synapse._core.scanner import Automaton, Scanner

PERSONAL_KINDS = frozenset({"email", "phone"})

_KIND = re.compile(r"[A-Za-z0-9_.-]{1,64}")


def make_scanner(patterns: Mapping[str, str], allow: Iterable[str]) -> tuple["Scanner", tuple[str, ...]]:
    """The scanner, and the kinds that it removes."""
    from hermes_synapse._core.scanner import Scanner

    if not isinstance(patterns, Mapping):
        raise InputError("patterns must map the name of each kind to a regular expression")
    for kind, pattern in patterns.items():
        if not (isinstance(kind, str) and _KIND.fullmatch(kind)):
            raise InputError(f"{kind!r} cannot name a kind: use 1 to 64 ASCII letters, digits, `_`, `-` or `.`")
        if not isinstance(pattern, str):
            raise InputError(f"pattern {kind!r} must be a str, not {type(pattern).__name__}")
    automata = [*(_compiled(kind, pattern) for kind, pattern in patterns.items()), _built_in()]
    kinds = {kind for automaton in automata for kind in automaton.kinds}
    spared = _spared(allow, kinds)
    return Scanner(automata, spared), tuple(sorted(kinds - spared))


def _spared(allow: Iterable[str], kinds: set[str]) -> set[str]:
    spared: set[str] = set()
    for name in allow:
        spelling = name if name in kinds else str(name).strip().lower().replace("-", "_")
        if spelling == "personal":
            spared |= PERSONAL_KINDS
        elif spelling in kinds:
            spared.add(spelling)
        else:
            from difflib import get_close_matches

            close = get_close_matches(spelling, [*kinds, "personal"], n=1)
            hint = f"did you mean {close[0]!r}?" if close else "`hermes-synapse redact --kinds` lists them"
            raise InputError(f"cannot allow {name!r}: there is no such kind; {hint}")
    return spared


@cache
def _built_in() -> "Automaton":
    from hermes_synapse._core import scanner

    path = Path(scanner.__file__).with_name("rules.dfa")
    try:
        data = path.read_bytes()
        # Damaged tables would let secrets through without a sign.
        if zlib.crc32(memoryview(data)[:-4]).to_bytes(4, "little") != data[-4:]:
            raise ValueError("wrong checksum")
        return scanner.Automaton(data, tuple(data[data.rindex(b"\n", 0, -4) : -4].decode("ascii").split()))
    except (OSError, ValueError) as error:
        raise SynapseError(f"the filter's rules in {path} are missing or damaged; reinstall hermes-synapse") from error


@lru_cache(maxsize=128)
def _compiled(kind: str, pattern: str) -> "Automaton":
    from hermes_synapse._core.scanner import Automaton
    from hermes_synapse.privacy.compiler.tables import compile_pattern

    try:
        return Automaton(compile_pattern(kind, pattern), (kind,))
    except InputError as error:
        raise type(error)(f"pattern {kind!r}: {error}") from None
