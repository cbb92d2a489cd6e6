"""A cron expression, held to what every scheduler reads alike."""

from collections.abc import Collection
from dataclasses import astuple, dataclass
from datetime import datetime
from itertools import groupby
from typing import cast
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

from hermes_synapse._base.times import local_time
from hermes_synapse.errors import InputError

MINUTES, HOURS, DAYS, MONTHS = range(60), range(24), range(1, 32), range(1, 13)
RANGES = MINUTES, HOURS, DAYS, MONTHS, range(7)
_ALIASES = {"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@weekly": "0 0 * * 0", "@monthly": "0 0 1 * *"}


@dataclass(frozen=True)
class Schedule:
    """Each field lists its values in order, and is empty if it allows all. Sunday is 0."""

    minutes: tuple[int, ...]
    hours: tuple[int, ...]
    days: tuple[int, ...]
    months: tuple[int, ...]
    weekdays: tuple[int, ...]

    @classmethod
    def parse(cls, text: str) -> "Schedule":
        fields = _ALIASES.get(text.strip().lower(), text).split()
        try:
            if len(fields) != len(RANGES):
                raise CronSimError("it needs five fields")
            found = CronSim(" ".join(fields), local_time(0, ZoneInfo("UTC")))
        except CronSimError as error:
            raise InputError(f"{text!r} is not a schedule such as '0 8 * * 1-5': {str(error).lower()}") from None
        if min(found.days) < 0 or not all(isinstance(day, int) for day in found.weekdays):
            raise InputError(f"{text!r} uses L or #, which most schedulers do not know")
        if "*" not in (fields[2], fields[4]):
            raise InputError(f"{text!r} names both days and weekdays, which schedulers read differently: add two jobs")
        sets = found.minutes, found.hours, found.days, found.months, {cast(int, day) % 7 for day in found.weekdays}
        return cls(*(_listed(values, whole) for values, whole in zip(sets, RANGES, strict=True)))

    def __str__(self) -> str:
        """In digits, the only spelling that Hermes Agent takes."""
        return " ".join(_field(values, whole) for values, whole in zip(astuple(self), RANGES, strict=True))

    def next_run(self, after: float, zone: ZoneInfo | None) -> datetime:
        start = local_time(after, zone)
        # A wall-clock time without a zone gets the machine's offset of its own day.
        return next(CronSim(str(self), start if zone else start.replace(tzinfo=None))).astimezone(zone)


def _listed(values: Collection[int], whole: range) -> tuple[int, ...]:
    return () if len(values) == len(whole) else tuple(sorted(values))


def _field(values: tuple[int, ...], whole: range) -> str:
    if not values:
        return "*"
    if whole in (MINUTES, HOURS) and len(values) > 1 and values == tuple(whole[:: values[1] - values[0]]):
        return f"*/{values[1]}"
    runs = ([value for _, value in run] for _, run in groupby(enumerate(values), lambda pair: pair[1] - pair[0]))
    return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
