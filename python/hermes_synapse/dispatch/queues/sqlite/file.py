"""The queue's file: quick reads, and one commit for all the threads that want to write at the same moment."""

import sqlite3
import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, Generic, Protocol, TypeVar

from hermes_synapse.dispatch.queues.sqlite.address import Address
from hermes_synapse.dispatch.queues.sqlite.schema import FORMAT
from hermes_synapse.storage import Database
from hermes_synapse.storage.connections import Pool, connect, create_private
from hermes_synapse.storage.failures import explain

T = TypeVar("T")

_LONG_WAL_BYTES = 64 << 20
_CHECKPOINT_BYTES = 4 << 20


class Reader(Protocol):
    """A connection in a transaction, or the `File`."""

    def execute(self, query: str, values: Sequence[Any], /) -> Iterable[Any]: ...


class _Job(Generic[T]):
    value: T
    error: Exception | None = None
    done = False

    def __init__(self, work: Callable[[sqlite3.Connection], T], flush: bool) -> None:
        self.work, self.flush = work, flush


class File:
    def __init__(self, address: Address) -> None:
        _create(address.path)
        self.database = Database(address.path, FORMAT, synchronous=address.synchronous, timeout=address.timeout)
        # All writes share one connection, whose cache then stays valid until another process writes.
        self._readers, self._writer = (Pool(self.database.path, address.synchronous, address.timeout) for _ in "rw")
        self._tuned: sqlite3.Connection | None = None
        self._flushes = address.synchronous == "FULL"
        self._lock = threading.Lock()
        self._turn = threading.Condition(self._lock)
        self._jobs: list[_Job[Any]] = []
        self._committing = False

    def execute(self, query: str, values: Sequence[Any] = (), /) -> list[Any]:
        """The rows of one quick query, which waits for no writer."""
        # Each commit empties the caches of the other connections, so the writer's is the quickest while it is free.
        if not self._writer.write_lock.acquire(blocking=False):
            return self._select(self._readers, query, values)
        try:
            return self._select(self._writer, query, values)
        finally:
            self._writer.write_lock.release()

    def foreign_version(self) -> int:
        """A number that changes when someone else commits."""
        with self._writer.write_lock:
            return int(self._select(self._writer, "PRAGMA data_version", ())[0][0])

    def write(self, work: Callable[[sqlite3.Connection], T], *, flush: bool = True) -> T:
        """`work(connection)` in a transaction, on any thread and perhaps more than once.

        Without `flush` it does not wait for the disk, and a power cut before the next flush undoes it.
        """
        job = _Job(work, flush)
        with self._lock:
            self._jobs.append(job)
            while self._committing and not job.done:
                self._turn.wait()
            leading = not job.done
            if leading:
                self._committing, jobs, self._jobs = True, self._jobs, []
        if leading:
            try:
                self._settle(jobs)
            finally:
                with self._lock:
                    self._committing = False
                    if len(jobs) > 1 or self._jobs:
                        # After Ctrl-C, another thread takes over the jobs of the rest.
                        self._jobs += [other for other in jobs if not other.done and other is not job]
                        self._turn.notify_all()
        if job.error is not None:
            raise job.error
        return job.value

    def trim_wal(self) -> None:
        """SQLite starts its WAL afresh only in a quiet moment, which busy processes may never leave it."""
        with suppress(OSError):
            if Path(f"{self.database.path}-wal").stat().st_size > _LONG_WAL_BYTES:
                self.database.empty_wal(0.1)

    def close(self) -> None:
        with self._writer.write_lock:
            self._readers.close()
            self._writer.close()
            self.database.close()

    def _select(self, pool: Pool, query: str, values: Sequence[object]) -> list[Any]:
        try:
            connection = pool.take()
            try:
                try:
                    return connection.execute(query, values).fetchall()
                except sqlite3.OperationalError:  # Even a reader has to wait while a dead process's WAL is recovered.
                    with self.database.read() as patient:
                        return patient.execute(query, values).fetchall()
            finally:
                pool.give_back(connection)
        except sqlite3.Error as error:
            raise explain(error, pool.name) or error from None

    def _settle(self, jobs: list[_Job[Any]]) -> None:
        try:
            with self._writer.write_lock:
                self._commit(jobs)
        except _Spoiled:
            for job in jobs:
                self._settle([job])
        except Exception as error:
            for job in jobs:
                job.error = explain(error, self._writer.name) or error
        for job in jobs:
            job.done = True

    def _commit(self, jobs: list[_Job[Any]]) -> None:
        pool = self._writer
        connection = pool.take()
        relaxed = self._flushes and True not in [job.flush for job in jobs]
        try:
            if connection is not self._tuned and not self._flushes:
                # The default counts pages, so with small ones it would flush both files every hundred commits.
                # At FULL a short WAL is better: flushes are slower for as long as it grows.
                [(page_size,)] = pool.patiently(connection, "PRAGMA page_size").fetchall()
                connection.execute(f"PRAGMA wal_autocheckpoint = {_CHECKPOINT_BYTES // page_size}").fetchall()
                self._tuned = connection
            if relaxed:
                connection.execute("PRAGMA synchronous = NORMAL")
            pool.patiently(connection, "BEGIN IMMEDIATE")
            try:
                for job in jobs:
                    job.value = job.work(connection)
            except Exception as error:
                if len(jobs) == 1:
                    raise
                raise _Spoiled from error
            connection.execute("COMMIT")
        finally:
            connection.rollback()
            if relaxed:
                connection.execute("PRAGMA synchronous = FULL")
            pool.give_back(connection)


def _create(path: Path) -> None:
    """Give a new file small pages: a commit changes a few bytes on each of several, and must flush them whole."""
    if create_private(path):
        # If another process is quicker, the pages are as it made them. Any other trouble, `Database` will name.
        with suppress(sqlite3.Error), closing(connect(path)) as connection:
            connection.execute("PRAGMA page_size = 1024")
            connection.execute("PRAGMA journal_mode = WAL")


class _Spoiled(Exception):
    """One job of several failed, so each has to be tried alone."""
