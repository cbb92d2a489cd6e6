"""The `plugin` block of `synapse.yaml`."""

from dataclasses import dataclass

from hermes_synapse.errors import InputError

_BOUNDS = {
    "turn_tokens": (0, 2000),  # The host moves a longer text to a file.
    "session_tokens": (0, 1_000_000),
    "turn_seconds": (0.01, 600),
    "job_seconds": (0.01, 600),
}


@dataclass(frozen=True)
class PluginSettings:
    turn_tokens: int = 300
    session_tokens: int = 3000
    turn_seconds: float = 3.0
    job_seconds: float = 15.0
    briefs: bool = True
    checkpoints: bool = True

    def __post_init__(self) -> None:
        for name, (least, most) in _BOUNDS.items():
            if not least <= getattr(self, name) <= most:
                raise InputError(f"plugin.{name} must be from {least:,} to {most:,}")
