"""The options and steps that the `install` and `uninstall` commands share."""

import sys
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import click

from hermes_synapse.cli.output import note
from hermes_synapse.cli.streams import is_terminal
from hermes_synapse.config import LOCAL_PEER, SETTINGS_FILE, Config, identities, parse_peer
from hermes_synapse.hosts.installing import Change

F = TypeVar("F", bound=Callable[..., None])

dry_run_option = click.option("--dry-run", is_flag=True, help="Say what would change, and change nothing.")

owner_option = click.option(
    "--owner",
    "owners",
    multiple=True,
    metavar="PEER",
    help="Link an identity of yours, such as telegram:1001, or `local` for none. May be repeated.",
)


def profile_options(command: F) -> F:
    """Which Hermes homes to change, as `profiles` and `everywhere`."""
    named = click.option("--profile", "profiles", multiple=True, metavar="NAME", help="A profile. May be repeated.")
    every = click.option("--all-profiles", "everywhere", is_flag=True, help="The default home and every profile.")
    return named(every(command))


def choose_owners(given: Sequence[str], config: Config, seen: Iterable[str] = ()) -> list[str]:
    """The identities to link: those `given`, or else what the user answers. `seen` are shown, and never assumed."""
    if given or config.owner != (LOCAL_PEER,):
        return _peers(given)
    if not _can_ask():
        note(
            "only the command line counts as you. Link your chat accounts with --owner platform:user_id, or under "
            f"`owner` in {config.home / SETTINGS_FILE}"
        )
        return []
    if others := ", ".join(seen):
        click.echo(f"These people have talked to the agent: {others}", err=True)
    question = "Which chat accounts are yours? (such as telegram:1001; `local` for none)"
    return _peers([click.prompt(question, default=LOCAL_PEER, err=True)])


def carry_out(changes: Iterable[Change | None], dry_run: bool) -> None:
    """Make the changes in order, and name each. All are worked out first, so that bad input changes nothing."""
    due = [change for change in changes if change is not None]
    for change in due:
        if not dry_run:
            change.make()
        click.echo(f"{'Would' if dry_run else 'Done:'} {change.what}")
    if not due:
        click.echo("Nothing to change.")


def _can_ask() -> bool:
    return is_terminal(sys.stdin)


def _peers(answers: Iterable[str]) -> list[str]:
    return [parse_peer(peer) for peer in identities(list(answers))]
