"""Checks of callers' arguments."""

import re
import sys

from hermes_synapse.errors import InputError, LimitError

MAX_NAME_BYTES = 1024
MAX_COUNT = 1_000_000_000

_UNFIT = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")


def check_name(value: object, what: str) -> str:
    """An id, a type or the like: it has to fit a database column, a log line and an environment variable."""
    if not isinstance(value, str) or not value.strip():
        raise InputError(f"{what} must be a string that is not blank")
    if _UNFIT.search(value):
        raise InputError(f"{what} must not hold control characters or lone surrogates")
    if len(value.encode()) > MAX_NAME_BYTES:
        raise LimitError(f"{what} is longer than the limit of {MAX_NAME_BYTES:,} bytes")
    return str.__str__(value)


def check_text(value: object, what: str, limit: int) -> str:
    if not isinstance(value, str):
        raise InputError(f"{what} must be a string, not {type(value).__name__}")
    if len(value) > limit or (len(value) * 4 > limit and len(value.encode(errors="surrogatepass")) > limit):
        raise LimitError(f"{what} is larger than the limit of {limit:,} bytes")
    return str.__str__(value)


def check_count(value: object, what: str, least: int = 1) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or not least <= value <= MAX_COUNT:
        raise InputError(f"{what} must be a whole number from {least} to {MAX_COUNT:,}, not {value!r}")
    return value


def check_amount(value: object, what: str, *, zero: bool = False) -> float:
    """A duration or a rate."""
    if (
        isinstance(value, bool)
        or not isinstance(value, int | float)
        or not 0 <= value <= sys.float_info.max
        or not (value or zero)
    ):
        raise InputError(f"{what} must be a finite number {'of at least' if zero else 'above'} 0, not {value!r}")
    return float(value)
