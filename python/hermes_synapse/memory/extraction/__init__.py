"""Reads what a person says about themselves, by rules, in English, Chinese, Portuguese and German.

The engine knows no language: words and patterns are in `languages/`, a folder for each.
"""

from hermes_synapse.memory.extraction.changes import change_keys
from hermes_synapse.memory.extraction.inference import Relation, asked_slots, candidate_keys, deduce, relate
from hermes_synapse.memory.extraction.reader import extract_facts, read
from hermes_synapse.memory.extraction.statement import Directive, Reading, Statement

__all__ = [
    "Directive",
    "Reading",
    "Relation",
    "Statement",
    "asked_slots",
    "candidate_keys",
    "change_keys",
    "deduce",
    "extract_facts",
    "read",
    "relate",
]
