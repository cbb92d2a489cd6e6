"""What the tracker knows, and the JSON file that carries it between processes."""

import json
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, TypedDict

from hermes_synapse._base.files import read_text, write_private
from hermes_synapse._base.times import from_iso
from hermes_synapse.context.topics.reading import Reading, read_turn
from hermes_synapse.errors import StorageError
from hermes_synapse.privacy import Redactor
from hermes_synapse.text.budget import count_tokens, truncate

VERSION = 1

_SNIPPET_TOKENS = 24
_SHOWN_KEYWORDS = 20


class TopicSummary(TypedDict):
    """An entry of `topic_history`."""

    topic: str
    keywords: list[str]
    timestamp: float
    tokens_used: int
    content_snippet: str
    is_compressed: bool


@dataclass
class Turn:
    """A compressed turn keeps its text and only shows less of it, which is why compression can be undone."""

    topic: str
    timestamp: float
    text: str
    opens_topic: bool = False
    is_compressed: bool = False

    @cached_property
    def reading(self) -> Reading:
        return read_turn(self.text)

    @cached_property
    def snippet(self) -> str:
        return truncate(self.text, _SNIPPET_TOKENS)

    @cached_property
    def _whole_tokens(self) -> int:
        return count_tokens(self.text)

    @property
    def shown(self) -> str:
        return self.snippet if self.is_compressed else self.text

    @property
    def tokens(self) -> int:
        return count_tokens(self.snippet) if self.is_compressed else self._whole_tokens

    def summary(self) -> TopicSummary:
        return {
            "topic": self.topic,
            "keywords": list(self.reading.keywords[:_SHOWN_KEYWORDS]),
            "timestamp": self.timestamp,
            "tokens_used": self.tokens,
            "content_snippet": self.snippet,
            "is_compressed": self.is_compressed,
        }


@dataclass
class State:
    current_topic: str | None = None
    notes: dict[str, str] = field(default_factory=dict)
    last_switch_time: float | None = None
    switch_count: int = 0
    turns: list[Turn] = field(default_factory=list)

    @property
    def tokens(self) -> int:
        return sum(turn.tokens for turn in self.turns) + sum(map(count_tokens, self.notes.values()))

    def status(self) -> dict[str, Any]:
        """The keys of the classic state file."""
        return {
            "current_topic": self.current_topic,
            "memory_context": dict(self.notes),
            "last_switch_time": self.last_switch_time,
            "switch_count": self.switch_count,
            "total_tokens": self.tokens,
            "topic_history": [turn.summary() for turn in self.turns],
        }


def save_state(path: Path, state: State) -> None:
    document = {"format_version": VERSION, **state.status()}
    document["topic_history"] = [{**turn.summary(), **asdict(turn)} for turn in state.turns]
    write_private(path, json.dumps(document, ensure_ascii=False, indent=1).encode(errors="backslashreplace"))


def load_state(path: Path, redactor: Redactor) -> State:
    """The state in `path`. A file of the classic script has no version, only snippets, and was never redacted."""
    if not path.exists():
        return State()
    try:
        document = json.loads(read_text(path))
        if document.get("format_version", 0) > VERSION:
            raise StorageError(f"{path} has format version {document['format_version']}: upgrade hermes-synapse")
        if "format_version" not in document:
            document = redactor.redact_data(document)
        switched = document.get("last_switch_time")
        return State(
            current_topic=str(document["current_topic"]) if document.get("current_topic") else None,
            notes=_notes(document.get("memory_context")),
            last_switch_time=_seconds(switched) if switched else None,
            switch_count=int(document.get("switch_count", 0)),
            turns=[_turn(entry) for entry in document.get("topic_history", [])],
        )
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise StorageError(f"{path} is damaged ({error}); repair it, or start afresh with `topic --reset`") from None


def _turn(entry: dict[str, Any]) -> Turn:
    text = entry["text"] if "text" in entry else entry.get("content_snippet") or " ".join(entry["keywords"])
    flags = bool(entry.get("opens_topic")), bool(entry.get("is_compressed"))
    return Turn(str(entry["topic"]), _seconds(entry["timestamp"]), str(text), *flags)


def _notes(loaded: object) -> dict[str, str]:
    if not loaded:
        return {}
    named = loaded if isinstance(loaded, dict) else {"memory": loaded}
    return {
        name: text if isinstance(text, str) else json.dumps(text, ensure_ascii=False) for name, text in named.items()
    }


def _seconds(time: str | float) -> float:
    return from_iso(time).timestamp() if isinstance(time, str) else float(time)
