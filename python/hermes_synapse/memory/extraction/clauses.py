"""Splits a sentence into clauses, and works out whose each one is."""

from collections.abc import Iterator
from dataclasses import dataclass

from hermes_synapse.memory.extraction.grammar import Grammar, lower
from hermes_synapse.memory.extraction.rules import LONG_CLAUSE, match_clause
from hermes_synapse.memory.extraction.statement import Statement


@dataclass
class _Clause:
    start: int
    end: int
    joint: str
    """What ties it to the clause before: `listing`, `contrast`, `reason`, or `stop`."""
    inherits: bool
    """Whether a missing subject is the writer, as in "... and prefer tea"."""
    statements: list[Statement]
    grown: bool = False


def read_sentence(grammar: Grammar, sentence: str, *, question: bool = False) -> list[Statement]:
    """What the writer states in `sentence`."""
    lowered = lower(sentence)
    clauses = _clauses(grammar, sentence, lowered)
    if clauses and (question or grammar["asking"].search(lowered)):
        if grammar["tag_question"].search(lowered):
            return []
        # The question is the last clause, unless that gives its reason: "any ideas, since I'm vegan?"
        if clauses[-1].joint != "reason" or not grammar["self"].match(lowered, clauses[-1].start):
            clauses.pop()
    statements = []
    for clause in clauses:
        longer = clause.grown and _read(grammar, sentence[clause.start : clause.end], inherits=clause.inherits)
        statements += longer or clause.statements
    return statements


def _clauses(grammar: Grammar, sentence: str, lowered: str) -> list[_Clause]:
    """A comma or an "and" starts a clause only if one follows it. Otherwise it continues a list."""
    clauses: list[_Clause] = []
    inherits = someone_else = False
    for joint, start, end in _pieces(grammar, lowered):
        piece = lowered[start:end]
        if grammar["unreal"].match(lowered, start):
            return [*clauses, _Clause(start, end, "stop", False, [])]
        own = bool(grammar["self"].match(piece))
        someone_else = bool(grammar["other"].match(piece)) or (someone_else and not own)
        inherits = inherits and joint != "reason" and not someone_else
        statements = [] if someone_else and not own else _read(grammar, sentence[start:end], inherits=inherits)
        if statements or not clauses or joint != "listing" or own or someone_else or grammar["opening"].match(piece):
            clauses.append(_Clause(start, end, joint, inherits, statements))
            if statements:
                inherits = own or inherits
            elif own or grammar["opening"].match(piece):
                inherits = False
        elif end - clauses[-1].start <= LONG_CLAUSE:
            clauses[-1].end, clauses[-1].grown = end, True
    return clauses


def _pieces(grammar: Grammar, lowered: str) -> Iterator[tuple[str, int, int]]:
    """The spans between joints, without the words that only lead in ("well", "by the way")."""
    joint, start = "stop", 0
    for found in (*grammar["joint"].finditer(lowered), None):
        end = found.start() if found else len(lowered)
        while lead := grammar["lead"].match(lowered, start, end):
            start = lead.end()
        if start < end:
            yield joint, start, end
        if found:
            joint, start = str(found.lastgroup), found.end()


def _read(grammar: Grammar, clause: str, *, inherits: bool) -> list[Statement]:
    if len(clause) > LONG_CLAUSE:
        return []
    for pattern, template in grammar.rewrites:
        if found := pattern.fullmatch(clause):
            if grammar["minor"].match(lower(clause)):  # Its capital would be wrong in the middle of a clause.
                found = pattern.fullmatch(clause[0].lower() + clause[1:]) or found
            clause = " ".join(found.expand(template).split())
    statements = match_clause(grammar, clause)
    if inherits and not grammar["self"].match(lower(clause)):
        for subject in grammar.subjects:
            statements = statements or match_clause(grammar, subject + clause)
    return statements
