import os
import plistlib
import re
import subprocess
import sys
from datetime import datetime
from pathlib import Path
from xml.etree import ElementTree
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hermes_synapse.cron.jobs.entries import Launch, entry_for
from hermes_synapse.cron.jobs.schedule import RANGES, Schedule
from hermes_synapse.errors import InputError, LimitError
from tests.support.platforms import MUSL
from tests.support.programs import find_program

AWKWARD = '/a b/it\'s "50%" $HOME `x` ;& <é> 杭州\\%\\\\z.py'
BERLIN = ZoneInfo("Europe/Berlin")


def files(scheduler, schedule="0 8 * * 1-5", command=("/bin/true", AWKWARD), resident=False):
    launch = Launch("synapse-x", command, Schedule.parse(schedule), BERLIN, Path("x.log"), resident)
    return list(entry_for(scheduler, launch).files.values())


def task(*arguments, **options):
    (xml,) = files("windows", *arguments, **options)
    assert xml.isascii()
    return ElementTree.fromstring(re.sub(' xmlns="[^"]*"', "", xml))


@pytest.mark.parametrize(
    ("text", "digits"),
    [("0 8 * * Mon-Fri", "0 8 * * 1-5"), ("@Daily", "0 0 * * *"), (" 0-59/15  9,10,12 * jan 7", "*/15 9-10,12 * 1 0")],
)
def test_a_schedule_is_spelled_in_digits(text, digits):
    assert str(Schedule.parse(text)) == digits


@given(st.tuples(*(st.sets(st.sampled_from(whole), min_size=1) for whole in RANGES)))
def test_the_spelling_means_the_same(sets):
    minutes, hours, _, months, weekdays = (",".join(map(str, values)) for values in sets)
    schedule = Schedule.parse(f"{minutes} {hours} * {months} {weekdays}")
    assert Schedule.parse(str(schedule)) == schedule


@pytest.mark.parametrize("text", ["", "daily", "61 * * * *", "* * * * * *", "0 0 30 2 *", "0 0 L * *", "0 0 1 * 1"])
def test_a_schedule_that_is_wrong_or_ambiguous_is_refused(text):
    with pytest.raises(InputError):
        Schedule.parse(text)


def test_the_next_run_keeps_its_hour_across_daylight_saving():
    friday = datetime(2026, 3, 27, 9, tzinfo=BERLIN).timestamp()
    assert Schedule.parse("0 8 * * 1-5").next_run(friday, BERLIN).isoformat() == "2026-03-30T08:00:00+02:00"


@pytest.mark.skipif(os.name == "nt", reason="needs sh")
@pytest.mark.parametrize("escaped", [r"\\(%)", r"\\([%\\])"], ids=["vixie", "debian"])
def test_a_crontab_line_hands_sh_the_same_words(escaped):
    (line,) = files("crontab", command=(sys.executable, "-c", "import sys; print(ascii(sys.argv[1:]))", AWKWARD))
    assert line.startswith("0 8 * * 1-5 ")
    assert "%" not in re.sub(r"\\.", "", line)
    command = re.sub(escaped, r"\1", line.split(" ", 5)[5])
    assert subprocess.check_output(["sh", "-c", command], text=True).strip() == ascii([AWKWARD])


def test_systemd_units_escape_specifiers_and_variables():
    service, timer = files("systemd", command=("/bin/true", '/a "b"\\ $c %d'))
    assert 'ExecStart="/bin/true" "/a \\"b\\"\\\\ $$c %%d"\n' in service
    assert "OnCalendar=Mon,Tue,Wed,Thu,Fri *-*-* 08:00:00 Europe/Berlin\n" in timer


@pytest.mark.skipif(sys.platform != "linux" or MUSL, reason="needs systemd")
@pytest.mark.parametrize("resident", [False, True])
def test_systemd_itself_accepts_the_units(tmp_path, resident):
    program = tmp_path / "a 50%h $x"
    program.symlink_to(sys.executable)
    paths = [tmp_path / "synapse-x.service", tmp_path / "synapse-x.timer"]
    for path, text in zip(paths, files("systemd", command=(str(program), AWKWARD), resident=resident), strict=True):
        path.write_text(text, encoding="utf-8")
    done = subprocess.run([find_program("systemd-analyze"), "verify", *paths], capture_output=True, text=True)
    assert (done.returncode, "synapse-x" in done.stderr) == (0, False), done.stderr


def test_a_launchd_agent_lists_each_time():
    agent = plistlib.loads(files("launchd", "0,30 8 * * 0")[0].encode())
    assert agent["ProgramArguments"] == ["/bin/true", AWKWARD]
    assert agent["StartCalendarInterval"] == [{"Minute": minute, "Hour": 8, "Weekday": 0} for minute in (0, 30)]


def test_a_windows_task_quotes_its_paths():
    found = task(command=(r"C:\Program Files\pythonw.exe", r"C:\Users\R&D 杭州\100%.py"))
    assert found.findtext(".//Command") == r'"C:\Program Files\pythonw.exe"'
    assert found.findtext(".//Arguments") == r'"C:\Users\R&D 杭州\100%.py"'
    assert [day.tag for day in found.find(".//ScheduleByWeek/DaysOfWeek")][::4] == ["Monday", "Friday"]


@pytest.mark.parametrize("text", ["0 8 * * *", "*/30 * * * *", "*/7 9-17 1 * *", "5,10,40 3,20 * 6 1", "* * * * *"])
def test_a_windows_task_fires_at_the_times_of_the_schedule(text):
    fired = []
    for trigger in task(text, ("a", "b")).iter("CalendarTrigger"):
        start = datetime.fromisoformat(trigger.findtext("StartBoundary"))
        step, length = (
            int(re.match(r"PT(\d+)M", trigger.findtext(f".//{tag}", "PT0M"))[1]) for tag in ("Interval", "Duration")
        )
        fired += [60 * start.hour + start.minute + offset for offset in range(0, length + 1, step or 1)]
    schedule = Schedule.parse(text)
    assert fired == [
        60 * hour + minute for hour in schedule.hours or range(24) for minute in schedule.minutes or range(60)
    ]


def test_a_resident_job_starts_at_logon_and_is_checked_every_minute():
    def resident(scheduler):
        return files(scheduler, "* * * * *", ("a", "b"), resident=True)

    assert resident("crontab") == ["@reboot a b\n* * * * * a b\n"]
    assert "WantedBy=default.target" in resident("systemd")[0]
    assert plistlib.loads(resident("launchd")[0].encode()).items() >= {"RunAtLoad": True, "StartInterval": 60}.items()
    found = task("* * * * *", ("a", "b"), resident=True)
    assert found.findtext(".//LogonTrigger/UserId")
    assert (found.findtext(".//ExecutionTimeLimit"), found.findtext(".//Interval")) == ("PT0S", "PT1M")


@pytest.mark.parametrize(
    ("scheduler", "schedule", "word", "error"),
    [
        ("crontab", "@daily", "a\nb", InputError),
        ("windows", "@daily", "%TEMP%", InputError),
        ("windows", "1,2,9 * * * *", "a", LimitError),
        ("launchd", "1-59 1-23 * * 1-5", "a", LimitError),
    ],
)
def test_what_a_scheduler_cannot_express_is_refused(scheduler, schedule, word, error):
    with pytest.raises(error):
        files(scheduler, schedule, ("a", word))
