"""Our databases and the queue. They are not opened as usual, which would create or migrate them."""

import os
import shlex
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from hermes_synapse.app import histories, queues, skills
from hermes_synapse.config import SETTINGS_FILE, Config
from hermes_synapse.dispatch.queues.sqlite import address
from hermes_synapse.dispatch.queues.sqlite.schema import FORMAT as QUEUE_FORMAT
from hermes_synapse.errors import InputError, StorageError
from hermes_synapse.hosts.doctor.finding import Finding, attempt
from hermes_synapse.hosts.doctor.package import needed
from hermes_synapse.memory.schema import FORMAT as MEMORY_FORMAT
from hermes_synapse.skills import legacy, schema
from hermes_synapse.storage import Format
from hermes_synapse.storage.connections import connect

_RESTORE = "restore it from a backup, or move it away so that a new one is made"


def check(config: Config) -> Iterator[Finding]:
    if config.store is None:
        fix = f"write `persistence: true` in {config.home / SETTINGS_FILE}"
        yield Finding("persistence", "off", "nothing is kept between runs", fix)
    else:
        for name, kind in ((histories.STORE_FILE, MEMORY_FORMAT), (skills.STORE_FILE, schema.FORMAT)):
            yield from attempt(kind.name, _check_file(config.require_store_path(name), kind), _RESTORE)
    yield from attempt("task queue", _check_queue(config), "correct the block `dispatch`, or HERMES_SYNAPSE_QUEUE")


@contextmanager
def peek(path: Path) -> Iterator[sqlite3.Connection]:
    """A reader would leave -wal and -shm files behind. While there are none, nobody writes, and it needs no locks."""
    path = path.resolve()
    try:
        with closing(connect(path, "mode=ro" if Path(f"{path}-wal").exists() else "immutable=1")) as connection:
            yield connection
    except sqlite3.Error as error:
        raise StorageError(f"cannot read {path}: {error}") from None


def _check_queue(config: Config) -> Iterator[Finding]:
    if not queues.has_shared_queue(config):
        return
    url = queues.queue_url(None, None, config)
    if address.is_sqlite(url):
        yield from attempt(QUEUE_FORMAT.name, _check_file(address.parse(url).path, QUEUE_FORMAT), _RESTORE)
    elif url.lower().startswith("nats://"):
        reachable = Finding("task queue", "ok", "on NATS; `hermes-synapse status` connects to it")
        yield next(needed("nats", "task queue"), reachable)
    else:  # The URL is not quoted, since it may hold a password.
        raise InputError("its URL must look like sqlite:///tasks.db or nats://127.0.0.1:4222")


def _check_file(path: Path, kind: Format) -> Iterator[Finding]:
    nearest = next(place for place in (path.absolute(), *path.absolute().parents) if place.exists())
    if not os.access(nearest, os.W_OK) or not (path.exists() or nearest.is_dir()):
        yield Finding(kind.name, "problem", f"cannot write {path}", f"make {nearest} writable, or keep it elsewhere")
        return
    if not path.exists():
        yield Finding(kind.name, "ok", f"{path} will be made at its first use")
        return
    with peek(path) as connection:
        is_original = kind is schema.FORMAT and legacy.recognise(connection)
        version = None if is_original else kind.version_of(connection, str(path))
        (verdict,) = connection.execute("PRAGMA quick_check(1)").fetchone()
    status, newest = path.stat(), len(kind.migrations)
    if verdict != "ok":
        yield Finding(kind.name, "problem", f"{path} is damaged: {verdict.splitlines()[-1]}", _RESTORE)
    elif version is not None and version > newest:
        detail = f"{path} has format {version}, and this version reads up to {newest}"
        yield Finding(kind.name, "problem", detail, "upgrade hermes-synapse")
    elif version and os.name == "posix" and status.st_mode & 0o077:
        yield Finding(kind.name, "problem", f"other users can open {path}", f"chmod 600 {shlex.quote(str(path))}")
    else:
        state = f"format {version}" if version == newest else "it will be migrated at its next use"
        yield Finding(kind.name, "ok", f"{path}: {status.st_size / 1e6:,.1f} MB, {state}")
