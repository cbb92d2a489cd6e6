"""What a text is about: domains such as `biography`, their themes such as `biography.food`, and their cue words."""

from hermes_synapse.memory.domains.lexicon import Lexicon, Match, domain_of, function_words, is_han, lexicon, maximal
from hermes_synapse.memory.domains.table import Cue

__all__ = ["Cue", "Lexicon", "Match", "domain_of", "function_words", "is_han", "lexicon", "maximal"]
