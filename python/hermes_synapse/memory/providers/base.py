"""What a memory provider must do."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence


class MemoryProvider(ABC):
    """A place that keeps what people said, and finds what bears on a question.

    A `space` is one peer with one agent, and must be kept apart from every other. A `thread` is a run of one
    conversation. Both are made of ASCII letters, digits and hyphens. All text is already redacted. Any exception counts
    as an outage, and the caller takes care of retries. Methods may be called from several threads at once.
    """

    def __init__(self, settings: Mapping[str, str]) -> None:
        """`settings` has `api_key` for `memory.NAME_api_key`, and so on, and `home`. Do not use the network here."""
        self.settings = settings

    @abstractmethod
    def check(self) -> None:
        """Raise unless the service is up and accepts us. It is called first, and again after each failure."""

    @abstractmethod
    def add(self, space: str, thread: str, messages: Sequence[tuple[float, str]]) -> None:
        """Append a person's own words, each as (Unix time, text), to `thread`, which may be new."""

    @abstractmethod
    def search(self, space: str, query: str, limit: int) -> Iterable[str]:
        """At most `limit` short texts that bear on `query`, best first."""

    @abstractmethod
    def forget(self, space: str, thread: str) -> None:
        """Erase `thread` and what was learned from it. One that does not exist is no error."""

    def close(self) -> None:  # noqa: B027 - a provider may hold nothing
        """Release connections."""
