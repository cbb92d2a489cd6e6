"""Splits a sentence into clauses, and works out whose each one is."""

from collections.abc import Iterator
from dataclasses import dataclass

from hermes_synapse.memory.extraction.grammar import Grammar, lower
from hermes_synapse.memory.extraction.rules import LONG_CLAUSE, match_clause, verbatim
from hermes_synapse.memory.extraction.statement import Statement

# The loosest rules fill these slots, so each is dropped from a sentence that holds these words. "I click save and it
# crashes" has the grammar of a habit.
_VETOES = {"does": "errand", "decision": "errand", "detail": "request"}
_LONG_ATTITUDE = 160


@dataclass
class _Clause:
    start: int
    end: int
    joint: str
    """What ties it to the clause before: `listing`, `contrast`, `reason`, or `stop`."""
    before: str
    """The clause that a missing subject may be taken from, as in "... and prefer tea"."""
    statements: list[Statement]
    grown: bool = False


def read_sentence(grammar: Grammar, sentence: str, *, question: bool = False) -> list[Statement]:
    """What the writer states in `sentence`."""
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
    statements = []
    for clause in clauses:
        longer = clause.grown and _read(grammar, sentence[clause.start : clause.end], clause.before)
        statements += longer or clause.statements
    kept = [fact for fact in statements if not (fact.slot in _VETOES and grammar[_VETOES[fact.slot]].search(lowered))]
    if not kept and not question and _is_attitude(grammar, lowered):
        return [verbatim(grammar, sentence, "opinion")]
    return kept


def _is_attitude(grammar: Grammar, lowered: str) -> bool:
    """Whether the words of a sentence, in whatever order, tell of a lasting attitude of the writer's."""
    if len(lowered) > _LONG_ATTITUDE or not grammar["stance"].search(lowered):
        return False
    if not grammar["writer"].search(lowered) or grammar["occasion"].search(lowered):
        return False
    return not any(grammar["unreal"].match(lowered, start) for _, start, _ in _pieces(grammar, lowered))


def _clauses(grammar: Grammar, sentence: str, lowered: str, *, question: bool) -> list[_Clause]:
    """A comma or an "and" starts a clause only if one follows it. Otherwise it continues a list."""
    clauses: list[_Clause] = []
    before, someone_else = "", False
    for joint, start, end in _pieces(grammar, lowered):
        piece = lowered[start:end]
        if grammar["unreal"].match(lowered, start):
            return [*clauses, _Clause(start, end, "stop", "", [])]
        own, named = grammar["self"].match(piece), grammar["other"].match(piece)
        someone_else = bool(named) or (someone_else and not own)
        if own or someone_else or joint == "reason":
            before = ""
        statements = [] if someone_else and not named else _read(grammar, sentence[start:end], before)
        opening = own or grammar["opening"].match(piece) or (question and end == len(lowered) and "," in lowered)
        if statements or opening or someone_else or not clauses or joint != "listing":
            clauses.append(_Clause(start, end, joint, before, statements))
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


def _in_plain_order(grammar: Grammar, clause: str) -> str:
    """`clause` with its subject first, as the rules expect it. It may come back as two, joined by "; "."""
    for pattern, template in grammar.rewrites:
        if found := pattern.fullmatch(clause):
            if grammar["minor"].match(lower(clause)):  # Its capital would be wrong in the middle of a clause.
                found = pattern.fullmatch(clause[0].lower() + clause[1:]) or found
            clause = " ".join(found.expand(template).split())
    return clause
