"""`hermes-synapse uninstall openclaw`."""

import click

from hermes_synapse.cli.installing import carry_out, dry_run_option


@click.command("openclaw", short_help="Take the MCP server and the skill out of OpenClaw.")
@click.option("--profile", metavar="NAME", help="An OpenClaw profile, as in `openclaw --profile NAME`.")
@dry_run_option
def command(profile: str | None, dry_run: bool) -> None:
    """Remove the MCP server from openclaw.json, and the skill unless you edited it. Stores and settings stay."""
    from hermes_synapse.hosts.openclaw.installer import OpenClaw

    carry_out(OpenClaw.find(profile).removal(), dry_run)
