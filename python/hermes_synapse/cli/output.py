"""What commands print: results on stdout, notes and progress on stderr."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

from hermes_synapse.cli.streams import is_terminal


def print_json(value: object, *, indent: int | None = None) -> None:
    """One JSON value on stdout, on one line unless it is indented."""
    click.echo(json.dumps(value, ensure_ascii=False, indent=indent))


def note(text: str) -> None:
    click.echo(f"Note: {text}", err=True)


@contextmanager
def progress(label: str, total: int | None = None) -> Iterator[Callable[[int, int | None], None]]:
    """Yields `update(done, total)`, which moves a bar if stderr is a terminal and does nothing otherwise."""
    if not is_terminal(sys.stderr):
        yield lambda _done, _total: None
        return

    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    # Soft wrapping keeps a result on one line; stdout passes through the bar only when it shares the terminal.
    console = Console(stderr=True, soft_wrap=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True, redirect_stdout=is_terminal(sys.stdout)) as bar:
        row = bar.add_task(label, total=total)
        yield lambda done, total: bar.update(row, completed=done, total=total)
