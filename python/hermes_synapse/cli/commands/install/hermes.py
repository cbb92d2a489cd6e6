"""`hermes-synapse install hermes`."""

from pathlib import Path

import click

from hermes_synapse.cli.host_history import speakers, take_in
from hermes_synapse.cli.installing import carry_out, choose_owners, dry_run_option, owner_option, profile_options
from hermes_synapse.cli.output import note
from hermes_synapse.config import Config, hermes_home


@click.command("hermes", short_help="Install the plugin for Hermes Agent.")
@owner_option
@profile_options
@click.option("--provider", is_flag=True, help="Also be the host's memory provider, in place of any other.")
@click.option(
    "--wheels",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    metavar="DIR",
    help="Keep the wheels in DIR, for a host on another version of Python.",
)
@dry_run_option
def command(
    owners: tuple[str, ...],
    profiles: tuple[str, ...],
    everywhere: bool,
    provider: bool,
    wheels: Path | None,
    dry_run: bool,
) -> None:
    """Put the plugin into the Hermes home, switch it and persistence on, and take in the history so far.

    The host's Python environment is not changed. Run it again to update the plugin.
    """
    from hermes_synapse.hosts.hermes import installer
    from hermes_synapse.hosts.hermes.wheels import given_wheels, installed_wheels
    from hermes_synapse.hosts.installing import link_and_persist

    homes = installer.homes(hermes_home(), profiles, everywhere)
    kept = installed_wheels() if wheels is None else given_wheels(wheels)
    if python := installer.host_python(homes[0]):
        installer.check_fit(kept, python)
    else:
        note("the Python of Hermes Agent was not found. If the plugin does not fit it, the host's log will say so")
    changes = []
    for home in homes:
        linked = choose_owners(owners, Config.load(home), speakers(home))
        changes += [link_and_persist(home, linked), *installer.installation(home, kept, provider)]
        if provider and (other := installer.other_provider(home)):
            note(f"this takes the place of the memory provider {other}")
    carry_out(changes, dry_run)
    if not dry_run:
        for home in homes:
            take_in(home, Config.load(home))
        if any(changes):
            note("restart any gateway or chat that is running")
    if not (profiles or everywhere) and len(installer.homes(homes[0], (), True)) > 1:
        note("each profile needs the plugin for itself: pass --profile NAME or --all-profiles")
