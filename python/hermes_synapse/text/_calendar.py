"""Calendar arithmetic on wall-clock times, for the kinds of phrase that name a period."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime, timedelta

Span = tuple[datetime, datetime]

SECONDS = {"minute": 60, "hour": 3600, "day": 86400, "week": 7 * 86400, "month": 30 * 86400, "year": 365 * 86400}

_DAY = timedelta(days=1)
_YEARS_BACK = 10


def _months(now: datetime, year: int, first: int, count: int) -> Span:
    """`count` months from month `first`, which may lie outside 1 to 12."""
    start, end = (divmod(year * 12 + month - 1, 12) for month in (first, first + count))
    return datetime(start[0], start[1] + 1, 1, tzinfo=now.tzinfo), datetime(end[0], end[1] + 1, 1, tzinfo=now.tzinfo)


def _days(now: datetime, back: int, count: int = 1) -> Span:
    start = now.replace(hour=0, minute=0, second=0, microsecond=0) - back * _DAY
    return start, start + count * _DAY


def _in_year(now: datetime, year: int, parts: Mapping[str, int]) -> Span:
    if "season" in parts:
        return _months(now, year, parts["season"], 3)
    if "month" not in parts:
        return _months(now, year, 1, 12)
    if "day" not in parts:
        return _months(now, year, parts["month"], 1)
    return _days(datetime(year, parts["month"], parts["day"], tzinfo=now.tzinfo), 0)


def date(now: datetime, parts: Mapping[str, int], unit: str) -> list[Span]:
    """A day, month, season or year. Without a year, it is that of each recent year, the latest first."""
    if "year" in parts or "years_back" in parts:
        return [_in_year(now, parts.get("year") or now.year - parts["years_back"], parts)]
    spans = []
    for year in range(now.year, now.year - _YEARS_BACK, -1):
        with suppress(ValueError):  # 29 February
            spans.append(_in_year(now, year, parts))
    return [span for span in spans if span[0] <= now]


def calendar(now: datetime, parts: Mapping[str, int], unit: str) -> list[Span]:
    """Today, last month, last Friday: so many steps back on the calendar."""
    steps = parts.get("step", parts.get("back", 0))
    if "weekday" in parts:
        in_its_week = now.weekday() - parts["weekday"] + 7 * steps
        latest = (now.weekday() - parts["weekday"]) % 7 or (7 if steps else 0)
        # "Last Monday" may be the latest one or that of last week.
        return [_days(now, back) for back in sorted({latest, in_its_week}) if back >= 7 * (steps - 1) and back >= 0]
    if unit == "weekend":
        return [_days(now, now.weekday() - 5 + 7 * steps, 2)]
    if unit == "week":
        return [_days(now, now.weekday() + 7 * steps, 7)]
    if unit == "month":
        return [_months(now, now.year, now.month - steps, 1)]
    if unit == "year":
        return [_months(now, now.year - steps, 1, 12)]
    if unit == "minute":  # "last minute" is an idiom
        return []
    return span(now, {}, unit) if unit == "hour" else [_days(now, steps)]


def ago(now: datetime, parts: Mapping[str, int], unit: str) -> list[Span]:
    """Three days ago; two weeks ago, give or take half a week."""
    if unit in ("day", "weekend"):
        return calendar(now, {"step": parts["count"]}, unit)
    length = timedelta(seconds=SECONDS[unit])
    middle = now - parts["count"] * length
    slack = max(length / 2, timedelta(minutes=10))
    return [(middle - slack, middle + slack)]


def span(now: datetime, parts: Mapping[str, int], unit: str) -> list[Span]:
    """The past three days, up to the end of today."""
    length = timedelta(seconds=SECONDS["week" if unit == "weekend" else unit])
    return [(now - parts.get("count", 1) * length, _days(now, 0)[1])]
