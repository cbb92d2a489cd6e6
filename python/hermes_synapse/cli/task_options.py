"""What the commands that submit, run or inspect tasks share."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from hermes_synapse.cli.options import peers_option, source_option, store_option
from hermes_synapse.cli.output import note
from hermes_synapse.config import Config
from hermes_synapse.errors import InputError

if TYPE_CHECKING:
    from hermes_synapse.app.briefs import Briefer
    from hermes_synapse.dispatch import Dispatcher, Task
    from hermes_synapse.dispatch.options import TaskOptions

F = TypeVar("F", bound=Callable[..., Any])


def _together(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    def decorate(function: F) -> F:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


queue_options = _together(
    click.option(
        "--queue",
        metavar="URL",
        help="sqlite:///tasks.db or nats://host:4222. Default: the setting dispatch.queue, or the store's tasks.db.",
    ),
    store_option,
)

brief_options = _together(
    source_option,
    peers_option,
    click.option("--tokens", type=int, metavar="N", help="The budget of each brief. Default: 1500."),
)

attempt_options = _together(
    click.option("--retries", type=int, metavar="N", help="Further attempts after a failed one. Default: 2."),
    click.option("--timeout", type=float, metavar="SECONDS", help="Kill an attempt that takes longer. Default: never."),
)

worker_options = _together(
    click.option(
        "--workers", type=click.IntRange(1), default=4, metavar="N", help="Tasks at once per agent. Default: 4."
    ),
    click.option(
        "--lease", type=float, metavar="SECONDS", help="If this process dies, its tasks wait so long. Default: 30."
    ),
)


def checked_options(peers: list[str] | None, options: "TaskOptions") -> "TaskOptions":
    """`options`, for tasks that belong to the peer if there is just one."""
    from hermes_synapse.dispatch.options import make_template

    options = options | {"peer": peers[0] if peers and len(peers) == 1 else None}
    make_template("any", options)
    return options


def job_config(source: Path | None, store: Path | None) -> Config:
    """The settings of the history's home, except those of the queue, which its other commands must agree with."""
    from hermes_synapse.app.histories import config_for, with_store
    from hermes_synapse.dispatch.node import Settings
    from hermes_synapse.transcripts import open_source

    usual = config = Config.load()
    if source is not None:
        usual.section("dispatch", Settings)  # Here, an error names the right file.
        config = config_for(open_source(source))
        config = replace(config, blocks={**config.blocks, "dispatch": usual.blocks.get("dispatch")})
    return with_store(config, store)


def asks_for_brief(source: Path | None, peers: list[str] | None, tokens: int | None) -> bool:
    return any(given is not None for given in (source, peers, tokens))


def open_briefer(source: Path | None, peers: list[str] | None, tokens: int | None, config: Config) -> "Briefer":
    from hermes_synapse.app.briefs import Briefer

    briefer = Briefer(source, peers=peers, tokens=tokens, config=config)
    for text in briefer.notes:
        note(text)
    return briefer


def open_queue(
    queue: str | None, store: Path | None, config: Config | None = None, briefer: "Callable[[Task], str] | None" = None
) -> "Dispatcher":
    """The shared queue. Creating its file is noted, since a typo would do that too."""
    from hermes_synapse.app.queues import missing_file, queue_url
    from hermes_synapse.dispatch import Dispatcher

    url = queue_url(queue, store, Config.load())
    new = missing_file(url)
    dispatcher = Dispatcher(url, briefer=briefer, config=config)
    if new:
        note(f"created the queue {new}")
    return dispatcher


def existing_queue(queue: str | None, store: Path | None) -> "Dispatcher":
    """The shared queue, for a command that has no reason to create it."""
    from hermes_synapse.app.queues import QUEUE_FILE, missing_file, queue_url
    from hermes_synapse.dispatch import Dispatcher

    config = Config.load(store=store)
    url = queue_url(queue, store, config)
    if (path := missing_file(url)) is None:
        return Dispatcher(url, config=config)
    if queue is None and config.store and path == (config.store / QUEUE_FILE).absolute() and path.parent.is_dir():
        return Dispatcher(None, config=config)  # A store that has had no task yet has an empty queue.
    raise InputError(f"there is no queue at {path}; `submit`, `worker` or `dispatch` would create it")
