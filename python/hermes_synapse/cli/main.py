"""The `hermes-synapse` command: finds the subcommand, and turns errors into messages and exit statuses."""

import io
import logging
import sys

import click

from hermes_synapse.cli import commands
from hermes_synapse.cli.groups import PackageGroup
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
    # Pipes carry UTF-8 whatever the locale, so that Chinese survives a redirect on Windows and under cron.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    logging.basicConfig(format="%(levelname)s: %(message)s")
    cli(prog_name="hermes-synapse")
