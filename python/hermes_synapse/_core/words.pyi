from collections.abc import Callable, Iterable, Mapping
from typing import final

STOP: int
FIRST_PERSON: int
TIME_WORD: int
WEAK_SHIFT: int
SHORTEST_TAIL: int
TAIL_MARK: str

def tokenize(text: str, portable: bool = False) -> list[str]:
    """The words of `text` in order, with case and accents folded. `portable` leaves out the vector path."""

def simplified(text: str) -> str:
    """`text` with the simplified form of each traditional Chinese character, as the tokeniser folds it."""

def count_tokens(text: str) -> int:
    """A cautious estimate of a model's tokens for `text`. Joined texts never count as more than their sum."""

def fitting_length(text: str, tokens: int) -> int:
    """The length of the longest start of `text` that counts as at most `tokens`."""

@final
class Vocabulary:
    """The folded words that have traits, with the bits of csrc/text/batch.h."""

    def __init__(self, traits: Mapping[str, int]) -> None: ...

@final
class Batch:
    """Texts as the numbers of their keywords. Immutable; long texts are read without the GIL."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        texts: Iterable[str],
        generous: bool = False,
        stem: Callable[[list[str], int], list[str]] | None = None,
    ) -> None:
        """`generous` keeps weak stop words and splits names. `stem(words, language)` sees each word once."""

    def __len__(self) -> int: ...
    def words(self) -> list[str]:
        """The words of all texts, in order."""

    def joined(self, tails: bool = False) -> list[str]:
        """The words of each text, with spaces between them. csrc/text/batch.h describes `tails`."""

    def jaccard(self) -> float:
        """Of a batch of two texts."""
