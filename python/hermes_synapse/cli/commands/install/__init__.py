"""`hermes-synapse install`. Each module here is one thing to install, and defines `command`."""

import click

from hermes_synapse.cli.groups import PackageGroup


@click.group("install", cls=PackageGroup, package=__name__)
def command() -> None:
    """Set hermes-synapse up inside a host. It is safe to run again."""
