"""The queue of one machine: `sqlite:///tasks.db`, shared by any number of processes."""

from hermes_synapse.dispatch.queues.contract import Options
from hermes_synapse.dispatch.queues.sqlite.address import parse
from hermes_synapse.dispatch.queues.sqlite.queue import SqliteQueue


def open_queue(url: str, options: Options) -> SqliteQueue:
    return SqliteQueue(parse(url), options)
