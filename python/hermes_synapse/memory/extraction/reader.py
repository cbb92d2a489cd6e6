"""Reads a whole message."""

from hermes_synapse.errors import InputError
from hermes_synapse.memory.extraction.clauses import read_sentence
from hermes_synapse.memory.extraction.grammar import Grammar, cued, lower
from hermes_synapse.memory.extraction.prose import sentences, unseal
from hermes_synapse.memory.extraction.rules import note
from hermes_synapse.memory.extraction.statement import Directive, Reading, Statement
from hermes_synapse.text.fence import is_ours

_NOTHING = Reading()


def extract_facts(text: str) -> list[Statement]:
    """The durable things that the writer of `text` says about themselves. Empty when there are none."""
    return list(read(text).facts)


def read(text: str) -> Reading:
    """The facts in a person's message, and its requests to remember or forget."""
    if not isinstance(text, str):
        raise InputError(f"text must be a str, not {type(text).__name__}")
    languages = cued(text)
    if not languages or is_ours(text):
        return _NOTHING
    facts: list[Statement] = []
    directives: list[Directive] = []
    for whole, question in sentences(text):
        sentence = _before_frame(languages, whole)
        for grammar in languages:
            if directive := _directive(grammar, sentence, question=question):
                directives.append(directive[1])
                facts += read_sentence(grammar, directive[0])
                facts += directive[1].statements if directive[1].action == "remember" else ()
                break
            if statements := read_sentence(grammar, sentence, question=question and sentence == whole):
                facts += statements
                break
        if sentence != whole:
            break
    return Reading(tuple(dict.fromkeys(facts)), tuple(directives))


def _before_frame(languages: list[Grammar], sentence: str) -> str:
    """`sentence` up to any words that make the rest of the message someone else's: "pretend", "translate this:"."""
    for grammar in languages:
        if frame := grammar["frame"].search(lower(sentence)):
            sentence = sentence[: frame.start()]
    return sentence


def _directive(grammar: Grammar, sentence: str, *, question: bool) -> tuple[str, Directive] | None:
    """A request to remember or forget in `sentence`, after the words that come before it."""
    lowered = lower(sentence)
    found = grammar["directive"].search(lowered)
    if not found or (question and not found["polite"]):
        return None
    before, content = sentence[: found.start()], sentence[found.end() :].strip()
    if not content or grammar["vague"].fullmatch(lower(content)):
        return None
    statements = read_sentence(grammar, content)
    if found["forget"]:
        return before, Directive("forget", unseal(content), tuple(statements))
    if not statements and grammar["to_do"].search(lowered, found.start()):
        return None
    return before, Directive("remember", unseal(content), tuple(statements or [note(grammar, content)]))
