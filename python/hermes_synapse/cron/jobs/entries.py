"""What to give crontab, systemd, launchd or Task Scheduler so that it runs a command. Nothing is installed here."""

import plistlib
import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from zoneinfo import ZoneInfo

from hermes_synapse.cron.jobs.schedule import Schedule
from hermes_synapse.cron.jobs.task_scheduler import task_xml
from hermes_synapse.errors import InputError, LimitError

MAX_LAUNCHD_TIMES = 2000
_WEEKDAYS = ("Sun", "Mon", "Tue", "Wed", "Thu", "Fri", "Sat")


@dataclass(frozen=True)
class Launch:
    """What to run, and when."""

    name: str
    command: Sequence[str]
    schedule: Schedule
    zone: ZoneInfo | None
    log: Path
    """Where launchd is to put the output, which it would otherwise drop."""
    resident: bool = False
    """It also starts at logon and runs without end. The schedule then only starts it again if it has died."""


@dataclass(frozen=True)
class Entry:
    files: dict[str, str]
    """The content for each file's name."""
    install: str
    remove: str


def entry_for(scheduler: str, launch: Launch) -> Entry:
    if any(re.search("[\0-\x1f\ud800-\udfff]", word) for word in launch.command):
        raise InputError("no scheduler takes a path that holds a line break or a control character, or is not UTF-8")
    return _WRITERS[scheduler](launch)


def _crontab(launch: Launch) -> Entry:
    # cron reads % as a line break. Some crons also halve a double backslash, so none may touch another.
    command = shlex.join(launch.command).replace("\\", "\\''").replace("%", "\\%")
    times = ["@reboot"] * launch.resident + [str(launch.schedule)]
    return Entry(
        {"crontab": "".join(f"{time} {command}\n" for time in times)},
        install="add this to your crontab, with `crontab -e`",
        remove=f"take the lines that name {launch.name}.py out of your crontab, with `crontab -e`",
    )


def _systemd(launch: Launch) -> Entry:
    name, schedule = launch.name, launch.schedule

    def listed(values: Sequence[int]) -> str:
        return ",".join(f"{value:02}" for value in values) or "*"

    program, *arguments = (re.sub(r'[\\"]', r"\\\g<0>", word).replace("%", "%%") for word in launch.command)
    # Variables are expanded in the arguments only.
    command = " ".join(f'"{word}"' for word in (program, *(word.replace("$", "$$") for word in arguments)))
    calendar = (
        ",".join(_WEEKDAYS[day] for day in schedule.weekdays),
        f"*-{listed(schedule.months)}-{listed(schedule.days)}",
        f"{listed(schedule.hours)}:{listed(schedule.minutes)}:00",
        launch.zone.key if launch.zone else "",
    )
    head = f"[Unit]\nDescription={name}\n\n"
    service = f"{head}[Service]\nType={'simple' if launch.resident else 'oneshot'}\nExecStart={command}\n"
    timer = f"{head}[Timer]\nOnCalendar={' '.join(filter(None, calendar))}\nPersistent=true\n"
    units = f"{name}.timer"
    if launch.resident:
        service += "Restart=on-failure\nRestartSec=2\n\n[Install]\nWantedBy=default.target\n"
        units += f" {name}.service"
    return Entry(
        {f"{name}.service": service, f"{name}.timer": f"{timer}\n[Install]\nWantedBy=timers.target\n"},
        install=f"save these two files in ~/.config/systemd/user, and run `systemctl --user enable --now {units}`",
        remove=f"run `systemctl --user disable --now {units}`, and delete its two files in ~/.config/systemd/user",
    )


def _launchd(launch: Launch) -> Entry:
    schedule = launch.schedule
    fields = {"Minute": schedule.minutes, "Hour": schedule.hours, "Day": schedule.days}
    fields |= {"Month": schedule.months, "Weekday": schedule.weekdays}
    given = {key: values for key, values in fields.items() if values}
    times = [dict(zip(given, values, strict=True)) for values in product(*given.values())]
    if len(times) > MAX_LAUNCHD_TIMES:
        raise LimitError(f"launchd needs {len(times):,} entries for this schedule; the limit is {MAX_LAUNCHD_TIMES:,}")
    agent = {
        "Label": launch.name,
        "ProgramArguments": list(launch.command),
        "RunAtLoad": launch.resident,
        "StandardOutPath": str(launch.log),
        "StandardErrorPath": str(launch.log),
        **({"StartCalendarInterval": times} if given else {"StartInterval": 60}),
    }
    file = f"~/Library/LaunchAgents/{launch.name}.plist"
    return Entry(
        {f"{launch.name}.plist": plistlib.dumps(agent).decode()},
        install=f"save this as {file}, and run `launchctl bootstrap gui/$UID {file}`",
        remove=f"run `launchctl bootout gui/$UID/{launch.name}`, and delete {file}",
    )


def _windows(launch: Launch) -> Entry:
    name = launch.name
    return Entry(
        {f"{name}.xml": task_xml(launch.command, launch.schedule, resident=launch.resident)},
        install=f"save this as {name}.xml, and run `schtasks /Create /TN {name} /XML {name}.xml`",
        remove=f"run `schtasks /Delete /TN {name}`",
    )


_WRITERS: dict[str, Callable[[Launch], Entry]] = {
    "crontab": _crontab,
    "systemd": _systemd,
    "launchd": _launchd,
    "windows": _windows,
}
