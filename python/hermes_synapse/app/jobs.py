"""Adding, listing and removing scheduled jobs."""

import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path
from zoneinfo import ZoneInfo

from hermes_synapse._base.times import local_time
from hermes_synapse.config import Config
from hermes_synapse.cron.delivery import open_target
from hermes_synapse.cron.delivery.settings import DeliverySettings
from hermes_synapse.cron.delivery.targets import File, Telegram
from hermes_synapse.cron.jobs.entries import Entry, Launch, entry_for
from hermes_synapse.cron.jobs.hermes import Hermes, HostJob, host_jobs, jobs_by_script
from hermes_synapse.cron.jobs.job import Job, delete_job, existing_job, find_job
from hermes_synapse.cron.jobs.schedule import Schedule
from hermes_synapse.cron.reports.settings import ReportSettings
from hermes_synapse.cron.zones import host_zone
from hermes_synapse.errors import InputError

PROMPTS = {
    "morning": "Write the user's morning report from the data above, briefly and in the language that the user writes: "
    "anything urgent, what happened, and the open tasks. Use the memory and the notes only where they help with those.",
    "check": "The data above is new since the last check. If any of it needs the user's attention now, say what "
    "and why, briefly and in the language that the user writes. If it is all routine or settled, answer [SILENT].",
}


def native_scheduler() -> str:
    return {"win32": "windows", "darwin": "launchd"}.get(sys.platform, "crontab")


def host_delivery(to: str | None, config: Config) -> str:
    """`to` as the host spells a place for the model's answer."""
    if to is None:
        return "local"
    head = to.partition(":")[0].strip().lower()
    if head not in ("stdout", "file", *map(str.lower, config.section("delivery", DeliverySettings).targets)):
        return to
    target = open_target(to, config)
    if not isinstance(target, Telegram):
        raise InputError(
            f"Hermes cannot deliver its model's answer to {head}; --no-model sends the report itself there"
        )
    return target.chat if target.thread_id is None else f"{target.chat}:{target.thread_id}"


def scheduled_target(to: str, config: Config, note: Callable[[str], None]) -> str:
    """`to` as a job names it, which runs without the folder and the variables of this shell."""
    target, (head, _, path) = open_target(to, config), to.strip().partition(":")
    try:
        open_target(to, config, environment={})
    except InputError as error:
        note(f"a scheduler lacks the variables of this shell, and without them {error}")
    return f"{head}:{target.path}" if path and isinstance(target, File) else to


def add_to_hermes(job: Job, config: Config, *, prompt: str, deliver: str, program: str | None) -> None:
    """If the host refuses the job, what was there before stays."""
    hermes, old = Hermes(config.home, program), _replaced(job, config)
    job.save(config.home)
    try:
        hermes.install(job, prompt, deliver)
    except BaseException:
        if old:
            old.save(config.home)
        else:
            delete_job(config.home, job)
        raise


def add_for_system(job: Job, config: Config) -> Entry:
    """Write the job's script, and return the entry that the user is to install."""
    _replaced(job, config)
    entry = _entry(job, config)
    job.save(config.home)
    return entry


def remove_job(name: str, config: Config, *, program: str | None = None) -> str | None:
    """Returns what is left for the user to do."""
    job = existing_job(config.home, name)
    if hosted := host_jobs(config.home, job):
        Hermes(config.home, program).remove(job, hosted)
    rest = None if job.scheduler == "hermes" else _entry(job, config).remove
    delete_job(config.home, job)
    return rest


def describe(jobs: Sequence[Job], config: Config) -> list[dict[str, object]]:
    """The jobs as `cron list --json` prints them."""
    schedulers = {job.scheduler for job in jobs}
    clocks = {scheduler: _clock(scheduler, config) for scheduler in schedulers}
    hosted = jobs_by_script(config.home) if "hermes" in schedulers else {}
    return [_describe(job, config, hosted.get(job.script(config.home).name, []), clocks[job.scheduler]) for job in jobs]


def _describe(job: Job, config: Config, entries: list[HostJob], clock: ZoneInfo | None) -> dict[str, object]:
    schedule, problem, hosted = job.schedule, None, None
    if job.scheduler == "hermes":
        hosted = next(iter(entries), None)
        schedule = hosted.schedule if hosted else schedule
        problem = "Hermes no longer has it" if hosted is None else None if hosted.enabled else "paused in Hermes"
    if not job.script(config.home).is_file():
        problem = "its script is gone"
    upcoming = None
    if not problem and schedule == job.schedule:  # The host takes schedules that are not cron expressions, too.
        upcoming = Schedule.parse(schedule).next_run(time.time(), clock).isoformat(timespec="seconds")
    more = {"hermes_id": hosted and hosted.id, "next_run": upcoming, "problem": problem}
    return {**asdict(job), "schedule": schedule, **more}


def clock_differs(job: Job, config: Config) -> bool:
    """Whether the job's scheduler reads its times in a zone other than the user's, now or in half a year."""
    zones, now = (_clock(job.scheduler, config), _user_zone(config)), time.time()
    return any(len({local_time(at, zone).utcoffset() for zone in zones}) > 1 for at in (now, now + 182 * 86400))


def _user_zone(config: Config) -> ZoneInfo | None:
    return config.section("report", ReportSettings).zone(config)


def _clock(scheduler: str, config: Config) -> ZoneInfo | None:
    if scheduler == "hermes":
        return host_zone(config)
    return _user_zone(config) if scheduler == "systemd" else None


def _replaced(job: Job, config: Config) -> Job | None:
    old = find_job(config.home, job.name)
    if old and (old.kind, old.scheduler) != (job.kind, job.scheduler):
        raise InputError(f"{job.name} is a {old.kind} job of {old.scheduler}: remove it first, or give another --name")
    if old is None and job.name_is_taken(config.home):
        raise InputError(f"{job.script(config.home)} is not ours: move it away, or give another --name")
    return old


def _entry(job: Job, config: Config) -> Entry:
    python, script = Path(sys.executable), job.script(config.home)
    if job.scheduler == "windows" and (windowless := python.with_name("pythonw.exe")).exists():
        python = windowless
    command, schedule = [str(python), str(script)], Schedule.parse(job.schedule)
    clock = _clock(job.scheduler, config)
    launch = Launch(job.label, command, schedule, clock, script.with_suffix(".log"), job.kind == "watchdog")
    return entry_for(job.scheduler, launch)
