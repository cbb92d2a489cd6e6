"""The Dispatcher on a SQLite file."""

import tempfile
from pathlib import Path
from typing import ClassVar

from . import Benchmark
from .dispatch import all_at_once, one_by_one, staffed


def url_in(folder, synchronous="FULL"):
    return f"sqlite:///{Path(folder, 'tasks.db')}?synchronous={synchronous}"


def round_trips(dispatcher, count):
    for number in range(count):
        dispatcher.submit("t", number).result()


class NoOpTasks(Benchmark):
    params: ClassVar = ["FULL", "NORMAL"]
    param_names: ClassVar = ["synchronous"]

    def setup(self, synchronous):
        self.folder = tempfile.TemporaryDirectory()
        self.dispatcher = staffed(1, url=url_in(self.folder.name, synchronous))

    def teardown(self, synchronous):
        self.dispatcher.close()
        self.folder.cleanup()

    def time_round_trips(self, synchronous):
        round_trips(self.dispatcher, 100)

    def time_submit(self, synchronous):
        one_by_one(self.dispatcher, 300)

    def time_submit_many(self, synchronous):
        all_at_once(self.dispatcher, 5000)

    def peakmem_30_000_tasks(self, synchronous):
        for _ in range(6):
            self.time_submit_many(synchronous)
