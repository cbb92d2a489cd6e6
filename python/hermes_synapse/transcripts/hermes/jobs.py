"""The cron jobs that the host has saved, and the sessions that they run in."""

from pathlib import Path
from typing import Any

from hermes_synapse._base.files import parse_json, read_text
from hermes_synapse.transcripts.values import as_list, as_name, as_object


def saved_jobs(home: Path) -> dict[str, dict[str, Any]]:
    """Each by its id. Raises InputError if the file is damaged."""
    file = home / "cron" / "jobs.json"
    saved = parse_json(read_text(file), file) if file.is_file() else []
    jobs = map(as_object, as_list(saved.get("jobs") if isinstance(saved, dict) else saved))
    return {as_name(job.get("id")): job for job in jobs}


def job_id(session: str) -> str:
    return session.removeprefix("cron_").rsplit("_", 2)[0]  # cron_<job>_<date>_<time>
