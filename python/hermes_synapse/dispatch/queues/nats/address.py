"""Reads a queue's URL. No error quotes any part of it, since a mistyped password could be in any."""

import re
import ssl
from dataclasses import dataclass, field, fields
from importlib import import_module
from typing import Any
from urllib.parse import unquote, urlsplit

from nats.aio.client import RawCredentials

from hermes_synapse._base.extras import needs_extra
from hermes_synapse._base.files import read_text, user_path
from hermes_synapse._base.settings import bind, setting_name
from hermes_synapse.errors import InputError

_MAX_REPLICAS = 5
_SHAPE = (
    "a NATS URL must look like nats://user:password@host:4222,host2:4222?namespace=name, "
    "with any of / ? # , @ % in a password written as %2F %3F %23 %2C %40 %25"
)


@dataclass(frozen=True)
class Settings:
    """What may follow the `?`."""

    namespace: str = "default"
    replicas: int | None = None
    max_bytes: int | None = None
    creds: str = ""
    ca: str = ""
    cert: str = ""
    key: str = ""

    def __post_init__(self) -> None:
        # It names folders on the server, whose file system may ignore case.
        if not re.fullmatch(r"[a-z0-9_-]{1,32}", self.namespace):
            raise InputError("nats://: namespace must be 1 to 32 of a-z, 0-9, _ and -")
        if self.replicas is not None and not 1 <= self.replicas <= _MAX_REPLICAS:
            raise InputError(f"nats://: replicas must be from 1 to {_MAX_REPLICAS}")
        if self.max_bytes is not None and not 0 < self.max_bytes < 2**63:
            raise InputError("nats://: max_bytes must be above 0")
        if "\0" in self.creds + self.ca + self.cert + self.key:
            raise InputError("nats://: a path cannot hold %00")
        if self.key and not self.cert:
            raise InputError("nats://: key needs cert")


@dataclass(frozen=True)
class Address:
    servers: list[str]
    """Each as `host:port`."""
    settings: Settings
    login: dict[str, Any] = field(repr=False)
    """Arguments for nats-py's `connect`."""


def parse(url: str) -> Address:
    places, _, query = url.strip().partition("?")
    settings = _settings(query)
    servers: list[str] = []
    logins: set[tuple[str, str | None]] = set()
    secure = bool(settings.ca or settings.cert)
    for place in map(str.strip, places.split(",")):
        try:
            parts = urlsplit(place if "://" in place else f"nats://{place}")
            host, port = parts.hostname, parts.port or 4222
        except ValueError:
            raise InputError(_SHAPE) from None
        if not host or parts.scheme not in ("nats", "tls") or parts.path.strip("/") or parts.fragment:
            raise InputError(_SHAPE)
        if parts.username:
            if servers and not logins:  # What came before the comma was part of this password.
                raise InputError(_SHAPE)
            logins.add((unquote(parts.username), parts.password and unquote(parts.password)))
        secure |= parts.scheme == "tls"
        servers.append(f"[{host}]:{port}" if ":" in host else f"{host}:{port}")
    if len(logins) + bool(settings.creds) > 1:
        raise InputError("nats://: give one user and password, one token or one creds file for all the servers")

    login: dict[str, Any] = {"tls": _tls(settings)} if secure else {}
    for name, password in logins:
        login |= {"token": name} if password is None else {"user": name, "password": password}
    if settings.creds:
        login["user_credentials"] = _credentials(settings.creds)
    return Address(servers, settings, login)


def _settings(query: str) -> Settings:
    # Not `parse_qsl`, which would turn a + in a path into a space.
    pairs = (pair.partition("=") for pair in query.split("&") if pair)
    values = {setting_name(name): unquote(value) for name, _, value in pairs}
    names = [each.name for each in fields(Settings)]
    if not values.keys() <= set(names):
        raise InputError(f"{_SHAPE}. Its only settings are {', '.join(names)}")
    return bind(Settings, values, "nats://")


def _tls(settings: Settings) -> ssl.SSLContext:
    ca, cert, key = (user_path(path) if path else None for path in (settings.ca, settings.cert, settings.key))
    try:
        context = ssl.create_default_context(cafile=ca)
    except OSError as error:
        raise InputError(f"nats://: cannot use {ca} as ca: {error.strerror}") from None
    try:
        if cert:
            context.load_cert_chain(cert, key, password="")  # Without one, OpenSSL would ask on the terminal.
    except OSError as error:
        raise InputError(f"nats://: cannot use {cert} and its unencrypted key as cert: {error.strerror}") from None
    return context


def _credentials(path: str) -> RawCredentials:
    """The file in its plainest form: nats-py misreads CRLF, and never returns from a file that has no JWT."""
    with needs_extra("nats", "a NATS creds file"):
        import_module("nkeys")

    text = read_text(user_path(path))
    found = re.search(r"BEGIN NATS USER JWT-+\s+([\w.=-]+).*BEGIN USER NKEY SEED-+\s+(SU[A-Z2-7]{56})\s", text, re.S)
    if not found:
        raise InputError(f"nats://: {path} is not a creds file: it must hold a user's JWT and NKey seed")
    return RawCredentials(f"BEGIN NATS USER JWT\n{found[1]}\nBEGIN USER NKEY SEED\n{found[2]}\n")
