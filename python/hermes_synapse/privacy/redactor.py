"""The filter's public face."""

import os
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

from hermes_synapse.privacy.automata import make_scanner
from hermes_synapse.privacy.nested import redact_nested

# A batch is a few milliseconds of work: enough to pay for handing it to a thread, and short enough for Ctrl-C.
_BATCH_CHARACTERS = 1 << 20
_MAX_THREADS = 8


class Finding(NamedTuple):
    """`text[start:end]` is a secret of this kind. The secret itself is left out, so that a finding is safe to log."""

    kind: str
    start: int
    end: int


class Redactor:
    """Replaces secrets and personal data with `[REDACTED:kind]`, in linear time. Threads may share one.

    `patterns` adds kinds, as regular expressions by name. `allow` names kinds to leave in the text; `"personal"` stands
    for e-mail addresses and phone numbers.
    """

    def __init__(self, *, patterns: Mapping[str, str] | None = None, allow: Iterable[str] | None = None) -> None:
        self._patterns = patterns or {}
        self._allow = (allow,) if isinstance(allow, str) else tuple(allow or ())
        self._scanner, self._kinds = make_scanner(self._patterns, self._allow)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), patterns=dict(self._patterns), allow=self._allow), ()

    @property
    def kinds(self) -> tuple[str, ...]:
        """The kinds that this redactor removes, in alphabetical order."""
        return self._kinds

    def redact(self, text: str) -> str:
        """`text` with a marker for each secret; the same object if there is none."""
        return self._scanner.redact(text)

    def scan(self, text: str) -> list[Finding]:
        """What `redact` would replace, in order and without overlaps."""
        return [Finding(*found) for found in self._scanner.scan(text)]

    def redact_many(self, texts: Iterable[str]) -> list[str]:
        """`redact` of each text, in order. Much text is shared among threads."""
        if isinstance(texts, str):
            raise TypeError("redact_many takes several texts; use redact for one")
        texts = tuple(texts)
        size = max(1, len(texts) * _BATCH_CHARACTERS // (sum(map(len, texts)) + 1))
        if size >= len(texts):
            return self._scanner.redact_batch(texts)

        from concurrent.futures import ThreadPoolExecutor

        batches = (texts[start : start + size] for start in range(0, len(texts), size))
        redacted: list[str] = []
        with ThreadPoolExecutor(min(os.cpu_count() or 1, _MAX_THREADS), "hermes-synapse-redact") as pool:
            for batch in pool.map(self._scanner.redact_batch, batches):
                redacted += batch
        return redacted

    def redact_data(self, data: Any) -> Any:
        """A copy of nested mappings, lists, tuples and sets, with keys and values redacted.

        A value is also judged by its key, as in `{"password": "..."}`. Raises LimitError past 100 levels, and
        InputError for data that contains itself.
        """
        return redact_nested(self._scanner, data)

    def redact_stream(self, chunks: Iterable[str]) -> Iterator[str]:
        """Redacts a text of any size in constant memory. Joined, the output is `redact` of the joined chunks."""
        from hermes_synapse._core.scanner import Stream

        stream = Stream(self._scanner)
        for chunk in chunks:
            if output := stream.feed(chunk):
                yield output
        if output := stream.feed("", last=True):
            yield output
