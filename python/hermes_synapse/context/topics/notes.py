"""Finds the user's notes on a topic, in a folder of Markdown files."""

import logging
from pathlib import Path

from hermes_synapse._base.files import read_text
from hermes_synapse.errors import InputError
from hermes_synapse.privacy import Redactor
from hermes_synapse.text.budget import count_tokens, truncate
from hermes_synapse.text.tokens import terms

MOST_NOTES = 3
MAX_NOTE_BYTES = 1 << 20

# A word in a note's name or headings says more than one in its body, where a single word is too little.
_TITLE_WEIGHT = 2
_LEAST_SCORE = 2

log = logging.getLogger(__name__)


def load_notes(folder: Path, wanted: frozenset[str], depth: int, tokens: int, redactor: Redactor) -> dict[str, str]:
    """The redacted notes that best match the terms `wanted`, by file name, within `tokens` together.

    Depth 1 looks at names and headings, 2 at the whole text too, and 3 also into subfolders.
    """
    matches = []
    for path in sorted(folder.glob("**/*.[mM][dD]" if depth == 3 else "*.[mM][dD]")):
        text = _read(path)
        headings = " ".join([path.stem, *(line for line in text.splitlines() if line.startswith("#"))])
        score = _TITLE_WEIGHT * len(wanted.intersection(terms(headings)))
        if depth > 1:
            score += len(wanted.intersection(terms(text)))
        if text and score >= _LEAST_SCORE:
            matches.append((-score, path.relative_to(folder).as_posix(), text))
    notes = {}
    for _, name, text in sorted(matches)[:MOST_NOTES]:
        if fitted := truncate(redactor.redact(text), tokens):
            notes[redactor.redact(name)] = fitted
            tokens -= count_tokens(fitted)
    return notes


def _read(path: Path) -> str:
    """One unreadable note must not stop a conversation."""
    try:
        if not path.is_file():
            return ""
        if path.stat().st_size <= MAX_NOTE_BYTES:
            return read_text(path).strip()
        log.warning("%s is over the limit of %d MiB for a note, and was skipped", path, MAX_NOTE_BYTES >> 20)
    except (InputError, OSError) as error:
        log.warning("%s; the note was skipped", error)
    return ""
