"""The `delivery` block, and the target that a name stands for."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from hermes_synapse._base.files import user_path
from hermes_synapse.config import SETTINGS_FILE, Config, parse_peer
from hermes_synapse.cron.delivery.http import Patience
from hermes_synapse.cron.delivery.targets import File, Stdout, Target, Telegram, Webhook
from hermes_synapse.cron.environment import variable
from hermes_synapse.cron.urls import checked_url
from hermes_synapse.errors import InputError


@dataclass(frozen=True)
class TargetSettings:
    """One entry of `delivery.targets`. Settings that end in `_env` name a variable, so the file holds no secret."""

    kind: str | None = None
    path: str | None = None
    url: str | None = None
    url_env: str | None = None
    token_env: str | None = None
    key: str = "text"
    chat: str | None = None
    chat_id: str | None = None
    thread_id: int | None = None
    base_url: str = "https://api.telegram.org"


@dataclass(frozen=True)
class DeliverySettings:
    """The `delivery` block."""

    targets: dict[str, TargetSettings] = field(default_factory=dict)
    retries: int = 4
    timeout: float = 20.0
    pause: float = 1.0
    longest_wait: float = 120.0

    def __post_init__(self) -> None:
        if not (0 <= self.retries <= 100 and self.timeout > 0 and self.pause >= 0 and self.longest_wait >= 0):
            raise InputError("delivery.retries must be 0 to 100, its timeout positive, and its waits not negative")


def open_target(name: str, config: Config, environment: Mapping[str, str] = os.environ) -> Target:
    """A configured target, or one of `stdout`, `file:PATH`, `telegram` and `telegram:CHAT[:THREAD]`."""
    settings = config.section("delivery", DeliverySettings)
    patience = Patience(settings.retries, settings.timeout, settings.pause, settings.longest_wait)
    known = {key.lower(): entry for key, entry in settings.targets.items()}
    head, _, rest = name.strip().partition(":")
    head = head.lower()
    entry = known.get(head, TargetSettings())
    kind = (entry.kind or head).lower()
    chat = None if entry.chat is None else parse_peer(entry.chat)
    if kind == "stdout" and not rest:
        return Stdout()
    if kind == "file" and (path := rest or entry.path):
        file = user_path(path)
        return File(file.absolute() if rest else config.home / file, chat)
    if kind == "webhook" and head in known and not rest:
        url = _secret(entry.url_env, head, config, environment) if entry.url_env else entry.url or ""
        token = _secret(entry.token_env, head, config, environment) if entry.token_env else ""
        return Webhook(head, checked_url(url, f"the url of the target {head}"), token, entry.key, patience, chat)
    if kind == "telegram":
        return _telegram(head, _addressed(entry, rest) if rest else entry, patience, config, environment)
    if head in known and not rest:
        raise InputError(f"the target {head} needs `kind: telegram`, `kind: webhook`, or `kind: file` with a `path`")
    names = ", ".join(dict.fromkeys([*known, "stdout", "file:PATH", "telegram", "telegram:CHAT"]))
    # Only the head is quoted: the rest of a pasted address is often a secret.
    raise InputError(
        f"there is no target {head!r}; there are {names}. See delivery.targets in {config.home / SETTINGS_FILE}"
    )


def _addressed(entry: TargetSettings, address: str) -> TargetSettings:
    found = re.fullmatch(r"(-?[0-9]+|@\w+)(?::([0-9]{1,18}))?", address)
    if found is None:
        raise InputError("a Telegram chat is a number or @channel, which `:THREAD` may follow")
    return replace(entry, chat_id=found[1], thread_id=int(found[2]) if found[2] else None)


def _telegram(
    name: str, entry: TargetSettings, patience: Patience, config: Config, environment: Mapping[str, str]
) -> Telegram:
    # The variables are those that Hermes Agent's own Telegram gateway uses.
    token = _secret(entry.token_env or "TELEGRAM_BOT_TOKEN", name, config, environment)
    if not re.fullmatch(r"[\w:-]+", token):
        raise InputError(f"the token of the target {name} is not a Telegram bot token")
    chat_id = entry.chat_id or variable("TELEGRAM_HOME_CHANNEL", config.home, environment)
    if not chat_id:
        raise InputError(f"the target {name} has no chat: give it a chat_id, or set TELEGRAM_HOME_CHANNEL")
    base_url = checked_url(entry.base_url, f"the base_url of the target {name}").rstrip("/")
    return Telegram(base_url, token, chat_id, entry.thread_id, patience)


def _secret(variable_name: str, target: str, config: Config, environment: Mapping[str, str]) -> str:
    if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", variable_name):
        raise InputError(f"url_env and token_env of the target {target} take the name of a variable, not its value")
    value = variable(variable_name, config.home, environment)
    if not value:
        raise InputError(f"the target {target} needs {variable_name}, in the environment or in {config.home / '.env'}")
    if not (value.isascii() and value.isprintable()):
        raise InputError(f"{variable_name} holds characters that a request cannot carry")
    return value
