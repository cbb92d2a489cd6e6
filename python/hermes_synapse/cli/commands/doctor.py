"""`hermes-synapse doctor`"""

from pathlib import Path

import click

from hermes_synapse.cli.options import json_option
from hermes_synapse.cli.output import print_json

_COLOURS = {"ok": "green", "off": None, "problem": "red"}


@click.command("doctor", short_help="Show what was found, and how to fix each problem.")
@click.option("--store", type=click.Path(path_type=Path), metavar="DIR", help="Check the databases in DIR.")
@json_option
def command(store: Path | None, as_json: bool) -> None:
    """Check the installation, the settings, the stores, the hosts and the jobs. It changes nothing.

    The exit status is 1 if there is a problem.
    """
    from hermes_synapse.hosts.doctor import examine

    findings = examine(store)
    problems = sum(each.status == "problem" for each in findings)
    if as_json:
        print_json({"ok": not problems, "findings": [each._asdict() for each in findings]})
    else:
        width = max(len(each.name) for each in findings)
        for name, status, detail, fix in findings:
            line = f"{click.style(status.ljust(7), fg=_COLOURS[status])}  {name:{width}}  {detail}"
            if fix:
                line += f"\n{'':{width + 11}}Fix: {fix}" if status == "problem" else f" ({fix})"
            click.echo(line)
        click.echo(f"\n{problems or 'No'} problem{'s' * (problems != 1)}.")
    if problems:
        raise click.exceptions.Exit(1)
