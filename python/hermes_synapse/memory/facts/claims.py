"""What a fact claims, as the extraction's statements: making them from free text, storing and comparing them."""

import hashlib
import json
import unicodedata
from collections.abc import Iterable
from dataclasses import fields, replace

from hermes_synapse.memory.extraction import Relation, Statement, candidate_keys, change_keys, extract_facts, relate
from hermes_synapse.memory.extraction.grammar import grammars, lower
from hermes_synapse.memory.extraction.prose import sentences
from hermes_synapse.text.tokens import keywords

NOTE = "note"

_FIELDS = tuple(field.name for field in fields(Statement))


def note(text: str, kind: str = "fact") -> Statement:
    """A claim that is compared with others by its wording alone."""
    wording = " ".join(unicodedata.normalize("NFC", text).casefold().split()).rstrip(".。!！")
    return Statement(text, kind, NOTE, text, positive=True, single=False, topic=wording, language="en")


def claims_of(text: str) -> tuple[Statement, ...]:
    """The claims of a fact that is kept as written."""
    statements = extract_facts(text)
    if len(statements) == 1 and _is_all_of(statements[0], text):
        return (replace(statements[0], text=text),)
    # Were it filed under one of its parts, a change to that part would take the rest along.
    return (note(text, *(statement.kind for statement in statements[:1])), *statements)


def _is_all_of(statement: Statement, text: str) -> bool:
    """Whether `text` ends with the statement's value and adds nothing, or is one clause, perhaps with its reason."""
    if text.rstrip(".。!！").endswith(statement.value) and says_all(statement.text, text):
        return True
    joints = grammars()[statement.language]["joint"].finditer(lower(text))
    return len(list(sentences(text))) == 1 and all(joint.lastgroup == "reason" for joint in joints)


def says_all(text: str, other: str) -> bool:
    """Whether `other` has no keyword that `text` lacks."""
    return set(keywords(other)) <= set(keywords(text))


def replaces(new: Iterable[Statement], old: Statement) -> bool:
    return any(relate(claim, old) is Relation.REPLACES for claim in new)


def repeats(new: Statement, old: Statement) -> bool:
    return relate(new, old) is Relation.SAME


def identity(claim: Statement) -> int:
    """The same for all wordings of one claim."""
    return digest(f"{claim.slot}\n{claim.positive}\n{claim.topic}")


def keys(claims: Iterable[Statement]) -> set[int]:
    """What a fact is filed under."""
    return _keys(claims, "holds", "ends")


def rival_keys(claims: Iterable[Statement]) -> set[int]:
    """A fact can bear on these claims only if it is filed under one of these."""
    return _keys(claims, "ends", "holds")


def _keys(claims: Iterable[Statement], for_held: str, for_ended: str) -> set[int]:
    """The two marks keep all that merely holds of one thing from being each other's rivals."""
    found: list[str] = []
    for claim in claims:
        holds, ends = change_keys(claim)
        found += [*candidate_keys(claim), *(f"{for_held} {key}" for key in holds)]
        found += (f"{for_ended} {key}" for key in ends)
    return set(map(digest, found))


def digest(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode(errors="replace"), digest_size=8).digest(), "big", signed=True)


def encode(claims: Iterable[Statement]) -> str:
    records = [{name: getattr(claim, name) for name in _FIELDS} for claim in claims]
    return json.dumps(records, ensure_ascii=False, separators=(",", ":"))


def decode(stored: str) -> tuple[Statement, ...]:
    return tuple(Statement(**record) for record in json.loads(stored))
