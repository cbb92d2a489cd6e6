"""`hermes-synapse report`."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from hermes_synapse.cli.options import json_option, peers_option, source_option, store_option
from hermes_synapse.cli.output import note

F = TypeVar("F", bound=Callable[..., object])

KINDS = ("morning", "check")


def report_options(function: F) -> F:
    """The options that a scheduled report takes too."""
    options = (
        source_option,
        store_option,
        peers_option,
        click.option("--chat", metavar="CHAT", help="Draw only on this chat, such as telegram:-100200."),
        click.option("--to", metavar="TARGET", help="A configured target, stdout, file:PATH or telegram[:CHAT]."),
        click.option(
            "--when",
            type=click.Choice(["always", "new", "urgent"], case_sensitive=False),
            help="Skip it unless something is new, or urgent. Default: always for morning, new for check.",
        ),
        click.option(
            "--query", metavar="TEXT", help="What to look up in the knowledge base. Default: what is going on."
        ),
        click.option("--tokens", type=int, metavar="N", help="The budget. Default: 2000, or report.tokens."),
    )
    for option in reversed(options):
        function = option(function)
    return function


@click.command("report", short_help="Deliver the morning report, or check what is new.")
@click.argument("kind", type=click.Choice(KINDS, case_sensitive=False), default="morning")
@report_options
@click.option("--name", metavar="NAME", help="Under which its last success is kept. Default: one for these options.")
@click.option("--since", metavar="WHEN", help="Cover this period instead, such as 24h, and leave no record of the run.")
@click.option("--for-model", is_flag=True, help="Wrap it as data for a model, and tell Hermes when to skip the model.")
@json_option
def command(for_model: bool, as_json: bool, **options: Any) -> None:
    """Report what has happened since this report last succeeded, with what is urgent first.

    The morning report adds the open tasks, the curated memory and hits from a knowledge base. A check holds only what
    is new, and delivers nothing if nothing is.
    """
    from hermes_synapse._base.locks import LockBusyError
    from hermes_synapse.app.reports import Reporter, ReportRequest

    if for_model and as_json:
        raise click.UsageError("--for-model and --json contradict each other")
    given = {name: value for name, value in options.items() if value is not None}
    try:
        Reporter(ReportRequest(form="json" if as_json else "prompt" if for_model else "text", **given), note).run()
    except LockBusyError:
        note("this report is running already, so this run was skipped")
