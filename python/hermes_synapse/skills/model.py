"""Runs, and what is learned from them. Times are Unix seconds."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

from hermes_synapse._base.times import Time

Source = Literal["learned", "evolved", "imported"]
Evaluator = Callable[[str, Any], float | tuple[float, Any]]
"""Scores a card's text on one example, higher being better, and may add feedback for the model."""


@dataclass(frozen=True, slots=True)
class Step:
    """One step of a run. It failed if it has an `error`, or if `success` is false."""

    name: str
    started_at: Time | None = None
    seconds: float | None = None
    success: bool = True
    error: str | None = None
    inputs: Any = None
    result: Any = None


@dataclass(frozen=True, slots=True)
class Run:
    """One attempt at a task. In a run that was read back, every step is a `Step` and `id` and `time` are set."""

    task_type: str
    steps: Sequence[Step | str] = ()
    success: bool = True
    goal: str = ""
    inputs: Any = None
    result: Any = None
    error: str | None = None
    seconds: float | None = None
    time: Time | None = None
    id: str | None = None


@dataclass(frozen=True)
class Stage:
    """A place in a procedure."""

    name: str
    share: float
    """Of the recent successful runs that took it."""
    required: bool
    repeats: int = 1
    """The most times that it was usually done in a row. 1 if it is not a repeated step."""


@dataclass(frozen=True)
class StepStatistics:
    occurrences: int
    success_rate: float
    seconds: float | None


@dataclass(frozen=True)
class Pitfall:
    kind: Literal["error", "skipped", "detour"]
    """A step or the run failed; failed runs left out a required step; only failed runs took a step."""
    step: str | None
    runs: int
    error: str | None = None
    recovery: tuple[str, ...] = ()
    """The steps that most often came next in runs that succeeded all the same."""


@dataclass(frozen=True)
class Version:
    number: int
    source: Source
    time: float
    steps: list[str]
    runs: int
    """How many successful runs bear out `steps`."""
    instructions: str | None = None
    """The text that evolution found. It takes the place of the one made from the steps."""


@dataclass(frozen=True)
class Evolution:
    """What one evolution found."""

    adopted: bool
    text: str
    """The best text of the search: the card's own, if no other did better there."""
    before: float | None
    """The mean score of the card's text on the held-out examples. None if there was no other text to compare."""
    after: float | None
    held_out: int
    evaluator_calls: int
    model_calls: int


@dataclass(frozen=True, kw_only=True)
class Card:
    """What is known about one kind of task. docs/skills.md explains each field."""

    id: str
    task_type: str
    name: str
    description: str
    steps: list[str]
    procedure: tuple[Stage, ...]
    pitfalls: tuple[Pitfall, ...]
    instructions: str
    runs: int
    successes: int
    success_rate: float
    confidence: float
    seconds: float | None
    step_statistics: dict[str, StepStatistics]
    example_inputs: Any
    uses: int
    version: int
    source: Source
    updated_at: float

    @property
    def text(self) -> str:
        """The card as an agent reads it."""
        record = f"{self.successes} of {self.runs} runs succeeded; confidence {self.confidence:.2f}."
        return "\n".join(filter(None, [self.instructions, record if self.runs else ""]))

    def __str__(self) -> str:
        return self.text

    def to_dict(self) -> dict[str, Any]:
        """The card as `hermes-synapse skills show --json` prints it."""
        return asdict(self) | {"text": self.text}
