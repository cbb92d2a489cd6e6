"""The redactor that the `privacy` block of the settings describes."""

from dataclasses import dataclass, field
from functools import cache, lru_cache

from hermes_synapse.config import SETTINGS_FILE, Config
from hermes_synapse.errors import InputError
from hermes_synapse.privacy.redactor import Redactor


@dataclass(frozen=True)
class PrivacySettings:
    allow: tuple[str, ...] = ()
    patterns: dict[str, str] = field(default_factory=dict)


def door(config: Config | None = None) -> Redactor:
    """The filter for all that we keep or pass on. It changes nothing if the user has switched filtering off.

    Without a `config` this reads the settings again, so keep the result rather than asking for each text.
    """
    config = config or Config.load()
    if not config.filter_enabled:
        return _open_door()
    if not config.blocks.get("privacy"):
        return _redactor((), ())
    settings = config.section("privacy", PrivacySettings)
    try:
        return _redactor(tuple(settings.patterns.items()), settings.allow)
    except InputError as error:
        raise type(error)(f"{config.home / SETTINGS_FILE}: privacy: {error}") from None


@lru_cache(maxsize=16)
def _redactor(patterns: tuple[tuple[str, str], ...], allow: tuple[str, ...]) -> Redactor:
    return Redactor(patterns=dict(patterns), allow=allow)


@cache
def _open_door() -> Redactor:
    import logging

    logging.getLogger(__name__).warning(
        "HERMES_SENSITIVE_FILTER_ENABLED is false: secrets will be stored and passed on as they are"
    )
    return Redactor(allow=_redactor((), ()).kinds)
