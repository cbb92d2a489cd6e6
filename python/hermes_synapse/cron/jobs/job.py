"""The record of a job, and the script that a scheduler starts for it."""

import json
import os
import re
import sys
from dataclasses import asdict, dataclass
from pathlib import Path
from string import Template

from hermes_synapse._base.files import parse_json, read_text, write_private
from hermes_synapse.cron.folders import FOLDER, own_file
from hermes_synapse.errors import InputError, StorageError

SYSTEM_SCHEDULERS = ("crontab", "systemd", "launchd", "windows")
_FORMAT = 1
_SIGNATURE = "`hermes-synapse cron add` wrote this file"
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]{0,47}")
# A scheduler starts with next to no environment. These are kept as they were when the job was added; none is a secret.
_CARRIED = (
    "PATH",
    "PYTHONPATH",
    "HERMES_INSIGHTS_DB",
    "HERMES_PERSISTENCE_ENABLED",
    "HERMES_SKILLS_DB",
    "HERMES_SYNAPSE_OWNER",
)


def checked_name(name: str) -> str:
    """A name that is safe in a file name and in every scheduler's entry."""
    if not _NAME.fullmatch(name):
        raise InputError(f"{name!r} is not a name: use up to 48 of the letters a to z, digits, - and _")
    return name.lower()


@dataclass(frozen=True)
class Job:
    name: str
    kind: str
    schedule: str
    scheduler: str
    arguments: list[str]
    """What follows `hermes-synapse` in the command that does the work."""
    folder: str
    """Where that command runs."""

    @property
    def label(self) -> str:
        """Its name in a scheduler."""
        return f"synapse-{self.name}"

    def script(self, home: Path) -> Path:
        return home.absolute() / "scripts" / f"{self.label}.py"

    def name_is_taken(self, home: Path) -> bool:
        """Whether the user has a script of their own where ours would go."""
        return self.script(home).exists() and _SIGNATURE not in read_text(self.script(home))

    def save(self, home: Path) -> None:
        carried = {name: os.environ[name] for name in _CARRIED if name in os.environ}
        environment = {"HERMES_HOME": str(home.absolute()), **carried}
        script = Template(read_text(Path(__file__).with_name("script.py.in"))).substitute(
            name=ascii(self.name),
            python=ascii(sys.executable),
            folder=ascii(str(home.absolute() / FOLDER)),
            environment=ascii(environment),
        )
        write_private(self.script(home), script.encode())
        write_private(_record(home, self.name), json.dumps({"format": _FORMAT, **asdict(self)}, indent=2).encode())


def _record(home: Path, name: str) -> Path:
    return own_file(home, "jobs", f"{checked_name(name)}.json")


def find_job(home: Path, name: str) -> Job | None:
    file = _record(home, name)
    if not file.exists():
        return None
    try:
        saved = parse_json(read_text(file), file)
        if saved.pop("format") > _FORMAT:
            raise StorageError(f"{file} was written by a newer version of hermes-synapse")
        if saved["scheduler"] not in ("hermes", *SYSTEM_SCHEDULERS):
            raise StorageError(f"{file} names the unknown scheduler {saved['scheduler']!r}: correct or delete it")
        return Job(**saved)
    except (ValueError, LookupError, TypeError, AttributeError):
        raise StorageError(f"{file} is damaged: delete it, and add the job again") from None


def existing_job(home: Path, name: str) -> Job:
    job = find_job(home, name)
    if job is None:
        names = ", ".join(each.name for each in all_jobs(home))
        raise InputError(f"there is no job named {name!r}" + (f"; there are {names}" if names else ""))
    return job


def all_jobs(home: Path) -> list[Job]:
    # File managers and backup tools leave files of their own, such as `._morning.json`.
    names = sorted(file.stem for file in own_file(home, "jobs", "").glob("*.json") if _NAME.fullmatch(file.stem))
    return [job for name in names if (job := find_job(home, name))]


def delete_job(home: Path, job: Job) -> None:
    for file in (job.script(home), own_file(home, "marks", f"{job.name}.json"), _record(home, job.name)):
        try:
            file.unlink(missing_ok=True)
        except OSError as error:
            raise StorageError(f"cannot delete {file}: {error.strerror}") from None
