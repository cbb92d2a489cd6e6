"""`hermes-synapse cron`."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Any, cast

import click

from hermes_synapse._base.files import user_path
from hermes_synapse.cli.commands.report import F, report_options
from hermes_synapse.cli.options import json_option, source_option, store_option
from hermes_synapse.cli.output import note, print_json
from hermes_synapse.config import Config
from hermes_synapse.cron.jobs.job import SYSTEM_SCHEDULERS
from hermes_synapse.errors import InputError

_FLAGS = {"source": "from", "peers": "peer"}

_hermes_option = click.option("--hermes", metavar="PATH", help="The hermes command, if it is not found.")


@click.group("cron", short_help="Schedule reports, consolidation, tasks and the watchdog.")
def command() -> None:
    """Schedule jobs in Hermes Agent, or print their entries for the system's scheduler."""


@command.group()
def add() -> None:
    """Add a job, or replace the one of the same name."""


def _job_options(name: str | None, schedule: str | None, *, hosted: bool = True) -> Callable[[F], F]:
    def default(value: str | None) -> dict[str, Any]:
        return {"default": value, "show_default": True} if value else {"required": True}

    def decorate(function: F) -> F:
        function = json_option(_hermes_option(function) if hosted else function)
        function = click.option(
            "--scheduler",
            type=click.Choice(["hermes"] * hosted + list(SYSTEM_SCHEDULERS), case_sensitive=False),
            help=f"Default: {'hermes if it is installed, else ' * hosted}this system's.",
        )(function)
        function = click.option("--schedule", metavar="CRON", help="When it runs.", **default(schedule))(function)
        return click.option("--name", metavar="NAME", help="What to call it.", **default(name))(function)

    return decorate


def _report_job(kind: str, schedule: str, summary: str) -> None:
    @add.command(kind, help=summary)
    @_job_options(kind, schedule)
    @report_options
    @click.option("--prompt", metavar="TEXT", help="What Hermes's model is to do with the report.")
    @click.option("--no-model", is_flag=True, help="Deliver the report itself. Outside Hermes that is always so.")
    def add_report(prompt: str | None, no_model: bool, **options: Any) -> None:
        from hermes_synapse.app import jobs
        from hermes_synapse.app.reports import Reporter, ReportRequest

        placing = {key: options.pop(key) for key in ("schedule", "scheduler", "hermes", "as_json")}
        placing["scheduler"] = _scheduler(placing["scheduler"], placing["hermes"])
        with_model = placing["scheduler"] == "hermes" and not no_model
        if prompt and not with_model:
            raise click.UsageError("--prompt needs a model, which only the scheduler hermes has")
        if with_model:
            placing["prompt"] = (prompt or "").strip() or jobs.PROMPTS[kind]
            placing["deliver"] = jobs.host_delivery(options.pop("to"), Config.load())
        elif options["to"]:
            options["to"] = jobs.scheduled_target(options["to"], Config.load(), note)
        given = {key: value for key, value in options.items() if value is not None}
        # Made first, so that a fault shows now and not at eight tomorrow.
        reporter = Reporter(ReportRequest(kind=kind, **given), note)
        _add(kind, ["report", kind, *_words(given), *["--for-model"] * with_model], name=options["name"], **placing)
        reporter.explain_scope()


_report_job("morning", "0 8 * * 1-5", "The morning report.")
_report_job("check", "*/30 * * * *", "A check of what is new, which tells urgent from routine.")


@add.command("consolidate")
@_job_options("consolidate", "30 3 * * *")
@source_option
@store_option
def add_consolidation(source: Path | None, store: Path | None, **placing: Any) -> None:
    """The nightly consolidation: sync, and then dream if that is due."""
    from hermes_synapse.app import histories
    from hermes_synapse.transcripts import open_source

    config = histories.with_store(histories.config_for(open_source(source) if source else None), store)
    config.require_store_path(histories.STORE_FILE)
    _add("consolidate", ["cron", "consolidate", *_words({"source": source, "store": store})], **placing)


@add.command("task")
@_job_options(None, None)
@click.argument("words", nargs=-1, required=True, metavar="-- submit|dispatch ARGUMENTS...")
def add_task(words: tuple[str, ...], **placing: Any) -> None:
    """A run of `hermes-synapse submit` or `dispatch`, in the current folder."""
    if words[0] not in ("submit", "dispatch"):
        raise click.UsageError("a task begins with `submit` or `dispatch`")
    _parsed(words)
    _add("task", words, **placing)


@add.command("watchdog")
@_job_options("watchdog", "* * * * *", hosted=False)
def add_watchdog(scheduler: str | None, **placing: Any) -> None:
    """The watchdog of the settings: started at logon, and again by the schedule if it has died."""
    from hermes_synapse.app.jobs import native_scheduler
    from hermes_synapse.cron.watchdog import WatchdogSettings

    settings = Config.load().section("watchdog", WatchdogSettings)
    settings.probe()
    settings.words()
    _add("watchdog", ["watchdog"], scheduler=scheduler or native_scheduler(), **placing)


