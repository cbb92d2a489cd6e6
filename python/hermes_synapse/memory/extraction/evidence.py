"""Weighs whether words that only have the grammar of a lasting statement make one.

"I sing in a choir" and "I click the button" are built alike. The ways to say something lasting are endless, but the
signs that a clause is about the moment or about the task in hand are few, so those are what the languages list.
"""

from hermes_synapse.memory.extraction.grammar import Grammar, lower
from hermes_synapse.memory.extraction.rules import match_loosely, verbatim
from hermes_synapse.memory.extraction.statement import Statement

# Rules fill these slots from grammar more than from meaning, so their statements are weighed too.
_LOOSE = frozenset({"does", "opinion", "trait"})
# "I click save and it crashes" is no habit, and "we chose the 9:40, book it" no decision to keep.
_STEPS = frozenset({"does", "decision"})
_LONG_WHOLE = 160


def holds(grammar: Grammar, statement: Statement, sentence: str, surroundings: str) -> bool:
    """Whether what a rule found in the lower-case `sentence` outlasts the conversation."""
    if statement.slot in _STEPS and grammar["errand"].search(sentence):
        return False
    if statement.slot not in _LOOSE:
        return True
    clause = lower(statement.text)
    # Beside a request, the present tense may tell of the errand: "Ich koche für sechs, rechne das Rezept um".
    doubtful = statement.slot == "does" and statement.positive
    return not _of_the_moment(grammar, clause) and (not doubtful or _outweighs(grammar, clause, surroundings, True))


def guess(grammar: Grammar, clause: str, surroundings: str) -> list[Statement]:
    """What a clause in plain order that fits no rule says, if its signs allow. `surroundings` include it."""
    statements, likely = match_loosely(grammar, clause)
    if not statements or _of_the_moment(grammar, lowered := lower(clause)):
        return []
    return statements if _outweighs(grammar, lowered, surroundings, likely) else []


def kept_whole(grammar: Grammar, sentence: str, *, question: bool) -> list[Statement]:
    """A sentence whose words, in whatever order, give a standing order or tell of an attitude of the writer's."""
    lowered = lower(sentence)
    if len(lowered) > _LONG_WHOLE:
        return []
    order = grammar["asked_order"].match(lowered) or (not question and grammar["standing_order"].search(lowered))
    if order and not grammar["one_order"].search(lowered):
        return [verbatim(grammar, sentence, "instruction")]
    if not question and grammar["writer"].search(lowered) and grammar["stance"].search(lowered):
        return [] if grammar["occasion"].search(lowered) else [verbatim(grammar, sentence, "opinion")]
    return []


def _of_the_moment(grammar: Grammar, clause: str) -> bool:
    if grammar["fleeting"].search(clause):
        return True
    return bool(grammar["in_hand"].search(clause)) and not grammar["lasting"].search(clause)


def _outweighs(grammar: Grammar, clause: str, surroundings: str, likely: bool) -> bool:
    """A clause needs one sign in its favour, and two beside a request."""
    missing = 1 + bool(grammar["task"].search(lower(surroundings))) - likely
    return missing <= 0 or sum(bool(grammar[sign].search(clause)) for sign in ("life", "lasting")) >= missing
