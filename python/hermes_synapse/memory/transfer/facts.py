"""Reads a fact from a line of an export, and redacts it."""

import time
from dataclasses import fields
from typing import NamedTuple, get_args

from hermes_synapse.errors import InputError
from hermes_synapse.memory import arguments
from hermes_synapse.memory.extraction import Statement
from hermes_synapse.memory.extraction.grammar import grammars
from hermes_synapse.memory.facts import claims
from hermes_synapse.memory.facts.model import Draft, Level, State, Target
from hermes_synapse.memory.messages.model import MessageId
from hermes_synapse.memory.parts import Parts
from hermes_synapse.memory.transfer.lines import Line, hexadecimal

MessageKey = tuple[MessageId, str, str, str]
"""Id, session, agent and chat."""

_MOST_SUPPORT = 1 << 40
_CLAIM_TYPES = {field.name: field.type for field in fields(Statement)}


class Citation(NamedTuple):
    message: MessageKey | None
    time: float
    retracts: bool


class ImportedFact(NamedTuple):
    draft: Draft
    """Its time is that of the last confirmation."""
    identity: int
    state: State
    stated: float
    closed: float | None
    support: int
    successor: str
    premises: list[str]
    sources: list[Citation]
    is_dated: bool
    """False if its times are only that of the import."""


def read_fact(parts: Parts, line: Line) -> ImportedFact:
    """Only `text` is required."""
    agent, peer, chat = line.place()
    text = parts.clean(line.text("text"))
    if not text.strip() and not line.name("id"):
        raise InputError("a fact must not be empty")
    given = _given_claims(parts, line, text)
    said = given or claims.claims_of(text)
    confirmed = line.time("confirmed_at", line.time("stated_at", time.time()))
    labels = {
        name: parts.clean(line.text(name)) for name in ("kind", "category", "context") if line.get(name) is not None
    }
    draft = Draft(
        *(said, agent, peer, chat, confirmed),
        id=line.name("id") or hexadecimal(claims.digest(repr((agent, peer, chat, text))))[:12],
        level=line.choice("level", get_args(Level), "explicit"),
        confidence=line.number("confidence", 1.0, most=1),
        remembered=line.flag("remembered", True),
        target=line.choice("target", get_args(Target)) if line.get("target") else None,
        kind=labels.get("kind"),
        category=labels.get("category"),
        context=labels.get("context"),
        tags=tuple(map(parts.clean, arguments.tags(line.items("tags")))),
        metadata=arguments.redacted_metadata(parts, line.get("metadata", {})),
    )
    premises = [arguments.name(id_, "a premise") for id_ in line.items("premises")]
    if premises and draft.level == "explicit":
        raise InputError("a fact with `premises` must have the `level` deductive or inductive")
    state: State = line.choice("state", get_args(State), "current")
    return ImportedFact(
        draft,
        line.digest("identity") if given and line.get("identity") else claims.identity(said[0]),
        state,
        line.time("stated_at", confirmed),
        None if state == "current" else line.time("closed_at", confirmed),
        int(line.number("support", 1, most=_MOST_SUPPORT)),
        line.name("successor"),
        premises,
        [_citation(Line(source), draft) for source in line.items("sources")],
        line.get("confirmed_at", line.get("stated_at")) is not None,
    )


def _given_claims(parts: Parts, line: Line, text: str) -> tuple[Statement, ...]:
    """How the exporting store read the fact. Nothing, if the text has since been edited or redacted."""
    records = line.items("claims")
    if not all(isinstance(each, dict) and {k: type(v) for k, v in each.items()} == _CLAIM_TYPES for each in records):
        return ()
    said = tuple(Statement(**record) for record in records)
    words = {value for record in records for value in record.values() if isinstance(value, str)}
    is_sound = said and said[0].text == text and all(claim.language in grammars() for claim in said)
    return said if is_sound and all(parts.clean(each) == each for each in words) else ()


def _citation(source: Line, fact: Draft) -> Citation:
    key = None
    if cited := source.get("message"):
        message = Line(cited)
        key = message.message_id(), message.name("session"), fact.agent, message.name("chat", fact.chat)
    return Citation(key, source.time("time", fact.time), source.flag("retracts"))
