"""What a text is about: domains such as `biography`, their themes such as `biography.food`, and their cue words."""

from hermes_synapse.memory.domains.lexicon import (
    Cue,
    Lexicon,
    Match,
    domain_of,
    function_words,
    is_han,
    lexicon,
    maximal,
)

__all__ = ["Cue", "Lexicon", "Match", "domain_of", "function_words", "is_han", "lexicon", "maximal"]
