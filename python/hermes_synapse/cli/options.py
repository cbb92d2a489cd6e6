"""Options that several commands share."""

from pathlib import Path
from typing import Any

import click

from hermes_synapse.config import parse_peer


class _NamedPath(click.Path):
    """An empty path, as from a variable that is not set, would mean the current folder."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if value == "":
            self.fail("the path is empty", param, ctx)
        return super().convert(value, param, ctx)


json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON instead of text.")

store_option = click.option(
    "--store",
    type=_NamedPath(file_okay=False, path_type=Path),
    metavar="DIR",
    help="The folder of the databases, in place of the Hermes home. This switches persistence on.",
)

source_option = click.option(
    "--from",
    "source",
    type=_NamedPath(path_type=Path),
    metavar="PATH",
    help="A Hermes home or state.db, or an OpenClaw folder, database or transcript. Default: the Hermes home.",
)

peers_option = click.option(
    "--peer",
    "peers",
    multiple=True,
    metavar="PEER",
    callback=lambda _context, _option, values: [parse_peer(value) for value in values] or None,
    help="Whose conversations to use: `local` or `platform:user_id`. May be repeated. Default: the owner.",
)
