"""The tracker's settings, and the classic `config.json` and environment variables that can give them."""

import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields

from hermes_synapse._base.files import StrPath, parse_json, read_text
from hermes_synapse._base.settings import bind, convert, setting_name
from hermes_synapse.config import env_flag
from hermes_synapse.context.topics.scorers import SCORERS
from hermes_synapse.errors import InputError

_BLOCKS = ("context_switch", "token_optimization", "memory_search")
_VARIABLES = {"CONTEXT_HISTORY_SIZE": "max_topic_history", "MEMORY_SEARCH_DEPTH": "search_depth"}


@dataclass(frozen=True)
class TopicSettings:
    """The `topics` block. docs/reference/topics.md explains each."""

    scorer: str = "cues"
    similarity_threshold: float = 0.7
    continuity_threshold: float = 0.35
    compress_relevance_threshold: float = 0.3
    token_limit: int = 80_000
    compression_threshold: int = 56_000
    token_optimizer: bool = True
    max_topic_history: int = 10
    search_depth: int = 2

    def __post_init__(self) -> None:
        object.__setattr__(self, "scorer", self.scorer.lower())
        if self.scorer not in SCORERS:
            raise InputError(f"scorer must be {' or '.join(SCORERS)}, not {self.scorer!r}")
        if not 0 <= self.continuity_threshold <= self.similarity_threshold <= 1:
            raise InputError("continuity_threshold and similarity_threshold must lie between 0 and 1, in that order")
        if not 0 <= self.compress_relevance_threshold <= 1:
            raise InputError("compress_relevance_threshold must lie between 0 and 1")
        if min(self.token_limit, self.compression_threshold) < 1:
            raise InputError("token_limit and compression_threshold must be positive")
        # The classic script held these two to their range instead of refusing them.
        object.__setattr__(self, "max_topic_history", min(max(self.max_topic_history, 1), 100))
        object.__setattr__(self, "search_depth", min(max(self.search_depth, 1), 3))


def with_classic_settings(settings: TopicSettings, file: StrPath | None) -> tuple[TopicSettings, list[str]]:
    """`settings`, overridden by a `config.json` and then by the environment; and the file's keys that mean nothing."""
    given = {} if file is None else _flatten(file)
    known = {field.name for field in fields(TopicSettings)}
    values = asdict(settings) | {name: value for name, value in given.items() if name in known}
    for variable, name in _VARIABLES.items():
        if value := os.environ.get(variable, "").strip():
            values[name] = convert(int, value, variable)
    optimizer = convert(bool, values["token_optimizer"], f"{file}: token_optimizer")
    values["token_optimizer"] = env_flag("TOKEN_OPTIMIZER_ENABLED", optimizer)
    return bind(TopicSettings, values, f"{file}"), [name for name in given if name not in known]


def _flatten(file: StrPath) -> dict[str, object]:
    document = parse_json(read_text(file), file)
    if not isinstance(document, dict):
        raise InputError(f"{file} must hold a JSON object")
    flat: dict[str, object] = {}
    for key, value in document.items():
        block = setting_name(key)
        inner: Mapping[str, object] = value if block in _BLOCKS and isinstance(value, dict) else {key: value}
        flat |= {setting_name(name): item for name, item in inner.items()}
        if block == "token_optimization" and "enabled" in flat:
            flat["token_optimizer"] = flat.pop("enabled")
    return flat
