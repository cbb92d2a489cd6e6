"""Reads the built-in rules from privacy/rules/, whose README.md describes the format."""

import re
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hermes_synapse.errors import InputError
from hermes_synapse.privacy.compiler.syntax import Chars, parse
from hermes_synapse.privacy.compiler.tables import REMOVALS, SEARCH, Rule, compile_rules

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

RULES_FOLDER = Path(__file__).resolve().parents[1] / "rules"

_MAX_STATES = 100_000
_TERM = re.compile(r"(?<!\\)\{([a-z][a-z0-9_]*)\}")
_FIELDS = {"match", "kind", "spare", "then", "check", "unless", "back", "removes"}

_Terms = dict[str, list[str]]


def compile_rulebook(folder: Path = RULES_FOLDER) -> bytes:
    """The tables of all rules in `folder`, then a line that names their kinds, then a CRC-32 of both."""
    rules = read_rules(folder)
    # The lowest kind names a finding that two rules make, and a shape says more than the name in front of it.
    ranked = sorted(rules, key=lambda rule: not (rule.mode == SEARCH and rule.removes != "nothing"))
    kinds = list(dict.fromkeys(rule.kind for rule in ranked if rule.kind))
    data = compile_rules(rules, kinds, _MAX_STATES, built_in=True) + b"\n" + " ".join(kinds).encode("ascii")
    return data + zlib.crc32(data).to_bytes(4, "little")


def read_rules(folder: Path) -> list[Rule]:
    paths = sorted(folder.rglob("*.toml"), key=Path.as_posix)
    files = {path: tomllib.loads(path.read_text(encoding="utf-8")) for path in paths}
    terms: _Terms = {}
    for document in files.values():
        for name, patterns in document.get("terms", {}).items():
            terms.setdefault(name, []).extend(_listed(patterns))
    rules = []
    for path, document in files.items():
        for mode, entry in _entries(document):
            try:
                rules.append(_rule(mode, entry, terms))
            except InputError as error:
                raise InputError(f"{path}: {entry}: {error}") from None
    if missing := {rule.then for rule in rules if rule.then} - {rule.mode for rule in rules}:
        raise InputError(f"{folder}: no rule is in the mode {min(missing)!r}")
    for guard in sorted({guard for rule in rules for guard in rule.unless}):
        rules.append(_rule(guard, {"match": f"{{{guard}}}", "spare": True}, terms))
    return sorted(rules, key=lambda rule: not rule.spares)  # a spare wins a tie


def _listed(patterns: str | list[str]) -> list[str]:
    return [patterns] if isinstance(patterns, str) else patterns


def _entries(document: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    for kind, entry in document.get("tokens", {}).items():
        yield SEARCH, {"kind": kind, **(entry if isinstance(entry, dict) else {"match": entry})}
    for mode, entries in document.get("modes", {}).items():
        for entry in entries:
            yield mode, entry


def _expand(patterns: list[str], terms: _Terms) -> str:
    def definition(term: re.Match[str]) -> str:
        if term[1] not in terms:
            raise InputError(f"there is no term {term[0]}")
        return f"(?:{_expand(terms[term[1]], terms)})"

    return "|".join(_TERM.sub(definition, pattern) for pattern in patterns)


def _rule(mode: str, entry: dict[str, Any], terms: _Terms) -> Rule:
    if unknown := set(entry) - _FIELDS:
        raise InputError(f"there is no field {min(unknown)!r}")
    back = parse(_expand([entry["back"]], terms)) if "back" in entry else Chars(())
    if not isinstance(back, Chars) or any(low <= ord(" ") for low, _ in back.ranges):
        raise InputError("`back` must be one set of characters, without white space")
    usual = "nothing" if entry.get("spare") or "then" in entry else "grown" if "back" in entry else "match"
    if entry.get("removes", usual) not in REMOVALS:
        raise InputError(f"`removes` must be one of {', '.join(REMOVALS)}")
    return Rule(
        parse(_expand(_listed(entry["match"]), terms)),
        mode=mode,
        kind=entry.get("kind"),
        removes=entry.get("removes", usual),
        then=entry.get("then"),
        unless=tuple(entry.get("unless", ())),
        check=entry.get("check", ""),
        back=back.ranges,
    )
