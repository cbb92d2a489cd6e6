from collections.abc import Callable, Container, Iterable

class Automaton:
    """Compiled rules. Raises ValueError if the tables are damaged."""

    def __init__(self, tables: bytes, kinds: tuple[str, ...]) -> None: ...
    @property
    def kinds(self) -> tuple[str, ...]: ...

class Scanner:
    """Automata that each search the whole text. Where findings start together, the earlier kind names them."""

    def __init__(self, automata: Iterable[Automaton], spared: Container[str]) -> None: ...
    def redact(self, text: str, /) -> str: ...
    def scan(self, text: str, /) -> list[tuple[str, int, int]]: ...
    def named_characters(self) -> str:
        """The characters outside ASCII that the rules tell from their neighbours, as those of a Chinese cue."""

    def redact_batch(self, texts: tuple[str, ...], /) -> list[str]:
        """Releases the GIL once, for all the texts."""

def set_default(make: Callable[[], Scanner], /) -> None:
    """Says how `redact` gets its scanner, at its first call."""

def redact(text: str) -> str:
    """`text` with each secret, e-mail address and phone number as `[REDACTED:kind]`. No setting changes this."""

class Stream:
    """One text that comes in chunks. For one thread at a time."""

    def __init__(self, scanner: Scanner) -> None: ...
    def feed(self, chunk: str, last: bool = False) -> str:
        """The output that no later chunk can change."""

    def edits(self, chunk: str, last: bool = False) -> list[tuple[str, int, int]]:
        """The same as steps: write this marker, which may be empty, and then the stream from `start` to `end`."""
