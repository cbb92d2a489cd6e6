"""The queue's URL, its file, and sharing commits."""

import os
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from hermes_synapse import Dispatcher
from hermes_synapse.dispatch.queues.sqlite.address import parse, url_of
from hermes_synapse.dispatch.queues.sqlite.file import File
from hermes_synapse.errors import InputError, StorageError
from tests.support.tasks import PATIENCE, echo, eventually, results


@pytest.mark.parametrize(
    ("url", "path"),
    [
        ("sqlite:///tasks.db", "tasks.db"),
        ("SQLite:////var/a b/任务#1.db?synchronous=normal", "/var/a b/任务#1.db"),
        ("sqlite:///C:\\Users\\ana\\tasks.db", "C:\\Users\\ana\\tasks.db"),
        ("sqlite:///C:/Users/ana/tasks.db", "C:/Users/ana/tasks.db"),
        ("sqlite:///my%20tasks.db", "my tasks.db"),
        (url_of(Path("100%20?.db")), "100%20?.db"),
    ],
)
def test_the_path_follows_three_slashes(url, path):
    assert parse(url).path == Path(path)


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("sqlite://tasks.db", "sqlite:///relative"),
        ("sqlite:///", "sqlite:///relative"),
        ("sqlite:///:memory:", "needs a file"),
        ("sqlite:///t.db?synchronous=off", "FULL or NORMAL"),
        ("sqlite:///t.db?sync=full", "no setting 'sync'"),
        ("sqlite:///t.db?timeout=0", "timeout must be"),
    ],
)
def test_a_bad_url_creates_nothing(url, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=cause):
        Dispatcher(url)
    assert not list(tmp_path.iterdir())


def test_a_relative_file_is_private_and_survives_a_change_of_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Dispatcher("sqlite:///new/tasks.db") as d:
        monkeypatch.chdir(tmp_path.parent)
        d.worker("t", echo)
        assert d.submit("t", 1).result(PATIENCE) == 1
        modes = {file.stat().st_mode & 0o777 for file in (tmp_path / "new").iterdir()}
    assert modes == {0o600} or os.name == "nt"


def test_another_file_is_left_as_it_is(tmp_path):
    (tmp_path / "notes.txt").write_text("not a database\n" * 100)
    with pytest.raises(StorageError, match="not a database"):
        Dispatcher(url_of(tmp_path / "notes.txt"))
    assert (tmp_path / "notes.txt").read_text() == "not a database\n" * 100


def test_many_may_create_the_file_at_once(tmp_path):
    def submit(number):
        with Dispatcher(url_of(tmp_path / "q.db")) as d:
            return d.submit("t", number).id

    with ThreadPoolExecutor(8) as pool:
        ids = set(pool.map(submit, range(8)))
    with Dispatcher(url_of(tmp_path / "q.db")) as d:
        assert {info.id for info in d.tasks()} == ids


def test_a_locked_file_refuses_a_submit_and_can_still_be_read(tmp_path):
    with Dispatcher(url_of(tmp_path / "q.db") + "?timeout=0.1") as d:
        first = d.submit("t", 1)
        with closing(sqlite3.connect(tmp_path / "q.db", isolation_level=None, timeout=PATIENCE)) as other:
            other.execute("BEGIN IMMEDIATE")
            with pytest.raises(StorageError, match="another program has held"):
                d.submit("t", 2)
            assert first.info().status == "waiting"
        d.worker("t", echo)
        assert results([first, d.submit("t", 3)]) == [1, 3]
        assert len(list(d.tasks())) == 2


def test_a_full_disk_refuses_a_submit_and_evicts_nothing(tmp_path):
    with Dispatcher(url_of(tmp_path / "q.db")) as d:
        kept = d.submit("t", 1)
        d._node.queue._file.write(lambda connection: connection.execute("PRAGMA max_page_count = 100").fetchall())
        with pytest.raises(StorageError, match="disk is full"):
            d.submit("t", "x" * 1_000_000)
        d.worker("t", echo)
        assert kept.result(PATIENCE) == 1
        assert len(list(d.tasks())) == 1


@pytest.mark.parametrize(("query", "levels"), [("", [2, 1, 2]), ("?synchronous=normal", [1, 1, 1])])
def test_only_a_write_that_says_so_skips_the_flush(tmp_path, query, levels):
    def level(connection):
        return connection.execute("PRAGMA synchronous").fetchone()[0]

    with closing(File(parse(url_of(tmp_path / "q.db") + query))) as file:
        assert [file.write(level, flush=flush) for flush in (True, False, True)] == levels


@pytest.mark.parametrize("bad", [None, "c"])
def test_waiting_writers_share_a_commit_and_fail_alone(tmp_path, bad):
    statements, let_go = [], threading.Event()

    def hold(connection):
        connection.set_trace_callback(statements.append)
        let_go.wait(PATIENCE)

    def add(name):
        def work(connection):
            connection.execute("INSERT INTO gates VALUES (?, '{}')", (name,))
            if name == bad:
                raise KeyError(name)

        file.write(work)

    with closing(File(parse(url_of(tmp_path / "q.db")))) as file, ThreadPoolExecutor(5) as pool:
        pool.submit(file.write, hold)
        eventually(lambda: file._committing)
        futures = {name: pool.submit(add, name) for name in "abcd"}
        eventually(lambda: len(file._jobs) == 4)
        let_go.set()
        stored = [name for name, future in futures.items() if future.exception(PATIENCE) is None]
        assert stored == [name for (name,) in file.execute("SELECT type FROM gates")]
    assert stored == [name for name in "abcd" if name != bad]
    assert statements.count("COMMIT") == (4 if bad else 2)
