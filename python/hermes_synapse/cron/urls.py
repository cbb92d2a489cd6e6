"""Addresses from the settings. One may hold a secret, so no message names it."""

import urllib.request
from urllib.parse import quote, urlsplit, urlunsplit

from hermes_synapse.errors import InputError

_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    # A redirect would turn the POST into a GET that loses the message, and hand the token to another host.
    def redirect_request(self, *_: object, **__: object) -> None:
        return None


def opener_for(url: str) -> urllib.request.OpenerDirector:
    """An opener that follows no redirect, and takes no proxy to reach this machine."""
    direct = urlsplit(url).hostname in _LOOPBACK
    return urllib.request.build_opener(_NoRedirects, urllib.request.ProxyHandler({} if direct else None))


def checked_url(url: str, what: str) -> str:
    """`url` as a request can carry it. `what` names it in an error."""
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and parts.username is None
        host = parts.netloc.encode("idna").decode()
    except ValueError:
        usable = False
    if not usable:
        raise InputError(f"{what} must be an http:// or https:// address with a host, and with no user or password")
    path, query = (quote(part, safe="%/:=&?~+!$,;'@()*[]") for part in (parts.path, parts.query))
    return urlunsplit((parts.scheme, host, path, query, ""))
