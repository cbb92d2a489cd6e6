"""A text as words, as keywords, and as terms for search. docs/reference/search.md has the rules."""

import os
from collections.abc import Sequence
from functools import cache

from hermes_synapse._core.words import SHORTEST_TAIL, TAIL_MARK, Batch, simplified, tokenize
from hermes_synapse.text._languages import CODES, fingerprint, stem, vocabulary

__all__ = [
    "TAIL_MARK",
    "compound_tail",
    "index_version",
    "joined_terms",
    "keywords",
    "query_terms",
    "read_batches",
    "simplified",
    "terms",
    "tokenize",
]

_RULES = 2
"""Raise this when a change to the tokeniser or to stemming gives some text other terms."""

_ANY_HEAD = "kopf"
_TEXTS_PER_THREAD = 4096
_MOST_THREADS = 4


def keywords(text: str) -> list[str]:
    """The words of `text` that are not stop words, in order and with repeats."""
    return Batch(vocabulary(), (text,)).words()


def terms(text: str) -> list[str]:
    """What a search index holds for `text`: its stemmed keywords, in order and with repeats."""
    return Batch(vocabulary(), (text,), True, stem).words()


def query_terms(query: str) -> list[str]:
    """What to look up for `query`: those of its `terms` that carry its meaning, each once."""
    return list(dict.fromkeys(Batch(vocabulary(), (query,), False, stem).words()))


def joined_terms(texts: Sequence[str], *, with_tails: bool = False) -> list[str]:
    """The `terms` of each text with spaces between them. FTS5's `ascii` tokenizer takes them as they are.

    `with_tails` appends the ends of what may be German compounds, each backwards and behind `TAIL_MARK`.
    """
    return [line for batch in read_batches(texts, as_terms=True) for line in batch.joined(with_tails)]


def compound_tail(word: str) -> str | None:
    """How the stem of a German compound would end whose last part is this folded word, if it could be one's.

    It is not always the word's own stem: Rechnung keeps its ending, but Stromrechnung becomes `stromrechn`.
    """
    if not (word.isascii() and word.isalpha()):
        return None
    tail = stem([_ANY_HEAD + word], CODES.index("de"))[0].removeprefix(_ANY_HEAD)
    return tail if len(tail) >= SHORTEST_TAIL else None


@cache
def index_version() -> str:
    """Names the rules behind `terms`. A stored index that was built under another name must be rebuilt."""
    return f"{_RULES}-{fingerprint()}"


def read_batches(texts: Sequence[str], *, as_terms: bool) -> list[Batch]:
    """The keywords or terms of `texts`, in consecutive batches that threads read side by side."""
    known = vocabulary()

    def read(part: Sequence[str]) -> Batch:
        return Batch(known, part, as_terms, stem if as_terms else None)

    threads = len(texts) // _TEXTS_PER_THREAD
    if threads < 2 or (threads := min(threads, os.cpu_count() or 1, _MOST_THREADS)) < 2:
        return [read(texts)]

    from concurrent.futures import ThreadPoolExecutor

    size = -(-len(texts) // threads)
    with ThreadPoolExecutor(threads - 1, "synapse-text") as pool:
        later = pool.map(read, [texts[start : start + size] for start in range(size, len(texts), size)])
        return [read(texts[:size]), *later]
