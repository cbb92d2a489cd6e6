"""What longer tasks showed about the machine: the commands that it lacks, and what works in their place.

Tool output is anybody's text, so none of it is kept. It only confirms the name of a program that the agent itself ran.
"""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from hermes_synapse.memory.facts import claims, reading
from hermes_synapse.memory.facts.model import Draft
from hermes_synapse.memory.facts.schema import column, within
from hermes_synapse.memory.messages import Scope, StoredMessage
from hermes_synapse.memory.parts import Parts
from hermes_synapse.memory.sync.records import Records
from hermes_synapse.transcripts import Request

_LEAST_CALLS = 5
_CONFIDENCE = 0.8
_SHELL_TOOLS = frozenset({"terminal", "exec", "bash", "shell"})
_COMMAND = re.compile(r"\s*(?P<program>[A-Za-z][\w.+-]{0,29})(?:\s+(?P<rest>.*))?", re.ASCII | re.DOTALL)
_NOT_FOUND = r"(?:^|\s){0}: (?:command )?not found|command not found: {0}(?!\S)|'{0}' is not recognized as"


class _Run(NamedTuple):
    program: str
    arguments: str
    error: str | None


def learn(parts: Parts, records: Records, requests: Iterable[Request]) -> int:
    """Note the missing commands, and archive the notes on those that have since worked. Returns the facts stated."""
    learned = 0
    for request in sorted(requests, key=lambda request: request.goal.time):
        origin, runs = request.goal.origin, list(_runs(request))
        if origin.automated or not origin.certain or not runs:
            continue
        working = {run.program for run in runs if run.error is None}
        outdated = _notes_on(parts, working, parts.ledger.person(origin.peer, origin.agent))
        missing = _missing(runs) if request.answer is not None and len(request.calls) >= _LEAST_CALLS else {}
        if (outdated or missing) and (goal := _stored_goal(parts, records, request)):
            for row in outdated:
                parts.ledger.retract(row, goal.row, goal.time)
            learned += sum(_note(parts, goal, program, text) for program, text in missing.items())
    return learned


def _runs(request: Request) -> Iterator[_Run]:
    for call in request.calls:
        if call.name in _SHELL_TOOLS and call.ok is not None and isinstance(call.arguments, dict):
            command = call.arguments.get("command")
            if isinstance(command, str) and (words := _COMMAND.fullmatch(command)):
                yield _Run(words["program"], (words["rest"] or "").strip(), call.error)


def _missing(runs: list[_Run]) -> dict[str, str]:
    """A sentence for each program that the shell could not find, and that the task did not go on to install."""
    found = {}
    for place, (program, arguments, error) in enumerate(runs):
        if error is None or not re.search(_NOT_FOUND.format(re.escape(program)), error):
            continue
        later = [run for run in runs[place + 1 :] if run.error is None]
        if any(run.program == program or program in run.arguments.split() for run in later):
            continue
        found[program] = f"The command `{program}` was not found on this machine"
        # Only the very next success counts, and only with the same arguments.
        if later and arguments and later[0].arguments == arguments:
            found[program] += f"; `{later[0].program}` worked in its place"
    return found


def _stored_goal(parts: Parts, records: Records, request: Request) -> StoredMessage | None:
    """The fact cites it, so that undoing the request takes the fact back."""
    record = records.get(request.goal.origin.session)
    found = parts.messages.by_id(request.goal.id, Scope(None))
    return next((message for message in found if record and message.row in record.rows), None)


def _note(parts: Parts, goal: StoredMessage, program: str, text: str) -> bool:
    draft = Draft(
        (claims.note(text),),
        *(goal.agent, goal.peer, goal.chat, goal.time, goal.row),
        confidence=_CONFIDENCE,
        target="memory",
        category="tools",
        metadata={"missing": program},
    )
    query = "SELECT 1 FROM fact_sources JOIN facts ON fact = row WHERE message = ? AND identity = ?"
    with parts.db.write() as connection:
        is_known = column(connection, query, goal.row, claims.identity(draft.claims[0]))
        if is_known or parts.clean(text) != text or parts.ledger.was_forgotten(draft):
            return False
        parts.ledger.learn(draft)
    return True


def _notes_on(parts: Parts, programs: set[str], person: Scope) -> list[int]:
    condition, parameters = within(person)
    query = "SELECT row FROM facts INDEXED BY facts_on_tools WHERE category = 'tools' AND state = 'current'"
    with parts.db.read() as connection:
        rows = column(connection, f"{query} AND {condition}", *parameters)
        facts = reading.load(connection, rows)
    return [row for row, fact in zip(rows, facts, strict=True) if str(fact.metadata.get("missing")) in programs]
