"""The queues. Each module exposes `open_queue(url, options)`, and is imported only when a URL asks for it."""

from importlib import import_module

from hermes_synapse.dispatch.queues.contract import Options, Queue
from hermes_synapse.errors import InputError

_MODULES = {"memory": "memory", "sqlite": "sqlite", "nats": "nats", "tls": "nats"}


def open_queue(url: str | None, options: Options) -> Queue:
    url = "memory://" if url is None else url
    scheme, separator, _ = url.partition("://") if isinstance(url, str) else ("", "", "")
    if not separator or scheme.lower() not in _MODULES:
        # The URL is not quoted, since it may hold a password.
        raise InputError("a queue's URL must look like sqlite:///tasks.db, nats://127.0.0.1:4222 or memory://")
    queue: Queue = import_module(f"{__name__}.{_MODULES[scheme.lower()]}").open_queue(url, options)
    return queue