def _scheduler(chosen: str | None, hermes: str | None) -> str:
    from hermes_synapse.app.jobs import native_scheduler
    from hermes_synapse.cron.jobs.program import find_hermes

    return chosen or ("hermes" if hermes or find_hermes() else native_scheduler())


def _words(options: Mapping[str, object]) -> list[str]:
    """The options as they would be typed, in any folder."""
    options = {key: user_path(v).absolute() if isinstance(v, Path) else v for key, v in options.items()}
    listed = ((key, value if isinstance(value, list) else [value]) for key, value in options.items() if value)
    return [f"--{_FLAGS.get(key, key)}={value}" for key, values in listed for value in values]


def _parsed(words: Sequence[str]) -> click.Context:
    root = click.get_current_context().find_root()
    _, found, rest = cast(click.Group, root.command).resolve_command(root, list(words))
    return cast(click.Command, found).make_context(words[0], rest, parent=root)


def _add(
    kind: str,
    arguments: Sequence[str],
    *,
    name: str,
    schedule: str,
    scheduler: str | None,
    as_json: bool,
    hermes: str | None = None,
    prompt: str = "",
    deliver: str = "local",
) -> None:
    from hermes_synapse.app import jobs
    from hermes_synapse.cron.jobs.job import Job, checked_name
    from hermes_synapse.cron.jobs.schedule import Schedule

    config, scheduler, files = Config.load(), _scheduler(scheduler, hermes), {}
    job = Job(checked_name(name), kind, str(Schedule.parse(schedule)), scheduler, list(arguments), str(Path.cwd()))
    if jobs.clock_differs(job, config):
        note(f"the scheduler {scheduler} keeps a time zone other than yours, and reads the schedule in its own")
    if scheduler == "hermes":
        jobs.add_to_hermes(job, config, prompt=prompt, deliver=deliver, program=hermes)
        note("Hermes runs its jobs while its gateway is running")
    else:
        entry = jobs.add_for_system(job, config)
        files = entry.files
        note(f"nothing is scheduled yet: {entry.install}")
    described = jobs.describe([job], config)[0]
    if as_json:
        print_json({**described, "files": files})
    elif len(files) > 1:
        click.echo("\n".join(f"# {file}\n{content}" for file, content in files.items()), nl=False)
    else:
        click.echo("".join(files.values()).rstrip() or _line(described))


def _line(job: Mapping[str, object]) -> str:
    state = job["problem"] or (f"next {job['next_run']}" if job["next_run"] else "")
    return f"{job['name']}  {job['kind']}  '{job['schedule']}'  {job['scheduler']}  {state}".rstrip()


@command.command("list")
@json_option
def list_jobs(as_json: bool) -> None:
    """List the jobs that were added."""
    from hermes_synapse.app.jobs import describe
    from hermes_synapse.cron.jobs.job import all_jobs

    config = Config.load()
    described = describe(all_jobs(config.home), config)
    if as_json:
        print_json(described)
    elif described:
        click.echo("\n".join(map(_line, described)))
    else:
        note("there are no jobs")


@command.command()
@click.argument("name")
@_hermes_option
def remove(name: str, hermes: str | None) -> None:
    """Remove a job, with its script and the record of its last success."""
    from hermes_synapse.app.jobs import remove_job

    if rest := remove_job(name, Config.load(), program=hermes):
        note(f"to finish, {rest}")
    click.echo(f"Removed {name}.")


@command.command()
@click.argument("name")
def run(name: str) -> None:
    """Run a job now, unless it is running. This is what its script does."""
    from hermes_synapse._base.locks import LockBusyError, file_lock
    from hermes_synapse.cron.folders import own_file
    from hermes_synapse.cron.jobs.job import existing_job

    home = Config.load().home.absolute()
    job = existing_job(home, name)
    with ExitStack() as held:
        try:
            held.enter_context(file_lock(own_file(home, "locks", f"job-{job.name}"), timeout=0))
        except LockBusyError:
            if job.kind != "watchdog":  # For that it is the normal case, and cron would mail the note every minute.
                note(f"{job.name} is running already, so this run was skipped")
            return
        os.environ["HERMES_HOME"] = str(home)
        try:
            os.chdir(job.folder)
        except OSError:
            if job.kind == "task":
                raise InputError(f"the folder of {job.name}, {job.folder}, is gone: add the job again") from None
        context = held.enter_context(_parsed(job.arguments))
        context.command.invoke(context)


@command.command()
@source_option
@store_option
@json_option
def consolidate(source: Path | None, store: Path | None, as_json: bool) -> None:
    """Do the nightly work now: sync, and then dream for each person for whom that is due."""
    from hermes_synapse.app import consolidation

    done = consolidation.consolidate(source, store=store)
    for text in done.synced.notes:
        note(text)
    if as_json:
        print_json({**asdict(done.synced), "dreams": done.dreams})
    elif done.synced.sessions or done.dreams:
        click.echo(
            f"Messages added: {done.synced.added:,}. Facts stated: {done.synced.facts:,}. Dreams: {done.dreams}."
        )
