"""The original's module `hermes_config`, and the stores that it selects."""

import os
import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, TypeVar

from hermes_synapse._base.files import StrPath, user_path
from hermes_synapse._base.settings import convert
from hermes_synapse.config import Config, env_flag, hermes_home
from hermes_synapse.errors import InputError

T = TypeVar("T")

_LOG_LEVELS = ("off", "summary", "full")


def _path(variable: str, name: str) -> str:
    return os.environ.get(variable) or str(hermes_home() / name)


def _log_level() -> str:
    level = os.environ.get("HERMES_SESSION_LOG_LEVEL", "").strip().lower() or "summary"
    if level not in _LOG_LEVELS:
        raise InputError(f"HERMES_SESSION_LOG_LEVEL must be one of {', '.join(_LOG_LEVELS)}, not {level!r}")
    return level


@dataclass
class HermesConfig:
    """Reads the environment and `synapse.yaml` when it is built. The classic names obey the one in `hermes_config`."""

    persistence_enabled: bool = field(default_factory=lambda: Config.load().store is not None)
    insights_db_path: str = field(default_factory=partial(_path, "HERMES_INSIGHTS_DB", "insights.db"))
    skills_db_path: str = field(default_factory=partial(_path, "HERMES_SKILLS_DB", "skills.db"))
    insight_extraction_enabled: bool = field(
        default_factory=partial(env_flag, "HERMES_INSIGHT_EXTRACTION_ENABLED", True)
    )
    sensitive_filter_enabled: bool = field(default_factory=partial(env_flag, "HERMES_SENSITIVE_FILTER_ENABLED", True))
    session_fallback_log_level: str = field(default_factory=_log_level)

    def set_persistence(self, enabled: bool) -> None:
        """From the next call on, use the files or this process's memory. Nothing is copied between the two."""
        self.persistence_enabled = convert(bool, enabled, "enabled")

    def is_persistence_enabled(self) -> bool:
        return self.persistence_enabled

    def get_insights_db_path(self) -> str:
        return str(user_path(self.insights_db_path))

    def get_skills_db_path(self) -> str:
        return str(user_path(self.skills_db_path))


hermes_config = HermesConfig()

_stores: dict[tuple[object, ...], Any] = {}
_opening = threading.Lock()


def engine_config() -> Config:
    """The engine's settings, with what the program has changed in `hermes_config`."""
    config = Config.load()
    store = config.home if hermes_config.persistence_enabled else None
    return replace(config, store=store, filter_enabled=hermes_config.sensitive_filter_enabled)


def own_store(kind: Callable[..., T], db_path: StrPath | None, **options: Hashable) -> T | None:
    """A `kind` for the path that a caller gave, if any. SQLite's name for a database without a file holds here too."""
    if db_path is None:
        return None
    return kind(None if db_path == ":memory:" else db_path, config=engine_config(), **options)


def shared_store(kind: Callable[..., T], configured_path: str, **options: Hashable) -> T:
    """The process's one `kind` for the file or, while persistence is off, in memory. It is opened on first use."""
    path = configured_path if hermes_config.persistence_enabled else None
    key = (kind, path, *options.items())
    with _opening:
        if key not in _stores:
            _stores[key] = kind(path, config=engine_config(), **options)
        store: T = _stores[key]
    return store
