"""Asks a health endpoint, and says what is wrong in words that name no host, port or credential."""

import errno
import socket
import ssl
from http.client import HTTPException
from typing import NamedTuple
from urllib.error import HTTPError

from hermes_synapse.cron.urls import checked_url, opener_for

_WSAEACCES = 10013
FORBIDDEN = "the system forbids the connection (on Windows, error 10013): look at a VPN or firewall, not at the service"


class Health(NamedTuple):
    problem: str = ""
    """Empty if all is well."""
    blames_tunnel: bool = False
    """Whether a new tunnel might help."""


class Probe:
    def __init__(self, url: str, timeout: float) -> None:
        self._url = checked_url(url, "the health url")
        self._opener, self._timeout = opener_for(self._url), timeout

    def __call__(self) -> Health:
        try:
            self._opener.open(self._url, timeout=self._timeout).close()
        except HTTPError as answer:
            answer.close()
            return Health(f"the service answers HTTP {answer.code}")
        except (OSError, HTTPException) as error:
            return diagnose(error if isinstance(error, ssl.SSLError) else getattr(error, "reason", error))
        return Health()


def diagnose(error: object) -> Health:
    if isinstance(error, ssl.SSLCertVerificationError):
        return Health("the service's certificate is not trusted")
    if isinstance(error, socket.gaierror):
        return Health("the name in the health url is not known")
    if isinstance(error, TimeoutError):
        return Health("no answer in time", blames_tunnel=True)
    if isinstance(error, ConnectionRefusedError):
        return Health("nothing is listening", blames_tunnel=True)
    if isinstance(error, OSError) and {error.errno, getattr(error, "winerror", None)} & {_WSAEACCES, errno.EACCES}:
        return Health(FORBIDDEN)
    return Health("the connection broke", blames_tunnel=True)
