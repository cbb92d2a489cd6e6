"""Hermes Agent, OpenClaw and scheduled jobs. No host is started: that would write to its home."""

import shutil
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path

from hermes_synapse._base.files import read_text
from hermes_synapse.app.jobs import describe
from hermes_synapse.config import Config
from hermes_synapse.cron.jobs.job import all_jobs
from hermes_synapse.errors import InputError, SynapseError
from hermes_synapse.hosts.doctor.finding import Finding, attempt
from hermes_synapse.hosts.doctor.package import NAME, needed
from hermes_synapse.hosts.doctor.stores import peek
from hermes_synapse.hosts.hermes import installer
from hermes_synapse.hosts.hermes.wheels import given_wheels
from hermes_synapse.hosts.installing import read_yaml
from hermes_synapse.hosts.openclaw.installer import OpenClaw
from hermes_synapse.transcripts.values import as_list, as_name, as_object


def check_hermes(config: Config) -> Iterator[Finding]:
    home, python = config.home, installer.host_python(config.home)
    if python is None and not any((home / name).exists() for name in ("state.db", "config.yaml")):
        yield Finding("hermes", "off", f"not found on the PATH or in {home}")
        return
    places = ("lib/*/site-packages", "Lib/site-packages")
    libraries = [folder for place in places for folder in python.parents[1].glob(place)] if python else []
    found = metadata.distributions(name="hermes-agent", path=list(map(str, libraries)))
    yield Finding("hermes", "ok", f"{next((each.version for each in found), 'version unknown')}, home {home}")
    yield from _check_history("hermes history", home / "state.db")
    yield _plugin(home, python)


def _plugin(home: Path, python: Path | None) -> Finding:
    name, fix, folder = "hermes plugin", "hermes-synapse install hermes", installer.plugin_folder(home)
    settings = read_yaml(home / "config.yaml")
    enabled, disabled = (NAME in as_list(settings.get(("plugins", key))) for key in ("enabled", "disabled"))
    is_provider = settings.get(("memory", "provider")) == NAME
    if not (enabled or is_provider or installer.written_in(folder)):
        return Finding(name, "off", "not installed", fix)
    if not all(any(folder.glob(pattern)) for pattern in ("__init__.py", "plugin.yaml", "wheels/*.whl")):
        return Finding(name, "problem", f"files are missing from {folder}", fix)
    has_hooks = enabled and not disabled
    if not (has_hooks or is_provider):
        return Finding(name, "problem", f"it is not enabled in {home / 'config.yaml'}", fix)
    if _keeps_nothing(home):
        return Finding(name, "problem", "it does nothing while persistence is off", fix)
    if (version := read_yaml(folder / "plugin.yaml").get(("version",))) != metadata.version(NAME):
        return Finding(name, "problem", f"it is version {version}, and this is {metadata.version(NAME)}", fix)
    if python:
        try:
            installer.check_fit(given_wheels(folder / "wheels"), python)
        except InputError as error:
            return Finding(name, "problem", str(error), fix)
    return Finding(name, "ok", f"{version} in {folder}{'' if has_hooks else ', as the memory provider alone'}")


def _keeps_nothing(home: Path) -> bool:
    try:
        return Config.load(home).store is None
    except SynapseError:
        return False  # That is a finding of its own.


def check_openclaw(config: Config) -> Iterator[Finding]:
    host, program = OpenClaw.find(), shutil.which("openclaw")
    if program is None and not (host.state.is_dir() or host.settings.exists()):
        yield Finding("openclaw", "off", f"not found on the PATH or in {host.state}")
        return
    yield Finding("openclaw", "ok", f"{_openclaw_version(program)}, state {host.state}")
    for database in sorted(host.state.glob("agents/*/agent/openclaw-agent.sqlite")):
        yield from _check_history("openclaw history", database)
    yield (server := _server(host, config))
    if server.status != "off":
        yield from needed("mcp", server.name)
        yield from needed("openclaw", "openclaw history")


def _openclaw_version(program: str | None) -> str:
    """npm links the command to a file of the package, or on Windows puts a script beside `node_modules`."""
    folder = None if program is None else Path(program).resolve().parent
    for file in () if folder is None else (folder / "package.json", folder / "node_modules/openclaw/package.json"):
        if file.is_file() and (package := as_object(read_text(file))).get("name") == "openclaw":
            return as_name(package.get("version"))
    return "version unknown"


def _server(host: OpenClaw, config: Config) -> Finding:
    name, fix, entry = "openclaw server", "hermes-synapse install openclaw", host.entry()
    if entry is None:
        return Finding(name, "problem" if host.skill.exists() else "off", f"it is not in {host.settings}", fix)
    if entry.get("enabled") is False:
        return Finding(name, "off", "it is disabled", f"remove `enabled: false` from its entry in {host.settings}")
    if not shutil.which(command := as_name(entry.get("command"))):
        return Finding(name, "problem", f"its command {command} is gone", fix)
    if not host.skill_is_current():
        return Finding(name, "problem", f"the skill {host.skill} is missing or out of date", fix)
    home = as_name(as_object(entry.get("env")).get("HERMES_HOME")) or config.home
    if (options := host.options()) is None:
        return Finding(name, "problem", "its arguments do not start our server", fix)
    if options.history and not options.history.exists():
        return Finding(name, "problem", f"its history {options.history} is gone", fix)
    guard = "with" if options.guard else "without"
    return Finding(name, "ok", f"{guard} the guard, on the settings in {home}")


def _check_history(name: str, database: Path) -> Iterator[Finding]:
    def check() -> Iterator[Finding]:
        if database.exists():
            with peek(database) as connection:
                connection.execute("SELECT count(*) FROM sqlite_master").fetchall()
            yield Finding(name, "ok", f"{database}: {database.stat().st_size / 1e6:,.1f} MB")

    return attempt(name, check(), "check its permissions, or run the host's own `doctor`")


def check_jobs(config: Config) -> Iterator[Finding]:
    jobs = all_jobs(config.home)
    for job, about in zip(jobs, describe(jobs, config), strict=True):
        name = f"job {job.name}"
        if about["problem"]:
            fix = f"add it again with `hermes-synapse cron add`, or run `hermes-synapse cron remove {job.name}`"
            yield Finding(name, "problem", str(about["problem"]), fix)
        else:
            yield Finding(name, "ok", f"{about['schedule']} in {job.scheduler}")
