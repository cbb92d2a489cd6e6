"""Hermes Agent's scheduler. Its list of jobs is only read here; the `hermes` command makes every change."""

import os
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

from hermes_synapse.cron.environment import variable
from hermes_synapse.cron.jobs.job import Job
from hermes_synapse.cron.jobs.program import find_hermes
from hermes_synapse.cron.reports.scope import UNKNOWN_CHAT
from hermes_synapse.dispatch.command import find_program
from hermes_synapse.errors import InputError, SynapseError
from hermes_synapse.transcripts.hermes.jobs import saved_jobs
from hermes_synapse.transcripts.values import as_name, as_object, as_seconds

_TIMEOUT = 180


class HostError(SynapseError):
    """The `hermes` command did not do what it was asked."""


@dataclass(frozen=True)
class HostJob:
    """A job as the host holds it now. The user may have changed it there."""

    id: str
    schedule: str
    prompt: str
    """Empty if the job runs no model."""
    deliver: str
    enabled: bool
    succeeded_at: float
    """When its last run ended, if that was answered and delivered. Otherwise 0."""

    def readers(self, home: Path) -> list[str]:
        """The chats that get the model's answer."""
        places = (place.strip() for place in self.deliver.split(","))
        return [_chat(place, home) for place in places if place.lower() not in ("", "local")]


def _chat(place: str, home: Path) -> str:
    platform, _, chat = place.partition(":")
    chat = chat or variable(f"{platform.upper()}_HOME_CHANNEL", home)
    return f"{platform.lower()}:{re.sub(r':[0-9]+$', '', chat)}" if chat else UNKNOWN_CHAT


def host_jobs(home: Path, job: Job) -> list[HostJob]:
    """The host's jobs that run the script of `job`."""
    return jobs_by_script(home).get(job.script(home).name, [])


def jobs_by_script(home: Path) -> dict[str, list[HostJob]]:
    """All of the host's jobs, under the file names of their scripts."""
    found: dict[str, list[HostJob]] = {}
    for id, entry in saved_jobs(home).items():
        found.setdefault(PureWindowsPath(as_name(entry.get("script"))).name, []).append(_read(id, entry))
    return found


def _read(id: str, entry: dict[str, Any]) -> HostJob:
    succeeded = entry.get("last_status") == "ok" and not entry.get("last_delivery_error")
    deliver, schedule = entry.get("deliver") or "local", as_object(entry.get("schedule"))
    return HostJob(
        id=id,
        schedule=as_name(schedule.get("expr") or schedule.get("display") or entry.get("schedule")),
        prompt="" if entry.get("no_agent") else as_name(entry.get("prompt")),
        deliver=",".join(map(str, deliver)) if isinstance(deliver, list) else str(deliver),
        enabled=bool(entry.get("enabled", True)),
        succeeded_at=as_seconds(entry.get("last_run_at")) if succeeded else 0.0,
    )


class Hermes:
    """The `hermes` command, aimed at one home."""

    def __init__(self, home: Path, program: str | None = None) -> None:
        found = find_program(program) if program else find_hermes()
        if found is None:
            raise InputError(f"cannot find {program or 'the hermes command'}: give its path with --hermes")
        # Without the option, the host would turn to the profile that the user last switched to.
        self._command = [os.fspath(found), *(["-p", "default"] if (home / "active_profile").exists() else []), "cron"]
        self._home = home

    def install(self, job: Job, prompt: str, deliver: str) -> None:
        """Create the job, and only then remove what it replaces. With no `prompt` it runs no model."""
        old = host_jobs(self._home, job)
        if [(j.schedule, j.prompt, j.deliver, j.enabled) for j in old] == [(job.schedule, prompt, deliver, True)]:
            return
        options = [f"--name={job.label}", f"--script={job.script(self._home).name}", f"--deliver={deliver}"]
        said = self._run(
            "create", *options, *(("--", job.schedule, prompt) if prompt else ("--no-agent", job.schedule))
        )
        if len(host_jobs(self._home, job)) <= len(old):
            raise HostError(f"Hermes did not create the job: {said}")
        self.remove(job, old)

    def remove(self, job: Job, entries: list[HostJob]) -> None:
        for entry in entries:
            said = self._run("remove", entry.id)
            if entry.id in (each.id for each in host_jobs(self._home, job)):
                raise HostError(f"Hermes did not remove its job {entry.id}: {said}")

    def _run(self, *arguments: str) -> str:
        """The end of what it printed. Its exit status does not tell whether it did the work."""
        try:
            done = subprocess.run(
                [*self._command, *arguments],
                env={**os.environ, "HERMES_HOME": str(self._home)},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_TIMEOUT,
            )
        except subprocess.TimeoutExpired:
            return f"it did not finish within {_TIMEOUT} s"
        except OSError as error:
            return f"it cannot be started ({error.strerror})"
        return "\n".join((done.stdout + done.stderr).decode(errors="replace").strip().splitlines()[-5:])
