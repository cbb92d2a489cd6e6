"""Times as callers give them, and as people read them."""

import math
from datetime import datetime, timedelta, timezone, tzinfo

from hermes_synapse.errors import InputError

Time = datetime | float
"""An aware `datetime`, or Unix seconds."""

# 0001-01-02 to 9999-12-30: a `datetime` can show these in any time zone.
_EARLIEST, _LATEST = -62135510400, 253402128000
_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)


def to_seconds(value: Time, what: str = "time") -> float:
    """Unix seconds for `value`. `what` names the argument in an error."""
    if isinstance(value, datetime):
        if value.utcoffset() is None:
            raise InputError(f"{what} has no time zone: pass an aware datetime or Unix seconds")
        return value.timestamp()
    if isinstance(value, bool) or not hasattr(value, "__float__"):
        raise InputError(f"{what} must be an aware datetime or Unix seconds, not {type(value).__name__}")
    if not _EARLIEST <= value <= _LATEST:
        hint = " (milliseconds, perhaps?)" if _LATEST < value < math.inf else ""
        raise InputError(f"{what} is out of range for Unix seconds{hint}: {value}")
    return float(value)


def utc_time(seconds: float) -> datetime:
    """Unlike `datetime.fromtimestamp`, this also works on Windows before 1970 and after 3000."""
    return _EPOCH + timedelta(seconds=seconds)


def local_time(seconds: float, zone: tzinfo | None = None) -> datetime:
    """The time in `zone`, by default the machine's. Where Windows knows no offset, today's is taken."""
    moment = utc_time(seconds)
    try:
        return moment.astimezone(zone)
    except (OSError, OverflowError):
        return moment.astimezone(datetime.now(timezone.utc).astimezone().tzinfo)
