"""The `skills` block of the settings."""

import math
from dataclasses import dataclass

from hermes_synapse.errors import InputError


@dataclass(frozen=True)
class SkillSettings:
    """docs/skills.md says what each one does."""

    min_success_samples: int = 2
    min_new_executions: int = 3
    max_refines_per_task: int = 10
    min_improvement: float = 0.05
    min_similarity: float = 0.5

    def __post_init__(self) -> None:
        for name, least, most in (
            ("min_success_samples", 1, math.inf),
            ("min_new_executions", 0, math.inf),
            ("max_refines_per_task", 0, math.inf),
            ("min_improvement", 0, 1),
            ("min_similarity", 0, 1),
        ):
            value = getattr(self, name)
            if isinstance(value, bool) or not isinstance(value, int | float) or not least <= value <= most:
                bounds = f"from {least} up" if most == math.inf else f"from {least} to {most}"
                raise InputError(f"skills.{name} must be a number {bounds}, not {value!r}")
