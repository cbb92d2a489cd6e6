"""`hermes-synapse search`."""

from pathlib import Path

import click

from hermes_synapse.cli.options import json_option, peers_option, source_option, store_option
from hermes_synapse.cli.output import note, print_json
from hermes_synapse.cli.records import agent_option, message_json, message_line

_SHOWN_TOKENS = 120


@click.command("search", short_help="Find past messages.")
@click.argument("query", nargs=-1, required=True)
@source_option
@peers_option
@agent_option
@click.option("--since", metavar="WHEN", help="Only messages since then: 24h, 7d, yesterday, 2026-05-01.")
@click.option("--limit", "-k", type=click.IntRange(min=1), default=10, metavar="N", help="How many. Default: 10.")
@store_option
@json_option
def command(
    query: tuple[str, ...],
    source: Path | None,
    peers: list[str] | None,
    agent: str | None,
    since: str | None,
    limit: int,
    store: Path | None,
    as_json: bool,
) -> None:
    """Print the messages that best answer QUERY, redacted. "What happened yesterday?" prints that day's latest.

    Put -- before a query that begins with a dash.
    """
    from hermes_synapse.app.searching import search
    from hermes_synapse.context.briefs.excerpts import Passages
    from hermes_synapse.text.budget import count_tokens
    from hermes_synapse.text.tokens import query_terms

    asked = " ".join(query)
    hits, notes = search(asked, source, limit=limit, peers=peers, agent=agent, since=since, store=store)
    for text in notes:
        note(text)
    if as_json:
        print_json(list(map(message_json, hits)))
        return
    for hit in hits:
        is_long = count_tokens(hit.text) > _SHOWN_TOKENS
        click.echo(
            message_line(hit, Passages(hit.text).excerpt(query_terms(asked), _SHOWN_TOKENS) if is_long else None)
        )
    if not hits:
        note("no message matches")
