from pathlib import Path

import click

from hermes_synapse.cli.options import json_option
from hermes_synapse.cli.output import note, print_json


@click.command("skill", short_help="Write a skill folder with the classic modules and scripts.")
@click.argument("folder", metavar="DIR", type=click.Path(file_okay=False, path_type=Path))
@json_option
def command(folder: Path, as_json: bool) -> None:
    """Write a SKILL.md, and the modules and scripts of the original skills, to DIR.

    Old scripts run unchanged with DIR on their path. A file that you wrote or edited is never overwritten.
    """
    from hermes_synapse.classic.folder import install

    outcomes = install(folder)
    paths = {
        kind: [str(path) for path, outcome in outcomes.items() if outcome == kind]
        for kind in ("written", "unchanged", "kept")
    }
    for path in paths["kept"]:
        note(f"{path} was edited or is not ours, and was left alone. To get ours, move it away and run this again")
    if as_json:
        print_json(paths)
    else:
        click.echo(f"Files in {folder}: " + ", ".join(f"{len(each)} {kind}" for kind, each in paths.items()))
