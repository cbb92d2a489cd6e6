"""The `hermes-synapse` command: finds the subcommand, and turns errors into messages and exit statuses."""

import logging
import sys

import click

from hermes_synapse.cli import commands
from hermes_synapse.cli.groups import PackageGroup
from hermes_synapse.cli.streams import drop_unwritable, prepare_streams
from hermes_synapse.errors import InputError, MissingExtraError, SynapseError


class _Commands(PackageGroup):
    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except SynapseError as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(2 if isinstance(error, InputError | MissingExtraError) else 1)


@click.group(
    cls=_Commands,
    package=commands.__name__,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
@click.version_option(package_name="hermes-synapse")
def cli() -> None:
    """Route briefed, secret-free tasks to many agents.

    Results go to stdout, progress and notes to stderr. The exit status is 0, 1 if work failed, or 2 for bad usage or
    input. Start with `hermes-synapse demo`.
    """


def main() -> None:
    prepare_streams()
    logging.basicConfig(format="%(levelname)s: %(message)s")
    output = sys.stdout  # click swaps it when the reader has gone
    try:
        # On Windows click would expand *, ~, $NAME and %NAME% even in quotes, and so change queries and schedules.
        cli(prog_name="hermes-synapse", windows_expand_args=False)
    except SystemExit as end:
        if end.code:
            drop_unwritable(output)
        raise
    except OSError as error:  # such as a full disk behind stdout
        if not error.strerror:
            raise
        click.echo(
            f"Error: {error.filename}: {error.strerror}" if error.filename else f"Error: {error.strerror}", err=True
        )
        drop_unwritable(output)
        sys.exit(1)
