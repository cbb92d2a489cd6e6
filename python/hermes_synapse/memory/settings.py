"""The `memory` block of the settings."""

from dataclasses import dataclass, field, fields
from typing import TypeVar

from hermes_synapse.errors import InputError

N = TypeVar("N", int, float)


def _bounded(default: N, least: N, most: N) -> N:
    return field(default=default, metadata={"bounds": (least, most)})


@dataclass(frozen=True)
class MemorySettings:
    """docs/memory.md says what each one does."""

    fact_chars: int = _bounded(20_000, 100, 1_000_000)
    derive_batch: int = _bounded(500, 1, 10_000)
    model_grounding: float = _bounded(0.75, 0.5, 1.0)

    dream_conclusions: int = _bounded(50, 1, 100_000)
    dream_hours: float = _bounded(8.0, 0.0, 8760.0)
    dream_model_facts: int = _bounded(100, 2, 1000)
    pattern_premises: int = _bounded(2, 2, 20)
    patterns: int = _bounded(40, 0, 1000)

    card_facts: int = _bounded(40, 1, 40)
    card_fact_chars: int = _bounded(200, 20, 1000)
    curated_chars: int = _bounded(4000, 200, 100_000)

    recall_floor: float = _bounded(0.2, 0.0, 1.0)
    recall_margin: float = _bounded(0.55, 0.0, 1.0)
    recall_candidates: int = _bounded(200, 10, 10_000)
    domain_boost: float = _bounded(0.2, 0.0, 2.0)
    domains: dict[str, tuple[str, ...]] = field(default_factory=dict)

    proactive_floor: float = _bounded(0.25, 0.0, 2.0)
    proactive_facts: int = _bounded(3, 1, 50)
    proactive_quiet_turns: int = _bounded(10, 0, 10_000)

    context_tokens: int = _bounded(1500, 50, 1_000_000)
    base_cadence: int = _bounded(5, 1, 1000)
    supplement_cadence: int = _bounded(1, 1, 1000)
    representation_facts: int = _bounded(25, 0, 500)
    supplement_facts: int = _bounded(5, 0, 100)
    summary_messages: int = _bounded(60, 1, 1000)
    summary_tokens: int = _bounded(300, 20, 10_000)

    provider: str | None = None
    provider_settings: dict[str, str] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        for setting in fields(self):
            if bounds := setting.metadata.get("bounds"):
                value = getattr(self, setting.name)
                if not bounds[0] <= value <= bounds[1]:
                    raise InputError(f"memory.{setting.name} must be from {bounds[0]} to {bounds[1]}, not {value}")
