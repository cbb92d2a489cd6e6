"""`hermes-synapse brief`."""

from pathlib import Path

import click

from hermes_synapse.cli.options import json_option, peers_option, source_option, store_option
from hermes_synapse.cli.output import note, print_json


@click.command("brief", short_help="Print what the conversations hold for a goal.")
@click.argument("query", nargs=-1)
@source_option
@peers_option
@click.option("--since", metavar="WHEN", help="Only turns since then: 24h, 7d, yesterday, 2026-05-01.")
@click.option("--tokens", type=click.IntRange(min=0), metavar="N", help="The budget. Default: 1500, or brief.tokens.")
@store_option
@json_option
def command(
    query: tuple[str, ...],
    source: Path | None,
    peers: list[str] | None,
    since: str | None,
    tokens: int | None,
    store: Path | None,
    as_json: bool,
) -> None:
    """Print a redacted brief: the curated memory, the exchanges that bear on QUERY, and the latest turns."""
    from hermes_synapse.app.briefs import Briefer

    briefer = Briefer(source, peers=peers, tokens=tokens, since=since, store=store)
    for text in briefer.notes:
        note(text)
    result = briefer.brief(" ".join(query))
    if as_json:
        print_json({**result.to_dict(), "notes": briefer.notes})
    elif result.text:
        click.echo(result.text)
