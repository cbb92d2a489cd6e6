"""What retention leaves on the disk."""

import random
import re
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from hermes_synapse import Dispatcher
from hermes_synapse.dispatch.queues.sqlite.address import url_of
from tests.support.tasks import PATIENCE, echo, eventually, results


@pytest.fixture
def url(tmp_path):
    return url_of(tmp_path / "q.db") + "?synchronous=normal"


def on_disk(folder):
    """The numbers of the marks in the queue's files. Closing them in this process would drop SQLite's locks."""
    script = "import sys\nfor name in sys.argv[1:]: sys.stdout.buffer.write(open(name, 'rb').read())"
    files = [file for file in folder.iterdir() if not file.name.endswith("-shm")]
    data = subprocess.check_output([sys.executable, "-c", script, *files])
    return {int(number) for number in re.findall(rb"<mark([0-9]+)>", data)}


def test_erased_content_leaves_the_file_and_the_wal_while_its_neighbours_stay(url, tmp_path):
    dice, kept = random.Random(4), set()
    with Dispatcher(url, retention=0.05) as d:
        d.worker("t", echo)
        for number in range(1500):
            text = f"<mark{number}>" * dice.choice([2, 5, 20, 60, 400])
            if dice.random() < 0.2:
                kept.add(number)
            d.submit(
                "idle" if number in kept else "t", text, goal=text, context=text, priority=dice.choice(["high", "low"])
            )
        eventually(lambda: all(info.erased for info in d.tasks(type="t")))
        eventually(lambda: on_disk(tmp_path) == kept)


def test_a_reader_only_postpones_the_erasure(url, tmp_path):
    with Dispatcher(url, retention=0.05) as d, closing(sqlite3.connect(tmp_path / "q.db")) as reader:
        handle = d.submit("t", "<mark1>")
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM vault").fetchall()
        d.worker("t", echo)
        eventually(lambda: d.info(handle.id).erased)
        assert on_disk(tmp_path) == {1}
        reader.rollback()
        eventually(lambda: not on_disk(tmp_path))


def test_a_short_lived_submitter_erases_too(url, tmp_path):
    with Dispatcher(url) as d:
        d.worker("t", echo)
        d.submit("t", "<mark1>").result(PATIENCE)
    with Dispatcher(url, retention=1e-6) as d:
        d.submit("t", "<mark2>")
    assert on_disk(tmp_path) == {2}


def test_forgotten_tasks_leave_no_rows(url):
    with Dispatcher(url) as d:
        d.worker("t", echo)
        results(d.submit_many("t", range(1200), batch="b"))
    with Dispatcher(url, retention=0.01, id_retention=0.01) as d:
        eventually(lambda: not list(d.tasks()))
        left = d._node.queue._file.execute(
            "SELECT (SELECT count(*) FROM vault), sum(number) FROM totals WHERE what != 'position'"
        )
    assert left == [(0, 0)]
