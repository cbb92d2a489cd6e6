"""`hermes-synapse tasks`"""

import json
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

import click

from hermes_synapse._base.times import local_time
from hermes_synapse.cli.options import json_option
from hermes_synapse.cli.output import note, print_json
from hermes_synapse.cli.tables import age, one_line, print_table
from hermes_synapse.cli.task_options import existing_queue, open_queue, queue_options
from hermes_synapse.errors import InputError

if TYPE_CHECKING:
    from hermes_synapse.dispatch import Dispatcher, TaskInfo

_STATUSES = ("waiting", "running", "done", "failed", "cancelled")

_type_option = click.option("--type", metavar="TYPE", help="Only tasks of this type.")
_batch_option = click.option("--batch", metavar="NAME", help="Only tasks of this batch.")


@click.group("tasks")
def command() -> None:
    """Inspect and steer the tasks of a shared queue."""


@command.command("list")
@click.option("--status", type=click.Choice(_STATUSES, case_sensitive=False), help="The dead letters are `failed`.")
@_type_option
@_batch_option
@click.option("--limit", type=click.IntRange(1, 2**31), metavar="N", help="Stop after N tasks.")
@queue_options
@json_option
def list_tasks(
    status: str | None,
    type: str | None,
    batch: str | None,
    limit: int | None,
    queue: str | None,
    store: Path | None,
    as_json: bool,
) -> None:
    """List tasks, oldest first."""
    with existing_queue(queue, store) as dispatcher:
        found = islice(dispatcher.tasks(type=type, status=status, batch=batch), limit)
        if as_json:
            _print_array(found)
        elif first := list(islice(found, 1)):
            print_table(("ID", "TYPE", "STATUS", "ATTEMPTS", "AGE", "GOAL", "ERROR"), map(_row, chain(first, found)))
        else:
            note("there are no such tasks")


def _print_array(found: Iterable["TaskInfo"]) -> None:
    """A task to a line, since all of them may not fit in memory."""
    click.echo("[", nl=False)
    for number, info in enumerate(found):
        click.echo((",\n" if number else "") + json.dumps(vars(info), ensure_ascii=False), nl=False)
    click.echo("]")


def _row(info: "TaskInfo") -> tuple[object, ...]:
    goal, error = "(erased)" if info.erased else one_line(info.goal, 40), one_line(info.error or "", 60)
    return info.id, info.type, info.status, info.attempts, age(time.time() - info.created_at), goal, error


@command.command()
@click.argument("id")
@queue_options
@json_option
def show(id: str, queue: str | None, store: Path | None, as_json: bool) -> None:
    """Show one task, with its payload and its result or error."""
    with existing_queue(queue, store) as dispatcher:
        fields = asdict(dispatcher.info(id))
    if as_json:
        print_json(fields)
        return
    for name, value in fields.items():
        if name.endswith("_at") and value:
            click.echo(f"{name + ':':<13}{_moment(value)}")
        elif value not in (None, "") and value is not False:
            plain = isinstance(value, str) and value.isprintable()
            click.echo(f"{name + ':':<13}{value if plain else json.dumps(value, ensure_ascii=False)}")


def _moment(seconds: float) -> str:
    try:
        return local_time(seconds).isoformat(" ", "seconds")
    except OverflowError:  # A backoff may end after the calendar does.
        return f"{seconds:.0f}"


@command.command()
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
@queue_options
def cancel(ids: tuple[str, ...], queue: str | None, store: Path | None) -> None:
    """End tasks, and kill their commands if they are running."""
    with existing_queue(queue, store) as dispatcher:
        _change(dispatcher, ids, dispatcher.cancel, "cancelled")


@command.command()
@click.argument("ids", nargs=-1, metavar="[ID]...")
@click.option("--failed", is_flag=True, help="Every dead letter, instead of IDs.")
@_type_option
@_batch_option
@queue_options
def retry(
    ids: Sequence[str], failed: bool, type: str | None, batch: str | None, queue: str | None, store: Path | None
) -> None:
    """Give failed or cancelled tasks a fresh set of attempts."""
    if failed == bool(ids) or (ids and (type or batch)):
        raise click.UsageError("give either IDs, or --failed with any of --type and --batch")
    with existing_queue(queue, store) as dispatcher:
        if failed:
            ids = [info.id for info in dispatcher.tasks(type=type, status="failed", batch=batch) if not info.erased]
        if not ids:
            note("there are no such tasks")
        _change(dispatcher, ids, dispatcher.requeue, "requeued")


