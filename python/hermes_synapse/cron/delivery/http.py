"""Posting JSON with retries. An address may hold a secret, so no message here names one."""

import json
import time
import urllib.request
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from email.utils import parsedate_to_datetime
from http.client import HTTPException
from urllib.error import HTTPError

from hermes_synapse.cron.urls import opener_for
from hermes_synapse.errors import SynapseError

_PASSING_STATUSES = frozenset({408, 425, 429, 500, 502, 503, 504})
_MAX_ANSWER_BYTES = 1 << 16


class DeliveryError(SynapseError):
    """A message did not reach its target."""


@dataclass(frozen=True)
class Patience:
    """How long to keep trying: `pause` doubles after each failure, and a server may ask for up to `longest_wait`."""

    retries: int
    timeout: float
    pause: float
    longest_wait: float


@dataclass(frozen=True)
class Answer:
    """What came back. `status` is 0 if nothing did, and `body` is empty unless it was a JSON object."""

    status: int
    problem: str = ""
    body: Mapping[str, object] = field(default_factory=dict)
    wait: float | None = None


def post(url: str, value: object, headers: Mapping[str, str], patience: Patience) -> Answer:
    """The first answer that is final, or the last one when patience runs out."""
    request = urllib.request.Request(
        url,
        json.dumps(value, ensure_ascii=False).encode(errors="replace"),
        {"Content-Type": "application/json", "User-Agent": "hermes-synapse", **headers},
    )
    answer = _attempt(request, patience.timeout)
    for failures in range(patience.retries):
        if answer.status and answer.status not in _PASSING_STATUSES:
            break
        if answer.wait is not None and answer.wait > patience.longest_wait:
            return Answer(answer.status, f"{answer.problem}, asking for a wait of {answer.wait:.0f} s", answer.body)
        time.sleep(min(patience.pause * 2**failures, patience.longest_wait) if answer.wait is None else answer.wait)
        answer = _attempt(request, patience.timeout)
    return answer


def _attempt(request: urllib.request.Request, timeout: float) -> Answer:
    try:
        try:
            response = opener_for(request.full_url).open(request, timeout=timeout)
        except HTTPError as refusal:
            response = refusal
        with response:
            status, asked, body = response.status, response.headers.get("Retry-After"), _object_in(response.read)
    except (OSError, HTTPException) as error:
        cause = getattr(error, "reason", error)
        return Answer(0, f"no answer ({getattr(cause, 'strerror', None) or type(cause).__name__})")
    if 200 <= status < 300:
        return Answer(status, body=body)
    hints = body.get("parameters")  # where Telegram says how long to wait
    return Answer(
        status, f"HTTP {status}", body, _seconds(hints.get("retry_after") if isinstance(hints, dict) else asked)
    )


def _object_in(read: Callable[[int], bytes]) -> Mapping[str, object]:
    try:
        value = json.loads(read(_MAX_ANSWER_BYTES))
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def _seconds(asked: object) -> float | None:
    """A wait given as a number of seconds or as a date."""
    try:
        return max(0.0, float(str(asked)))
    except ValueError:
        with suppress(ValueError):
            return max(0.0, parsedate_to_datetime(str(asked)).timestamp() - time.time())
    return None
