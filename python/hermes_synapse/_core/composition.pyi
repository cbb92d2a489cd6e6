from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol, final

from hermes_synapse._core.draft import Draft, Line

class _Texts(Protocol):
    def cut(self, line: Line, tokens: int, terms: frozenset[str], /) -> Line | None: ...
    def excerpt(self, text: str, tokens: int, terms: frozenset[str], /) -> str: ...

class _History(Protocol):
    def search(self, query: str, limit: int, /) -> Sequence[tuple[int, float]]: ...
    def latest(self) -> Iterable[int]: ...

@final
class Composition:
    """The making of one brief.

    `exchange(number)` gives the lines of a turn and its partner, each after a key that is equal for duplicates.
    """

    def __init__(
        self,
        draft: Draft,
        history: _History,
        exchange: Callable[[int], list[tuple[object, Line]]],
        texts: _Texts,
        query: str,
        terms: frozenset[str],
    ) -> None: ...
    def run(
        self, sections: Iterable[Iterable[tuple[str, int, frozenset[str]]]], memory_share: float, latest_share: float
    ) -> tuple[str, list[tuple[str, ...]], tuple[Any, ...], tuple[Any, ...]]:
        """The text, the entries shown of each section, the relevant quotes and the latest.

        An entry is its text, its tokens and its terms.
        """
