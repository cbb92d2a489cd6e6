"""Turns one clause into statements."""

import re
from dataclasses import replace

from hermes_synapse.memory.extraction.grammar import MARKS, NEGATING, Grammar, Rule, lower
from hermes_synapse.memory.extraction.prose import unseal
from hermes_synapse.memory.extraction.statement import SLOTS, STANCES, Statement

LONG_CLAUSE = 300

_NEGATED = re.compile(f"[{NEGATING}]")
_TRAILING_ADVERBS = re.compile(r" [ \x01-\x05]+$")
_MARKS_AND_SPACE = " " + "".join(MARKS.values())
_PUNCTUATION = " ,，、:：-"


def match_clause(grammar: Grammar, clause: str) -> list[Statement]:
    """What the first rule that fits makes of `clause`: nothing, one statement, or one for each item of a list."""
    if len(clause) > LONG_CLAUSE:
        return []
    fit = grammar.first_rule(grammar.mark(clause), "rules")
    return _statements(grammar, clause, *fit) if fit else []


def match_loosely(grammar: Grammar, clause: str) -> tuple[list[Statement], bool]:
    """The same for the guesses, and whether the one that fits is likely rather than just possible."""
    marked = grammar.mark(clause)
    likely = grammar.first_rule(marked, "likely")
    fit = likely or grammar.first_rule(marked, "possible")
    if not fit or grammar.first_rule(marked, "rules"):  # A rule that fits and gives nothing has judged the clause.
        return [], False
    return _statements(grammar, clause, *fit), bool(likely)


def verbatim(grammar: Grammar, text: str, slot: str) -> Statement:
    """A statement for words that are worth keeping though no rule takes them apart."""
    text = unseal(text)
    return Statement(_sentence(text), SLOTS[slot].kind, slot, text, True, False, grammar.topic(text), grammar.code)


def _statements(grammar: Grammar, clause: str, rule: Rule, found: re.Match[str]) -> list[Statement]:
    if rule.slot == "skip":
        return []
    slot = SLOTS[rule.slot]
    marked = found.string
    main = marked.partition(",")[0]
    start, end = _value_span(grammar, clause, found, single=slot.single)
    value = clause[start:end]
    if grammar.free_adverbs:
        kept = (clause[at] for at in range(start, end) if marked[at] >= " " or at > len(main))
        value = " ".join("".join(kept).split())
    change = rule.sign == "!" or "old" in found.re.groupindex
    lasting = change or slot.kind == "identity" or rule.slot in ("diet", "decision")
    only_adverbs = not marked[start:end].strip(_MARKS_AND_SPACE)
    if only_adverbs or grammar["vague"].match(lower(value)) or (not lasting and _passing(grammar, clause)):
        return []

    # A negation inside the value belongs to the value: "I like films that don't drag".
    adverbs = main if grammar.free_adverbs else marked[:start] + _after(found, end)
    negated = bool(_NEGATED.search(adverbs))
    if negated and change:
        return []
    positive = (rule.sign == "+") != negated
    parts = {name: grammar.topic(unseal(clause[slice(*found.span(name))])) for name in found.groupdict() if found[name]}
    if rival := grammar["rather_than"].match(lower(clause), end):
        parts["old"] = grammar.topic(unseal(clause[rival.end() :]))
    whole = Statement(
        text=_sentence(clause),
        kind=slot.kind,
        slot=f"{rule.slot}:{parts['aspect']}" if "aspect" in parts else rule.slot,
        value=unseal(value),
        positive=positive,
        single=slot.single,
        topic=grammar.topic(unseal(value)),
        language=grammar.code,
        ended=not positive and (rule.sign == "!" or MARKS["ended"] in adverbs),
        instead_of=parts.get("old", ""),
    )
    if rule.slot not in STANCES | {"allergy", "speaks", "pet"} or value != clause[start:end]:
        return [whole]
    return [
        replace(whole, text=_sentence(clause[:start] + item + clause[end:]), value=item, topic=grammar.topic(item))
        for item in _items(grammar, value)
    ] or [whole]


def _passing(grammar: Grammar, clause: str) -> bool:
    """Whether `clause` is about one occasion. A time of day is one, unless it recurs: "at six every day"."""
    lowered = lower(clause)
    return bool(
        grammar["passing"].search(lowered)
        or (grammar["appointment"].search(lowered) and not grammar["recurring"].search(lowered))
    )


def _value_span(grammar: Grammar, clause: str, found: re.Match[str], *, single: bool) -> tuple[int, int]:
    """Where the value lies, without the reasons, comparisons and adverbs that follow it."""
    start, end = found.span("value")
    lowered = lower(clause)
    for name in ("aside", "rather_than", "circumstance") if single else ("aside", "rather_than"):
        if cut := grammar[name].search(lowered, start + 1, end):
            end = cut.start()
    if cut := _TRAILING_ADVERBS.search(found.string, start, end):
        end = cut.start()
    return start, start + len(clause[start:end].rstrip(_PUNCTUATION))


def _after(found: re.Match[str], end: int) -> str:
    """The words after the value that still belong to the verb: its adverbs, and the rest of the rule."""
    adverbs = re.match(r"[ \x01-\x05]*", found.string[end:])
    return (adverbs[0] if adverbs else "") + found.string[found.end("value") : found.end()]


def _items(grammar: Grammar, value: str) -> list[str]:
    """The items of a plain list ("tea, coffee and juice"). Longer ones may share words, so they stay together."""
    lowered = lower(value)
    joints = list(grammar["list_joint"].finditer(lowered))
    if not joints or joints[-1][0] == ", " or grammar["inseparable"].search(lowered):
        return []
    starts, ends = [0, *(joint.end() for joint in joints)], [*(joint.start() for joint in joints), len(value)]
    items = [value[start:end].strip() for start, end in zip(starts, ends, strict=True)]
    return [unseal(item) for item in items] if all(grammar["item"].fullmatch(lower(item)) for item in items) else []


def _sentence(clause: str) -> str:
    clause = unseal(clause).rstrip(_PUNCTUATION)
    return clause[0].upper() + clause[1:]
