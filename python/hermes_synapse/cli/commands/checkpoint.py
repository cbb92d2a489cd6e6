"""`hermes-synapse checkpoint`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import click

from hermes_synapse._base.files import decode_text, parse_json
from hermes_synapse._base.times import local_time
from hermes_synapse.cli.options import json_option, store_option
from hermes_synapse.cli.output import note, print_json
from hermes_synapse.cli.tables import one_line
from hermes_synapse.config import Config
from hermes_synapse.errors import InputError

if TYPE_CHECKING:
    from hermes_synapse.context.checkpoints import Checkpoint, Checkpoints


def _open(store: Path | None) -> "Checkpoints":
    from hermes_synapse.app.checkpoints import stored_checkpoints

    return stored_checkpoints(Config.load(store=store))


def _line(saved: "Checkpoint") -> str:
    when = local_time(saved.time)
    name, label = one_line(saved.name), one_line(saved.label)
    return f"{name}  #{saved.number}  {when:%Y-%m-%d %H:%M:%S}  {saved.size:,} bytes  {label}".rstrip()


@click.group("checkpoint")
def command() -> None:
    """Save and restore a conversation's working state."""


@command.command()
@click.argument("name")
@click.argument("file", type=click.File("rb"), default="-")
@click.option("--label", default="", help="A note to show in the list.")
@store_option
@json_option
def save(name: str, file: BinaryIO, label: str, store: Path | None, as_json: bool) -> None:
    """Save the JSON in FILE, or on stdin, under NAME."""
    saved = _open(store).save(name, parse_json(decode_text(file.read(), file.name), file.name), label=label)
    if as_json:
        print_json(asdict(saved))
    else:
        click.echo(_line(saved))


@command.command("list")
@click.argument("name", required=False)
@store_option
@json_option
def list_saves(name: str | None, store: Path | None, as_json: bool) -> None:
    """List the saves under NAME, or all of them."""
    saves = _open(store).list(name)
    if as_json:
        print_json([asdict(saved) for saved in saves])
    elif saves:
        click.echo("\n".join(map(_line, saves)))
    else:
        note("there are no checkpoints")


@command.command()
@click.argument("name")
@click.argument("number", type=click.IntRange(min=1), required=False)
@store_option
@json_option
def restore(name: str, number: int | None, store: Path | None, as_json: bool) -> None:
    """Print the state as of save NUMBER, or of the latest. With --json it is on one line."""
    print_json(_open(store).restore(name, number), indent=None if as_json else 2)


@command.command()
@click.argument("name")
@store_option
@json_option
def delete(name: str, store: Path | None, as_json: bool) -> None:
    """Remove every save under NAME."""
    count = _open(store).delete(name)
    if not count:
        raise InputError(f"there is no checkpoint named {name!r}")
    if as_json:
        print_json({"deleted": count})
    else:
        click.echo(f"Saves deleted: {count}")
