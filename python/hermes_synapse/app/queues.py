"""Which shared queue the commands use, and a worker process on it."""

import logging
import os
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from hermes_synapse._base.files import user_path
from hermes_synapse.app.draining import Drain, finish_running
from hermes_synapse.app.skills import tracing_router
from hermes_synapse.config import Config
from hermes_synapse.dispatch import Dispatcher, Task
from hermes_synapse.dispatch.journal import Journal
from hermes_synapse.dispatch.node import Settings
from hermes_synapse.dispatch.queues.sqlite.address import is_sqlite, parse, url_of
from hermes_synapse.errors import InputError

QUEUE_FILE = "tasks.db"


def queue_url(given: str | None, store: Path | None, config: Config) -> str:
    """The URL of the shared queue: `given`, the file in `store`, the configured one, or the file in the Hermes home."""
    url = given
    if url is None and store is not None:
        return url_of(user_path(store) / QUEUE_FILE)
    if url is None:
        url = _configured_url(config)
    if url is None:
        if (path := config.store_path(QUEUE_FILE)) is None:
            raise InputError(
                "there is no queue. Name one with --queue sqlite:///tasks.db or HERMES_SYNAPSE_QUEUE, "
                "or switch persistence on with --store DIR or HERMES_PERSISTENCE_ENABLED=true"
            )
        return url_of(path)
    if in_memory(url):
        raise InputError("no other process could see a queue in memory: use sqlite:///tasks.db or nats://host:4222")
    return url


def in_memory(url: str) -> bool:
    return url.lower().startswith("memory://")


def has_shared_queue(config: Config) -> bool:
    return bool(_configured_url(config) or config.store)


def _configured_url(config: Config) -> str | None:
    return os.environ.get("HERMES_SYNAPSE_QUEUE", "").strip() or config.section("dispatch", Settings).queue


def missing_file(url: str) -> Path | None:
    """The file that opening the queue would create."""
    if is_sqlite(url) and not os.path.exists(path := parse(url).path):  # noqa: PTH110 (Path.exists can raise)
        return path.absolute()
    return None


def serve(
    url: str,
    agents: Sequence[tuple[str, Callable[[Task], object]]],
    *,
    concurrency: int,
    lease: float | None,
    name: str | None,
    config: Config,
) -> None:
    """Run the queue's tasks until `Drain` is raised. Any other exception kills the commands that are running."""
    if name is not None and len({type for type, _ in agents}) < len(agents):
        raise InputError("two agents of one type cannot share a name: start a worker for each, or leave --name out")
    journal, new, workers = Journal(config, None), missing_file(url), []
    with tracing_router(config) as router, Dispatcher(url, lease=lease, router=router, config=config) as dispatcher:
        if new:
            journal.log(logging.INFO, "queue_created", path=str(new))
        try:
            for type, function in agents:
                workers.append(dispatcher.worker(type, function, agent=name, concurrency=concurrency))
                journal.log(logging.INFO, "started", type=type, agent=workers[-1].agent, concurrency=concurrency)
            while True:
                time.sleep(0.5)  # A signal that lands on another thread is only handled between sleeps.
        except Drain:
            finish_running(workers, lambda: journal.log(logging.INFO, "draining"))
