"""The `hermes-synapse` command: finds the subcommand, and turns errors into messages and exit statuses."""

import io
import logging
import pkgutil
import sys
from importlib import import_module

import click

from hermes_synapse.cli import commands
from hermes_synapse.errors import InputError, MissingExtraError, SynapseError


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = import_module(f"{commands.__name__}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except SynapseError as error:
            click.echo(f"Error: {error}", err=True)
            ctx.exit(2 if isinstance(error, InputError | MissingExtraError) else 1)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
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
