"""`hermes-synapse sync`."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import asdict
from functools import cache
from pathlib import Path

import click

from hermes_synapse.cli.options import json_option, source_option, store_option
from hermes_synapse.cli.output import note, print_json, progress


@click.command("sync", short_help="Take a host's history into the store, and learn from it.")
@source_option
@store_option
@click.option("--prune", is_flag=True, help="Also delete the sessions that vanished from the source all at once.")
@json_option
def command(source: Path | None, store: Path | None, prune: bool, as_json: bool) -> None:
    """Take in what is new in a host's history, follow what was undone or deleted, and learn facts.

    It can be interrupted, and run again at any time.
    """
    from hermes_synapse.app.memories import sync

    with ExitStack() as shown:

        @cache
        def bar(stage: str) -> Callable[[int, int], None]:
            shown.close()
            return shown.enter_context(progress(stage))

        done = sync(source, store=store, prune=prune, progress=lambda stage, *counts: bar(stage)(*counts))
    for text in done.notes:
        note(text)
    if as_json:
        print_json(asdict(done))
    elif done.sessions or done.facts or done.traces:
        click.echo(
            f"Sessions: {done.sessions:,}. Messages added: {done.added:,}, withdrawn: {done.withdrawn:,}. "
            f"Facts stated: {done.facts:,}. Runs traced: {done.traces:,}."
        )
    else:
        click.echo("Nothing is new.")
