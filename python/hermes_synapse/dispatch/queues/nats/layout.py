"""The four streams of a namespace, created by whoever comes first."""

import re
from typing import Any, NamedTuple

from hermes_synapse.dispatch.queues.nats.address import Settings
from hermes_synapse.dispatch.queues.nats.link import Link
from hermes_synapse.dispatch.queues.nats.stream import NANOSECONDS, NO_STREAM, NOT_CLUSTERED, Stream
from hermes_synapse.errors import InputError, StorageError

FORMAT = 1

_LABEL = "hermes-synapse queue, format "
_NAME_IN_USE = 10058
_REPLICAS_IN_A_CLUSTER = 3
_BUCKET = {"max_msgs_per_subject": 1, "allow_rollup_hdrs": True, "duplicate_window": 120 * NANOSECONDS}


class Layout(NamedTuple):
    tasks: Stream
    control: Stream
    """Gates, rosters, the janitor's place and the clock: few enough keys to list."""
    work: Stream
    batches: Stream


def open_layout(link: Link, settings: Settings) -> Layout:
    name, subject = f"synapse_{settings.namespace}", f"synapse.{settings.namespace}"
    layout = Layout(
        Stream(link, f"KV_{name}_tasks", f"$KV.{name}_tasks."),
        Stream(link, f"KV_{name}_control", f"$KV.{name}_control."),
        Stream(link, f"{name}_work", f"{subject}.work."),
        Stream(link, f"{name}_batches", f"{subject}.batches."),
    )
    _ensure(layout.tasks, _BUCKET, settings.replicas, settings.max_bytes)
    _ensure(layout.control, _BUCKET, settings.replicas)
    _ensure(layout.work, {"retention": "workqueue"}, settings.replicas)
    _ensure(layout.batches, {}, settings.replicas)
    return layout


def _ensure(stream: Stream, kind: dict[str, Any], replicas: int | None, max_bytes: int | None = None) -> None:
    if not (info := stream.call("STREAM.INFO", allow=[NO_STREAM])):
        config = kind | {
            "name": stream.name,
            "description": f"{_LABEL}{FORMAT}",
            "subjects": [f"{stream.prefix}>"],
            "storage": "file",
            "discard": "new",
            "max_bytes": max_bytes or -1,
        }
        for copies in (replicas,) if replicas else (_REPLICAS_IN_A_CLUSTER, 1):
            if stream.call("STREAM.CREATE", config | {"num_replicas": copies}, allow=[NOT_CLUSTERED, _NAME_IN_USE]):
                break
        if not (info := stream.call("STREAM.INFO", allow=[NO_STREAM])):
            raise InputError(f"nats://: replicas={replicas} needs a cluster, and this server stands alone")

    config = info["config"]
    stream.clustered = "name" in info.get("cluster", {}) or config["num_replicas"] > 1
    if not (label := re.fullmatch(rf"{_LABEL}(\d+)", config.get("description", ""))):
        raise StorageError(f"the NATS stream {stream.name} belongs to another program: choose another namespace")
    if int(label[1]) > FORMAT:
        raise StorageError(f"the NATS stream {stream.name} is in format {label[1]}, which needs a newer hermes-synapse")
    # A stream that is shared by many is not changed on the word of one URL.
    for name, wanted, found in (("replicas", replicas, "num_replicas"), ("max_bytes", max_bytes, "max_bytes")):
        if wanted not in (None, config[found]):
            raise InputError(
                f"nats://: {name}={wanted}, but the stream {stream.name} exists with {config[found]}: "
                "leave the setting out, or change the stream with `nats stream edit`"
            )
