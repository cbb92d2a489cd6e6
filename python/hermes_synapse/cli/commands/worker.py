"""`hermes-synapse worker`"""

import json
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import click

from hermes_synapse._base.times import utc_time
from hermes_synapse.cli.signals import draining
from hermes_synapse.cli.task_options import queue_options, worker_options
from hermes_synapse.config import Config


@click.command("worker")
@click.argument("agents", nargs=-1, required=True, metavar="TYPE=COMMAND...")
@queue_options
@worker_options
@click.option("--name", metavar="NAME", help="The agent's name. Default: the host, the process id and a number.")
def command(
    agents: tuple[str, ...], queue: str | None, store: Path | None, workers: int, lease: float | None, name: str | None
) -> None:
    """Run a shared queue's tasks of each TYPE with its COMMAND, until stopped.

    COMMAND is as for `dispatch`. SIGTERM lets the running tasks finish and then exits. A second one, or Ctrl-C, kills
    them and gives them back to the queue. The log on stderr has a JSON object on each line, and is redacted.
    """
    from hermes_synapse.app.dispatching import parse_agent
    from hermes_synapse.app.queues import queue_url, serve
    from hermes_synapse.privacy import door

    config = Config.load(store=store)
    parsed = [parse_agent(agent) for agent in agents]
    url = queue_url(queue, store, config)
    with _json_log(door(config).redact), draining():
        try:
            serve(url, parsed, concurrency=workers, lease=lease, name=name, config=config)
        except KeyboardInterrupt:  # Click would add a line that is not JSON.
            raise click.exceptions.Exit(1) from None


class _JsonLines(logging.Formatter):
    def __init__(self, redact: Callable[[str], str]) -> None:
        super().__init__()
        self._redact = redact

    def format(self, record: logging.LogRecord) -> str:
        # A Dispatcher's own events are redacted already; what a library says is not.
        event = getattr(record, "event", None)
        fields = getattr(record, "fields", {}) if event else {"text": self._redact(super().format(record))}
        time = utc_time(record.created).isoformat(timespec="milliseconds")
        line = {"time": time, "level": record.levelname.lower(), "event": event or "message", **fields}
        return json.dumps(line, ensure_ascii=False)


@contextmanager
def _json_log(redact: Callable[[str], str]) -> Iterator[None]:
    root, ours, handler = logging.getLogger(), logging.getLogger("hermes_synapse.dispatch"), logging.StreamHandler()
    handler.setFormatter(_JsonLines(redact))
    handlers, level = root.handlers, ours.level
    root.handlers = [handler]
    ours.setLevel(logging.INFO)
    try:
        yield
    finally:
        root.handlers = handlers
        ours.setLevel(level)
