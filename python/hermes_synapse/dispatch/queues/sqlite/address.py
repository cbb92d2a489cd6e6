"""`sqlite:///relative.db` and `sqlite:////absolute.db`, as in SQLAlchemy, with settings after a `?`."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple
from urllib.parse import parse_qsl, unquote

from hermes_synapse._base.files import user_path
from hermes_synapse._base.settings import bind
from hermes_synapse.dispatch.checks import check_amount
from hermes_synapse.errors import InputError

_SCHEME = "sqlite:///"


@dataclass(frozen=True)
class _Settings:
    synchronous: str = "FULL"
    timeout: float = 30.0


class Address(NamedTuple):
    path: Path
    synchronous: Literal["NORMAL", "FULL"]
    timeout: float
    """Seconds to wait for another process's transaction."""


def is_sqlite(url: str) -> bool:
    return url.lower().startswith("sqlite://")


def url_of(path: Path) -> str:
    return _SCHEME + os.fspath(path).replace("%", "%25").replace("?", "%3F")


def parse(url: str) -> Address:
    # Not `urlsplit`, which would cut a path at a `#`.
    path, _, query = url[len(_SCHEME) :].partition("?")
    path = unquote(path)
    if not url.lower().startswith(_SCHEME) or not path or "\0" in path:
        raise InputError("a SQLite queue's URL is sqlite:///relative/tasks.db or sqlite:////absolute/tasks.db")
    if path == ":memory:":
        raise InputError("a SQLite queue needs a file; the queue in memory is memory://")
    settings = bind(_Settings, dict(parse_qsl(query, keep_blank_values=True)), "a SQLite queue's URL")
    level = settings.synchronous.upper()
    if level not in ("FULL", "NORMAL"):
        raise InputError(f"synchronous must be FULL or NORMAL, not {settings.synchronous!r}")
    timeout = check_amount(settings.timeout, "timeout")
    return Address(user_path(path), "FULL" if level == "FULL" else "NORMAL", timeout)
