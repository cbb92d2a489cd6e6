"""Reads a whole message."""

import unicodedata

from hermes_synapse.errors import InputError
from hermes_synapse.memory.extraction.clauses import read_sentence
from hermes_synapse.memory.extraction.grammar import Grammar, cued, grammars, likeliest, likeliest_of, lower, words
from hermes_synapse.memory.extraction.prose import sentences, unseal
from hermes_synapse.memory.extraction.rules import verbatim
from hermes_synapse.memory.extraction.statement import Directive, Reading, Statement
from hermes_synapse.text.fence import is_ours

_NOTHING = Reading()
_OPENING = 120


def extract_facts(text: str) -> list[Statement]:
    """The durable things that the writer of `text` says about themselves. Empty when there are none."""
    return list(read(text).facts)


def read(text: str) -> Reading:
    """The facts in a person's message, and its requests to remember or forget."""
    if not isinstance(text, str):
        raise InputError(f"text must be a str, not {type(text).__name__}")
    text = _with_subject(text)
    languages = cued(text)
    if not languages or is_ours(text):
        return _NOTHING
    spoken = list(sentences(text))
    readings = [
        _reading(sentence, _surroundings(spoken, index), question=question)
        for index, (sentence, question) in enumerate(spoken)
    ]
    if all(reading == _NOTHING for reading in readings):
        return _NOTHING
    for index, (sentence, _) in enumerate(spoken):
        if (own := _before_frame(languages, sentence)) != sentence:
            readings[index:] = [_reading(own, sentence, question=False)]
            break
    return Reading(
        tuple(dict.fromkeys(fact for reading in readings for fact in reading.facts)),
        tuple(directive for reading in readings for directive in reading.directives),
    )


def _with_subject(text: str) -> str:
    """`text` with the subject that its opening leaves out: "mom of three, need ideas".

    Anywhere else, such words are more often an item of a list, or describe someone else.
    """
    head = unicodedata.normalize("NFC", text[:_OPENING]).lstrip("\ufeff")
    lowered = lower(head)
    for grammar in grammars().values():
        if (opening := grammar.opening(lowered)) and likeliest_of([grammar], words(lowered)):
            start, subject = opening
            first = lowered[start] if grammar["minor"].match(lowered, start) else head[start]
            return head[:start] + subject + first + head[start + 1 :] + text[_OPENING:]
    return text


def _surroundings(spoken: list[tuple[str, bool]], index: int) -> str:
    """A sentence and its neighbours, a line for each: "I have a list. Sort it" is one request."""
    return "\n".join(sentence + "?" * question for sentence, question in spoken[max(index - 1, 0) : index + 2])


def _before_frame(languages: list[Grammar], sentence: str) -> str:
    """`sentence` up to any words that make the rest of the message someone else's: "pretend", "translate this:"."""
    lowered = lower(sentence)
    frames = (grammar["frame"].search(lowered) for grammar in languages)
    return sentence[: min((frame.start() for frame in frames if frame), default=None)]


def _reading(sentence: str, surroundings: str, *, question: bool) -> Reading:
    found = words(sentence)
    for grammar in likeliest(found):
        if not grammar.directive_cues.isdisjoint(found) and (asked := _directive(grammar, sentence, question=question)):
            return asked
        if statements := read_sentence(grammar, sentence, surroundings, question=question):
            return Reading(tuple(statements))
    return _NOTHING


def _directive(grammar: Grammar, sentence: str, *, question: bool) -> Reading | None:
    """The reading of a sentence that asks us to remember or to forget."""
    lowered = lower(sentence)
    found = grammar["directive"].search(lowered)
    if not found or (question and not found["polite"]):
        return None
    before = tuple(read_sentence(grammar, sentence[: found.start()]))
    content = grammar["courtesy"].sub("", lowered[found.end() :])
    content = sentence[found.end() :][: len(content)].strip()
    if not any(map(str.isalnum, content)) or grammar["vague"].fullmatch(lower(content)):
        return None
    statements = tuple(read_sentence(grammar, content))
    if found["forget"]:
        return Reading(before, (Directive("forget", unseal(content), statements),))
    if not statements and grammar["to_do"].search(lowered[found.start() :]):
        return Reading(before)
    statements = statements or (verbatim(grammar, content, "note"),)
    return Reading(before + statements, (Directive("remember", unseal(content), statements),))
