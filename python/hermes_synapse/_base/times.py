"""Times as callers give them, and as people read them."""

import math
import re
from datetime import datetime, timedelta, timezone, tzinfo

from hermes_synapse.errors import InputError

Time = datetime | float
"""An aware `datetime`, or Unix seconds."""

# 0001-01-02 to 9999-12-30: a `datetime` can show these in any time zone.
EARLIEST, _LATEST = -62135510400, 253402128000
_EPOCH = datetime(1970, 1, 1, tzinfo=timezone.utc)
_ISO = (
    r"(?a)(\d{4})-?(\d\d)-?(\d\d)"
    r"(?:[T ](\d\d)(?::?(\d\d)(?::?(\d\d)(?:[.,](\d+))?)?)? ?(?:(Z)|([+-]\d\d)(?::?(\d\d))?)?)?"
)


def to_seconds(value: Time, what: str = "time") -> float:
    """Unix seconds for `value`. `what` names the argument in an error."""
    if isinstance(value, datetime):
        if value.utcoffset() is None:
            raise InputError(f"{what} has no time zone: pass an aware datetime or Unix seconds")
        return value.timestamp()
    if isinstance(value, bool) or not hasattr(value, "__float__"):
        raise InputError(f"{what} must be an aware datetime or Unix seconds, not {type(value).__name__}")
    if not EARLIEST <= value <= _LATEST:
        hint = " (milliseconds, perhaps?)" if _LATEST < value < math.inf else ""
        raise InputError(f"{what} is out of range for Unix seconds{hint}: {value}")
    return float(value)


def from_iso(text: str) -> datetime:
    """`datetime.fromisoformat`, with the spellings that it takes only from Python 3.11. Raises ValueError."""
    text = text.strip().upper()
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        if not (found := re.fullmatch(_ISO, text)):
            raise
    year, month, day, hour, minute, second, fraction, utc, hours, minutes = found.groups("")
    zone = "+00:00" if utc else hours and f"{hours}:{minutes:0>2}"
    return datetime.fromisoformat(f"{year}-{month}-{day}T{hour:0>2}:{minute:0>2}:{second:0>2}.{fraction[:6]:0<6}{zone}")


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