def _change(dispatcher: "Dispatcher", ids: Sequence[str], change: Callable[[str], bool], done: str) -> None:
    for id in ids:  # An unknown id stops all of them.
        dispatcher.info(id)
    refused = False
    for id in dict.fromkeys(ids):
        if change(id):
            click.echo(f"{id} {done}")
        else:
            info, refused = dispatcher.info(id), True
            note(f"{id} was not {done}: it is {info.status}{', and its content is erased' if info.erased else ''}")
    if refused:
        raise click.exceptions.Exit(1)


@command.command()
@click.argument("type")
@queue_options
def pause(type: str, queue: str | None, store: Path | None) -> None:
    """Let no worker start a task of TYPE. Those that are running go on."""
    with open_queue(queue, store) as dispatcher:
        _note_if_unknown(dispatcher, type)
        dispatcher.pause(type)
    click.echo(f"{type} paused")


@command.command()
@click.argument("type")
@queue_options
def resume(type: str, queue: str | None, store: Path | None) -> None:
    """End a pause of TYPE, including one that a command asked for with status 75."""
    with existing_queue(queue, store) as dispatcher:
        if type not in dispatcher.status():
            raise InputError(f"the queue has no type {type!r}")
        dispatcher.resume(type)
    click.echo(f"{type} resumed")


@command.command()
@click.argument("type")
@click.option("--rate", metavar="RATE", help="Starts: 2 (a second), 30/m or 500/h.")
@click.option("--burst", type=click.IntRange(1), default=1, metavar="N", help="Starts that may come together.")
@click.option("--in-flight", type=click.IntRange(1), metavar="N", help="Tasks that may run at once.")
@click.option("--none", "lift", is_flag=True, help="Lift the limits.")
@queue_options
def limit(
    type: str, rate: str | None, burst: int, in_flight: int | None, lift: bool, queue: str | None, store: Path | None
) -> None:
    """Set the limits that all workers of TYPE share. They replace its earlier ones."""
    from hermes_synapse.app.dispatching import parse_rate

    if lift == bool(rate or in_flight):
        raise click.UsageError("give --rate, --in-flight or both; or --none")
    named, per_second = parse_rate(rate) if rate else (None, None)
    if named not in (None, type):
        raise click.UsageError(f"the rate is for {named!r}, not for {type!r}")
    with open_queue(queue, store) as dispatcher:
        _note_if_unknown(dispatcher, type)
        dispatcher.limit(type, rate=per_second, burst=burst, in_flight=in_flight)
    click.echo(f"{type} {'has no limits' if lift else 'limited'}")


def _note_if_unknown(dispatcher: "Dispatcher", type: str) -> None:
    if type not in dispatcher.status():
        note(f"the queue has no task or agent of the type {type!r} yet")


@command.command()
@click.argument("batch")
@click.option("--cursor", type=int, default=0, metavar="N", help="Go on after the line that had this cursor.")
@click.option("--timeout", type=float, metavar="SECONDS", help="Give up after so long. Default: never.")
@queue_options
def results(batch: str, cursor: int, timeout: float | None, queue: str | None, store: Path | None) -> None:
    """Print the results of BATCH as its tasks end, as `dispatch` does and with a "cursor"."""
    from hermes_synapse.app.dispatching import result_line

    statuses = set()
    with existing_queue(queue, store) as dispatcher:
        for info in dispatcher.results(batch, cursor=cursor, timeout=timeout):
            print_json({**result_line(info), "cursor": info.cursor})
            statuses.add(info.status)
        if not statuses and next(dispatcher.results(batch, timeout=timeout), None) is None:
            raise InputError(f"the queue has no batch {batch!r}")
    if statuses - {"done"}:
        raise click.exceptions.Exit(1)
