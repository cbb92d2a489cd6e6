"""`hermes-synapse uninstall hermes`."""

import click

from hermes_synapse.cli.installing import carry_out, dry_run_option, profile_options
from hermes_synapse.config import hermes_home


@click.command("hermes", short_help="Remove the plugin from Hermes Agent.")
@profile_options
@dry_run_option
def command(profiles: tuple[str, ...], everywhere: bool, dry_run: bool) -> None:
    """Switch the plugin off and delete its files. synapse.yaml, the stores and the checkpoints stay."""
    from hermes_synapse.hosts.hermes import installer

    homes = installer.homes(hermes_home(), profiles, everywhere)
    carry_out((change for home in homes for change in installer.removal(home)), dry_run)
