"""A text as words, as keywords, and as terms for search. docs/reference/search.md has the rules."""

import os
from collections.abc import Sequence
from functools import cache

from hermes_synapse._core.words import SHORTEST_TAIL, TAIL_MARK, Batch, simplified, tokenize
from hermes_synapse.text._languages import CODES, fingerprint, stem, vocabulary

__all__ = [
    "TAIL_MARK",
    "index_version",
    "joined_terms",
    "keywords",
    "query_terms",
    "read_batches",
    "simplified",
    "tails",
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


def tails(words: Sequence[str]) -> dict[str, str]:
    """For each folded word that could end a German compound, how that compound's stem would end.

    It is not always the word's own stem: Rechnung keeps its ending, but Stromrechnung becomes `stromrechn`.
    """
    words = [word for word in words if word.isascii() and word.isalpha()]
    stems = stem([_ANY_HEAD + word for word in words], CODES.index("de"))
    found = zip(words, (compound.removeprefix(_ANY_HEAD) for compound in stems), strict=True)
    return {word: tail for word, tail in found if len(tail) >= SHORTEST_TAIL}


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
