"""The queue of many machines, on NATS JetStream: `nats://host:4222`.

A task is one key of a bucket, changed only by compare-and-set, and that key is the whole truth about it. All else is
a pointer to a key: a ticket in the work-queue stream, which gets the task to a worker, or a line in a batch's log.

JetStream has no transactions, so a pointer is written first, and counts only once the task's next revision names it.
A writer that dies in between leaves a pointer that nothing names, and never a task that nothing points to.
"""

from hermes_synapse._base.extras import needs_extra
from hermes_synapse.dispatch.queues.contract import Options, Queue


def open_queue(url: str, options: Options) -> Queue:
    with needs_extra("nats", "a NATS queue"):
        from hermes_synapse.dispatch.queues.nats.address import parse
        from hermes_synapse.dispatch.queues.nats.link import Link
        from hermes_synapse.dispatch.queues.nats.queue import NatsQueue

    address = parse(url)
    link = Link(address)
    try:
        return NatsQueue(link, address.settings, options)
    except BaseException:
        link.close()
        raise
