"""`hermes-synapse watchdog`."""

import signal
import sys
from dataclasses import replace

import click

from hermes_synapse.cli.output import note
from hermes_synapse.config import Config


@click.command("watchdog", short_help="Keep a tunnel command alive.")
@click.argument("tunnel", nargs=-1, metavar="[-- COMMAND...]")
@click.option("--url", metavar="URL", help="The health endpoint behind the tunnel. Default: watchdog.url.")
@click.option("--probe", is_flag=True, help="Only ask the endpoint once. The status is 1 if it is not healthy.")
def command(tunnel: tuple[str, ...], url: str | None, probe: bool) -> None:
    """Run COMMAND (default: watchdog.command), and replace it when it dies or stops carrying traffic.

    \b
    hermes-synapse watchdog --url http://127.0.0.1:8000/health -- ssh -N -L 8000:localhost:8000 me@server

    To start it at logon, and again if it dies, see `hermes-synapse cron add watchdog`.
    """
    from hermes_synapse._base.locks import LockBusyError
    from hermes_synapse.cron.watchdog import WatchdogSettings, watch

    config = Config.load()
    settings = config.section("watchdog", WatchdogSettings)
    settings = replace(settings, url=url or settings.url)
    if probe:
        problem = settings.probe()().problem
        click.echo(problem or "healthy")
        sys.exit(1 if problem else 0)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    try:
        watch(settings.words(tunnel), settings, config.home)
    except LockBusyError:
        note("a watchdog is running already")
