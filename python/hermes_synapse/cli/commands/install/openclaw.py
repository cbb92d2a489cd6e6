"""`hermes-synapse install openclaw`."""

from importlib.util import find_spec

import click

from hermes_synapse.cli.host_history import speakers, take_in
from hermes_synapse.cli.installing import carry_out, choose_owners, dry_run_option, owner_option
from hermes_synapse.cli.output import note
from hermes_synapse.config import Config


@click.command("openclaw", short_help="Give OpenClaw the MCP server and a skill.")
@owner_option
@click.option("--profile", metavar="NAME", help="An OpenClaw profile, as in `openclaw --profile NAME`.")
@click.option("--agent", metavar="ID", help="The agent whose history is used. Default: main, or the only one.")
@click.option(
    "--guard/--no-guard",
    default=None,
    help="Whether memory closes while a group or another person is talking to OpenClaw. Default: it does.",
)
@dry_run_option
def command(owners: tuple[str, ...], profile: str | None, agent: str | None, guard: bool | None, dry_run: bool) -> None:
    """Add the MCP server to openclaw.json, write a skill, switch persistence on, and take in the history so far.

    The rest of openclaw.json stays as it is, comments included. Run again, it keeps the agent and the guard
    that were chosen.
    """
    from hermes_synapse._base.seals import is_the_users
    from hermes_synapse.hosts.installing import link_and_persist
    from hermes_synapse.hosts.openclaw.installer import OpenClaw
    from hermes_synapse.transcripts.openclaw import open_folder

    host, config = OpenClaw.find(profile), Config.load()
    options = host.chosen_options(agent, guard)
    history, changes = options.history or host.state, host.installation(config.home, options)
    source = open_folder(history)
    if not host.settings.exists():
        note(f"there is no {host.settings} yet. If OpenClaw is elsewhere, pass --profile or set OPENCLAW_STATE_DIR")
    if is_the_users(host.skill):
        note(f"{host.skill} was edited or is not ours, and is left alone. To get ours, move it away and run this again")
    linked = choose_owners(owners, config, speakers(history))
    changes.insert(0, link_and_persist(config.home, linked))
    carry_out(changes, dry_run)
    if not (find_spec("mcp") and find_spec("zstandard")):
        note('the server cannot work until you run: pip install "hermes-synapse[mcp,openclaw]"')
    if not dry_run:
        if source is not None:
            take_in(history, Config.load())
        if any(changes):
            note("restart the gateway if it is running")
