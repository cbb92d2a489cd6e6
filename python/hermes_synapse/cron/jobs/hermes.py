"""Hermes Agent's scheduler. Its list of jobs is only read here; the `hermes` command makes every change."""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from hermes_synapse._base.files import parse_json, read_text
from hermes_synapse.cron.environment import variable
from hermes_synapse.cron.jobs.job import Job
from hermes_synapse.cron.reports.scope import UNKNOWN_CHAT
from hermes_synapse.errors import InputError, StorageError, SynapseError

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
        return [_chat(place, home) for place in places if place.lower() != "local"]


def _chat(place: str, home: Path) -> str:
    platform, _, chat = place.partition(":")
    chat = chat or variable(f"{platform.upper()}_HOME_CHANNEL", home)
    return f"{platform.lower()}:{re.sub(r':[0-9]+$', '', chat)}" if chat else UNKNOWN_CHAT


def host_jobs(home: Path, job: Job) -> list[HostJob]:
    """The host's jobs that run the script of `job`."""
    file = home / "cron" / "jobs.json"
    try:
        saved = parse_json(read_text(file), file) if file.exists() else []
        entries = saved["jobs"] if isinstance(saved, dict) else saved
        return [_read(entry) for entry in entries if Path(entry.get("script") or "").name == job.script(home).name]
    except (ValueError, LookupError, TypeError, AttributeError):
        raise StorageError(f"{file} is damaged, or has a layout that this version cannot read") from None


def _read(entry: dict[str, Any]) -> HostJob:
    succeeded = entry.get("last_status") == "ok" and not entry.get("last_delivery_error")
    deliver = entry.get("deliver") or "local"
    return HostJob(
        id=entry["id"],
        schedule=entry["schedule"].get("expr") or entry["schedule"].get("display", ""),
        prompt="" if entry.get("no_agent") else entry.get("prompt") or "",
        deliver=deliver if isinstance(deliver, str) else ",".join(deliver),
        enabled=entry.get("enabled", True),
        succeeded_at=datetime.fromisoformat(entry["last_run_at"]).timestamp() if succeeded else 0.0,
    )


class Hermes:
    """The `hermes` command, aimed at one home."""

    def __init__(self, home: Path, program: str | None = None) -> None:
        found = shutil.which(program or "hermes")
        if found is None:
            raise InputError(f"cannot find {program or 'the hermes command'}: give its path with --hermes")
        # Without the option, the host would turn to the profile that the user last switched to.
        self._command = [found, *(["-p", "default"] if (home / "active_profile").exists() else []), "cron"]
        self._home = home

    def install(self, job: Job, prompt: str, deliver: str) -> None:
        """Create the job, and only then remove what it replaces. With no `prompt` it runs no model."""
        old = host_jobs(self._home, job)
        if [(each.schedule, each.prompt, each.deliver) for each in old] == [(job.schedule, prompt, deliver)]:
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
