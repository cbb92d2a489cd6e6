"""The processes of a fault run: python -m benchmarks.faults.actors ROLE URL FOLDER TASKS"""

import os
import random
import sys
import threading
import time
from collections import deque
from contextlib import suppress
from pathlib import Path

from benchmarks.faults.journal import Journal
from hermes_synapse import Dispatcher, Router, StorageError
from hermes_synapse.dispatch import UnknownTask

TYPE = BATCH = "faults"
LEASE = 1.5
_BACKLOG = 200
"""Small, so that the submitter is at work for the whole run."""


def submitter(url: str, folder: Path, tasks: int) -> None:
    """Never repeats a submit that was acknowledged, which would cover up its loss."""
    journal = Journal(folder, "acknowledged")
    start = len(journal.news())
    with Dispatcher(url, lease=LEASE, capacity=_BACKLOG) as d:
        while start < tasks:
            numbers = range(start, min(start + random.choice((1, 5, 40)), tasks))
            payloads = [{"number": number, "padding": "x" * (6000 * (number % 20 == 0))} for number in numbers]
            ids = [f"task-{number}" for number in numbers]
            d.submit_many(TYPE, payloads, ids=ids, batch=BATCH, retries=1000, backoff=0.01)
            journal.add(*ids)
            start = numbers.stop
    threading.Event().wait()


def worker(url: str, folder: Path, _tasks: int) -> None:
    """No two attempts give the same result. It notes each attempt that the queue said it had recorded."""

    def work(task):
        time.sleep(random.choice((0, 0, 0.002, 0.03)))
        if random.random() < 0.02:
            raise RuntimeError("a failure, as planned")
        return {"number": task.payload["number"], "attempt": task.attempt, "nonce": os.urandom(8).hex()}

    journal, router = Journal(folder, "recorded"), Router()
    router.subscribe("dispatch:done", lambda message: journal.add([message.payload["id"], message.payload["attempt"]]))
    with Dispatcher(url, lease=LEASE, router=router) as d:
        d.worker(TYPE, work, concurrency=4)
        threading.Event().wait()


def reader(url: str, folder: Path, _tasks: int) -> None:
    """Asks for each result by id, as soon as it can."""
    acknowledged, journal, waiting = Journal(folder, "acknowledged"), Journal(folder, "read"), deque()
    read = {id for id, _ in journal.news()}
    with Dispatcher(url, lease=LEASE) as d:
        while True:
            if waiting:
                with suppress(UnknownTask):  # The verdict is drawn at the end.
                    if (info := d.info(waiting[0])).status == "done":
                        journal.add([waiting.popleft(), info.result])
                        continue
                waiting.rotate(-1)
            waiting.extend(id for id in acknowledged.news() if id not in read)
            time.sleep(0.02)


def streamer(url: str, folder: Path, _tasks: int) -> None:
    """Follows the batch, and goes on from its cursor after a restart."""
    journal = Journal(folder, "streamed")
    cursor = max((cursor for _, _, cursor in journal.news()), default=0)
    with Dispatcher(url, lease=LEASE) as d:
        while True:
            for info in d.results(BATCH, cursor=cursor):
                cursor = info.cursor
                journal.add([info.id, info.result, cursor])
            time.sleep(0.1)


if __name__ == "__main__":
    role, url, folder, tasks = sys.argv[1:]
    act = {actor.__name__: actor for actor in (submitter, worker, reader, streamer)}[role]
    # Its input is a pipe from the run, so it ends with the run even if that is killed.
    threading.Thread(target=lambda: (os.read(0, 1), os._exit(0)), daemon=True).start()
    while True:
        with suppress(StorageError):
            act(url, Path(folder), int(tasks))
        time.sleep(0.1)
