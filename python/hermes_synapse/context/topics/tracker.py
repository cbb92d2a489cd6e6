"""Decides, turn by turn, whether the topic goes on, drifts or changes."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from time import time as clock
from typing import Any, Literal

from hermes_synapse._base.files import StrPath, user_path
from hermes_synapse._base.locks import file_lock
from hermes_synapse._base.settings import bind
from hermes_synapse._base.times import Time, to_seconds
from hermes_synapse.context.topics.notes import load_notes
from hermes_synapse.context.topics.scorers import SCORERS, Earlier, relevance
from hermes_synapse.context.topics.settings import TopicSettings
from hermes_synapse.context.topics.state import State, Turn, load_state, save_state
from hermes_synapse.errors import InputError, LimitError
from hermes_synapse.privacy import Redactor, door
from hermes_synapse.text.budget import truncate

Action = Literal["load_memory", "continuous", "drift_compress", "switch_context"]

MAX_TURN_CHARACTERS = 16 << 20

_NAME_TOKENS = 16
_NOTES_SHARE = 0.1

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class TopicDecision:
    action: Action
    similarity: float
    topic: str
    total_tokens: int
    tokens_saved: int
    """By what this turn compressed."""
    notes: tuple[str, ...]
    """The names of the notes that are loaded."""


class TopicTracker:
    """Follows one conversation. Safe to share between threads.

    `state` is a JSON file that carries it across processes, and `notes` a folder of Markdown files from which a new
    topic loads those that match. Other keywords are the settings of docs/reference/topics.md.
    """

    def __init__(
        self,
        state: StrPath | None = None,
        *,
        notes: StrPath | None = None,
        redactor: Redactor | None = None,
        **settings: float | str,
    ) -> None:
        self._settings = bind(TopicSettings, settings, "TopicTracker")
        self._path = None if state is None else user_path(state)
        self._notes = None if notes is None else user_path(notes)
        self._redactor = redactor or door()
        self._state = State()
        self._lock = threading.Lock()

    def process(self, text: str, time: Time | None = None) -> TopicDecision:
        """Take in the next turn, said at `time` or else now."""
        if not isinstance(text, str):
            raise InputError(f"a turn must be text, not {type(text).__name__}")
        if len(text) > MAX_TURN_CHARACTERS:
            raise LimitError(f"a turn may have {MAX_TURN_CHARACTERS:,} characters at most")
        turn = Turn("", clock() if time is None else to_seconds(time), self._redactor.redact(text))
        with self._changing() as state:
            action, similarity = self._judge(state, turn)
            if action in ("load_memory", "switch_context"):
                self._open_topic(state, turn)
                state.switch_count += action == "switch_context"
            turn.topic = state.current_topic or ""
            state.turns = [*state.turns, turn][-self._settings.max_topic_history :]
            before = state.tokens
            self._compress(state, drifting=action == "drift_compress")
            after = state.tokens
            log.info("%s at similarity %.2f, with %d tokens in context", action, similarity, after)
            return TopicDecision(action, similarity, turn.topic, after, before - after, tuple(state.notes))

    def context(self) -> str:
        """The loaded notes and the kept turns, with the compressed ones cut short."""
        with self._lock:
            state = self._current()
            return "\n\n".join([*state.notes.values(), *(turn.shown for turn in state.turns)])

    def status(self) -> dict[str, Any]:
        """The open topic, its notes, the counts and a summary of each kept turn, as JSON values."""
        with self._lock:
            return self._current().status()

    def expand(self) -> int:
        """Undo the compression of every kept turn, and return how many there were."""
        with self._changing() as state:
            compressed = [turn for turn in state.turns if turn.is_compressed]
            for turn in compressed:
                turn.is_compressed = False
            return len(compressed)

    def reset(self) -> None:
        """Forget the conversation. This also replaces a damaged state file."""
        with self._changing(afresh=True):
            pass

    def _current(self) -> State:
        return self._state if self._path is None else load_state(self._path, self._redactor)

    @contextmanager
    def _changing(self, afresh: bool = False) -> Iterator[State]:
        with self._lock:
            if self._path is None:
                self._state = State() if afresh else self._state
                yield self._state
                return
            with file_lock(self._path.with_name(f".{self._path.name}.lock")):
                state = State() if afresh else self._current()
                yield state
                save_state(self._path, state)

    def _judge(self, state: State, turn: Turn) -> tuple[Action, float]:
        if not state.turns:
            return "load_memory", 0.0
        start = max((index for index, past in enumerate(state.turns) if past.opens_topic), default=0)
        earlier = [
            Earlier(past.reading, max(turn.timestamp - past.timestamp, 0) / 3600, index >= start)
            for index, past in enumerate(state.turns)
        ]
        similarity = SCORERS[self._settings.scorer](turn.reading, earlier)
        if similarity >= self._settings.similarity_threshold:
            return "continuous", similarity
        return "drift_compress" if similarity >= self._settings.continuity_threshold else "switch_context", similarity

    def _open_topic(self, state: State, turn: Turn) -> None:
        turn.opens_topic = True
        state.current_topic = " ".join(truncate(turn.text.strip(), _NAME_TOKENS).split())
        state.last_switch_time = turn.timestamp
        state.notes = {}
        if self._notes is not None:
            room = int(self._settings.token_limit * _NOTES_SHARE)
            state.notes = load_notes(self._notes, turn.reading.terms, self._settings.search_depth, room, self._redactor)

    def _compress(self, state: State, drifting: bool) -> None:
        settings = self._settings
        if not settings.token_optimizer:
            return
        *earlier, latest = state.turns
        # Least relevant first, and among equals the oldest.
        for score, _, past in sorted((relevance(t.reading, latest.reading), n, t) for n, t in enumerate(earlier)):
            off_topic = drifting and score < settings.compress_relevance_threshold
            if off_topic or state.tokens > min(settings.compression_threshold, settings.token_limit):
                past.is_compressed = True
        latest.is_compressed = state.tokens > settings.token_limit
        while state.tokens > settings.token_limit and len(state.turns) > 1:
            del state.turns[0]
