"""A task for Windows' Task Scheduler, as XML."""

import getpass
import re
import subprocess
from collections.abc import Iterable, Sequence
from itertools import pairwise
from xml.etree import ElementTree
from xml.sax.saxutils import escape

from hermes_synapse.cron.jobs.schedule import DAYS, HOURS, MINUTES, MONTHS, Schedule
from hermes_synapse.errors import InputError, LimitError

MAX_TRIGGERS = 48
_NAMESPACE = "http://schemas.microsoft.com/windows/2004/02/mit/task"
_WEEKDAYS = ("Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday")
_MONTHS = "January February March April May June July August September October November December"


def task_xml(command: Sequence[str], schedule: Schedule, *, resident: bool) -> str:
    """Pure ASCII with no declared encoding, so it survives however a shell saves it."""
    if any(re.search("%.+%", word) for word in command):
        raise InputError("Task Scheduler takes %...% in a path for a variable, and has no way to escape it")
    triggers = [_tag("CalendarTrigger", when, _days(schedule)) for when in _times(schedule)]
    if resident:
        # Without a user, it would be everyone's logon, and need an administrator.
        triggers.append(_tag("LogonTrigger", _tag("UserId", escape(getpass.getuser()))))
    if len(triggers) > MAX_TRIGGERS:
        raise LimitError(
            f"Task Scheduler needs {len(triggers)} triggers for this schedule; its limit is {MAX_TRIGGERS}"
        )
    settings = _tag(
        "Settings",
        _tag("MultipleInstancesPolicy", "IgnoreNew"),
        _tag("DisallowStartIfOnBatteries", "false"),
        _tag("StopIfGoingOnBatteries", "false"),
        _tag("StartWhenAvailable", "true"),
        _tag("ExecutionTimeLimit", "PT0S" if resident else "PT72H"),
    )
    arguments = escape(subprocess.list2cmdline(command[1:]))
    action = _tag("Exec", _tag("Command", escape(f'"{command[0]}"')), _tag("Arguments", arguments))
    task = ElementTree.fromstring(_tag("Task", _tag("Triggers", *triggers), settings, _tag("Actions", action)))
    task.attrib.update(version="1.2", xmlns=_NAMESPACE)
    ElementTree.indent(task)
    return ElementTree.tostring(task, encoding="unicode").encode("ascii", "xmlcharrefreplace").decode() + "\n"


def _tag(name: str, *content: str) -> str:
    return f"<{name}>{''.join(content)}</{name}>"


def _times(schedule: Schedule) -> list[str]:
    """Evenly spaced times of day share a trigger: all of them, or else those of each hour."""
    hours = [[60 * hour + minute for minute in schedule.minutes or MINUTES] for hour in schedule.hours or HOURS]
    day = [time for hour in hours for time in hour]
    runs = [day] if _is_even(day) else hours if _is_even(hours[0]) else [[time] for time in day]
    return list(map(_run, runs))


def _is_even(times: Sequence[int]) -> bool:
    return len({later - earlier for earlier, later in pairwise(times)}) <= 1


def _run(times: Sequence[int]) -> str:
    # With no offset, the time is the machine's, summer and winter.
    start = _tag("StartBoundary", f"2024-01-01T{times[0] // 60:02}:{times[0] % 60:02}:00")
    if len(times) == 1:
        return start
    interval, duration = f"PT{times[1] - times[0]}M", f"PT{times[-1] - times[0]}M30S"
    return start + _tag("Repetition", _tag("Interval", interval), _tag("Duration", duration))


def _days(schedule: Schedule) -> str:
    def named(parent: str, names: Iterable[str]) -> str:
        return _tag(parent, *map(_tag, names))

    weekdays = named("DaysOfWeek", (_WEEKDAYS[day] for day in schedule.weekdays))
    months = named("Months", (_MONTHS.split()[month - 1] for month in schedule.months or MONTHS))
    if schedule.weekdays and schedule.months:
        weeks = _tag("Weeks", *(_tag("Week", week) for week in ("1", "2", "3", "4", "Last")))
        return _tag("ScheduleByMonthDayOfWeek", weeks, weekdays, months)
    if schedule.weekdays:
        return _tag("ScheduleByWeek", _tag("WeeksInterval", "1"), weekdays)
    if schedule.days or schedule.months:
        days = _tag("DaysOfMonth", *(_tag("Day", str(day)) for day in schedule.days or DAYS))
        return _tag("ScheduleByMonth", days, months)
    return _tag("ScheduleByDay", _tag("DaysInterval", "1"))
