"""Splits a sentence into clauses, and works out whose each one is."""

from collections.abc import Iterator
from dataclasses import dataclass

from hermes_synapse.memory.extraction.evidence import guess, holds, kept_whole
from hermes_synapse.memory.extraction.grammar import Grammar, lower
from hermes_synapse.memory.extraction.rules import LONG_CLAUSE, match_clause
from hermes_synapse.memory.extraction.statement import Statement


@dataclass
class _Clause:
    start: int
    end: int
    joint: str
    """What ties it to the clause before: `listing`, `contrast`, `reason`, or `stop`."""
    before: str
    """The clause that a missing subject may be taken from, as in "... and prefer tea"."""
    statements: list[Statement]
    asserted: bool = True
    grown: bool = False


def read_sentence(
    grammar: Grammar, sentence: str, surroundings: str = "", *, question: bool = False
) -> list[Statement]:
    """What the writer states in `sentence`. `surroundings` are that sentence and those beside it."""
    lowered = lower(sentence)
    if not grammar.has_live_cue(lowered):
        return []
    question = question or bool(grammar["asking"].search(lowered))
    clauses = _clauses(grammar, sentence, lowered, question=question)
    if clauses and question:
        if grammar["tag_question"].search(lowered):
            return []
        # The question is the last clause, unless that gives its reason: "any ideas, since I'm vegan?"
        if clauses[-1].joint != "reason" or not grammar["self"].match(lowered, clauses[-1].start):
            clauses.pop()
    for clause in clauses:
        longer = clause.grown and _read(grammar, sentence[clause.start : clause.end], clause.before)
        clause.statements = longer or clause.statements
    if not any(clause.statements for clause in clauses):
        whole = kept_whole(grammar, sentence, question=question)
        if whole and not any(grammar["unreal"].match(lowered, start) for _, start, _ in _pieces(grammar, lowered)):
            return whole
    statements: list[Statement] = []
    surroundings = surroundings or sentence
    for clause in clauses:
        if clause.statements:
            statements += (each for each in clause.statements if holds(grammar, each, lowered, surroundings))
        elif clause.asserted:
            statements += _guess(grammar, sentence[clause.start : clause.end], surroundings)
    return statements


def _clauses(grammar: Grammar, sentence: str, lowered: str, *, question: bool) -> list[_Clause]:
    """A comma or an "and" starts a clause only if one follows it. Otherwise it continues a list."""
    clauses: list[_Clause] = []
    before, someone_else = "", False
    for joint, start, end in _pieces(grammar, lowered):
        piece = lowered[start:end]
        if grammar["unreal"].match(lowered, start):
            return [*clauses, _Clause(start, end, "stop", "", [], asserted=False)]
        own, named = grammar["self"].match(piece), grammar["other"].match(piece)
        someone_else = bool(named) or (someone_else and not own)
        if own or someone_else or joint == "reason":
            before = ""
        statements = [] if someone_else and not named else _read(grammar, sentence[start:end], before)
        opening = own or grammar["opening"].match(piece) or (question and end == len(lowered) and "," in lowered)
        if statements or opening or someone_else or not clauses or joint != "listing":
            clauses.append(_Clause(start, end, joint, before, statements, asserted=bool(named) or not someone_else))
            if statements or opening:
                before = lower(statements[-1].text) if statements else piece if own else ""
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


def _read(grammar: Grammar, clause: str, before: str) -> list[Statement]:
    if len(clause) > LONG_CLAUSE:
        return []
    lowered = lower(clause)
    subjects = [subject for subject, fits in grammar.subjects if before and fits.match(f"{before}\n{lowered}")]
    for subject in [*subjects, ""] if grammar.has_live_cue(lowered) else subjects:
        plain = _in_plain_order(grammar, subject + clause)
        if statements := [found for part in plain.split("; ") for found in match_clause(grammar, part.strip())]:
            return statements
    return []


def _guess(grammar: Grammar, clause: str, surroundings: str) -> list[Statement]:
    if len(clause) > LONG_CLAUSE or not grammar.has_live_cue(lower(clause)):
        return []
    parts = _in_plain_order(grammar, clause).split("; ")
    return [found for part in parts for found in guess(grammar, part.strip(), surroundings)]


def _in_plain_order(grammar: Grammar, clause: str) -> str:
    """`clause` with its subject first, as the rules expect it. It may come back as two, joined by "; "."""
    for pattern, template in grammar.rewrites:
        if found := pattern.fullmatch(clause):
            if grammar["minor"].match(lower(clause)):  # Its capital would be wrong in the middle of a clause.
                found = pattern.fullmatch(clause[0].lower() + clause[1:]) or found
            clause = " ".join(found.expand(template).split())
    return clause
