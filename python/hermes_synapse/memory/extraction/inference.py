"""How statements bear on each other, what follows from one, and what a question asks for."""

from enum import Enum

from hermes_synapse.memory.extraction.changes import is_narrower, outdates
from hermes_synapse.memory.extraction.grammar import grammars, lower
from hermes_synapse.memory.extraction.rules import match_clause
from hermes_synapse.memory.extraction.statement import STANCES, Statement, stance_key

_LONG_QUESTION = 1_000
# One can use a tool and dislike it, but hardly love a food that one never eats.
_APPETITE = frozenset({"likes", "consumes"})
_RULED_OUT_BY_DIET = frozenset({"meat"})


class Relation(Enum):
    SAME = "same"
    REPLACES = "replaces"
    COMPATIBLE = "compatible"


def candidate_keys(new: Statement) -> tuple[str, ...]:
    """The `key` of every older statement that `new` could repeat or replace, apart from those of `change_keys`."""
    keys = [new.key]
    if new.instead_of:
        keys.append(stance_key(new.instead_of))
    if new.slot == "uses" and (new.instead_of or new.ended):
        keys.append("setup")
    if _breaks_diet(new):
        keys.append("diet")
    keys += (consequence.key for consequence in deduce(new))
    return tuple(dict.fromkeys(keys))


def relate(new: Statement, old: Statement) -> Relation:
    """Whether `new` repeats `old`, replaces it, or stands beside it. Their languages may differ."""
    is_same = new.slot == old.slot and _same_value(new, old)
    if is_same and new.positive == old.positive:
        return Relation.SAME
    if outdates(new, old):
        return Relation.REPLACES
    if is_narrower(new, old):
        return Relation.COMPATIBLE
    if is_same:
        return Relation.REPLACES
    if new.slot == old.slot and new.single:
        return Relation.REPLACES if new.positive and old.positive else Relation.COMPATIBLE
    if _breaks_diet(new) and old.slot == "diet" and any(_opposes(new, implied) for implied in deduce(old)):
        return Relation.REPLACES
    if _opposes(new, old) or any(
        implied.slot == old.slot == "consumes" and _opposes(implied, old) for implied in deduce(new)
    ):
        return Relation.REPLACES
    return Relation.COMPATIBLE


def deduce(statement: Statement) -> list[Statement]:
    """What follows directly from `statement`, in its language: a vegan eats no meat."""
    if not statement.positive:
        return []
    grammar = grammars()[statement.language]
    slot = statement.slot.partition(":")[0]
    templates = grammar.deductions.get(f"{slot} {statement.topic}") or grammar.deductions.get(slot)
    texts = (template.replace("{value}", statement.value) for template in templates or ())
    return [implied for text in texts for implied in match_clause(grammar, text)]


def asked_slots(question: str) -> list[str]:
    """The slots that `question` asks about, without aspects: `favorite` stands for `favorite:color` too."""
    lowered = lower(question[-_LONG_QUESTION:])
    questions = (question for grammar in grammars().values() for question in grammar.table("questions"))
    return list(dict.fromkeys(slot for slot, asks in questions if asks.search(lowered)))


def _same_value(new: Statement, old: Statement) -> bool:
    """For a slot with one value, "Porto" repeats "Porto, Portugal". The fuller one, said later, replaces the other."""
    if new.single and new.slot in ("name", "residence", "origin"):
        return f"{old.topic} ".startswith(f"{new.topic} ")
    return new.topic == old.topic


def _breaks_diet(statement: Statement) -> bool:
    return statement.slot == "consumes" and statement.positive and statement.topic in _RULED_OUT_BY_DIET


def _opposes(new: Statement, old: Statement) -> bool:
    if new.slot == "uses" and old.slot.startswith("setup:"):
        return new.instead_of == old.topic or (new.ended and new.topic == old.topic)
    if new.slot not in STANCES or old.slot not in STANCES:
        return False
    if new.topic == old.topic:
        if "has" in (new.slot, old.slot):  # Whoever sold their guitar may still play, and the other way round.
            return False
        return new.positive != old.positive and (new.ended or old.ended or {new.slot, old.slot} <= _APPETITE)
    # Preferring tea to coffee leaves room for coffee, unless it was the other way round before.
    switched = new.slot != "likes" or old.instead_of == new.topic
    return new.instead_of == old.topic and new.positive and old.positive and switched
