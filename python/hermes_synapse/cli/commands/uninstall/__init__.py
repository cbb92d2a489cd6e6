"""`hermes-synapse uninstall`. Each module here undoes one of `install`, and defines `command`."""

import click

from hermes_synapse.cli.groups import PackageGroup


@click.group("uninstall", cls=PackageGroup, package=__name__)
def command() -> None:
    """Take hermes-synapse out of a host. What it remembers stays."""
