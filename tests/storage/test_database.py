import logging
import os
import random
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from hermes_synapse import InputError, StorageError
from hermes_synapse.storage import Database, Format, Legacy, database
from tests.support.stores import NOTES, add_note, bytes_on_disk, notes

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX modes, limits or fork")


@pytest.fixture
def path(tmp_path):
    # Windows allows no "?" in a name.
    return tmp_path / ("a folder#%" if sys.platform == "win32" else "a folder?#%") / "笔记.db"


@pytest.fixture(params=["file", "memory"])
def db(request, path):
    with Database(path if request.param == "file" else None, NOTES) as opened:
        yield opened


def start(code, *arguments):
    prelude = "import sys\nfrom hermes_synapse.storage import Database\nfrom tests.support.stores import *\n"
    command = [sys.executable, "-c", prelude + code, *map(str, arguments)]
    return subprocess.Popen(command, cwd=Path(__file__).parents[2], stdout=subprocess.PIPE, text=True)


def plain_sqlite(path, script):
    path.parent.mkdir(exist_ok=True)
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)


def test_a_failed_write_undoes_the_writes_nested_in_it(db):
    with pytest.raises(KeyError), db.write():
        add_note(db, "lost")
        assert notes(db) == ["lost"]
        raise KeyError
    assert notes(db) == []


def test_a_nested_write_can_fail_alone(db):
    with db.write():
        add_note(db, "kept")
        with pytest.raises(KeyError), db.write():
            add_note(db, "lost")
            raise KeyError
    assert notes(db) == ["kept"]


def test_a_write_inside_a_read_is_committed(db):
    with db.read():
        add_note(db, "kept")
    assert notes(db) == ["kept"]


def test_a_read_keeps_its_snapshot(path):
    with Database(path, NOTES) as one, Database(path, NOTES) as other, one.read():
        add_note(other, "later")
        assert notes(one) == []


def test_threads_lose_no_update(db):
    def count_up(_):
        with db.write():
            add_note(db, str(len(notes(db))))
        return len(notes(db))

    with ThreadPoolExecutor(8) as pool:
        assert max(pool.map(count_up, range(200))) == 200
    assert notes(db) == [str(number) for number in range(200)]


def test_processes_create_and_write_one_file_at_once(path):
    code = "db = Database(sys.argv[1], NOTES)\nfor n in range(100): add_note(db, f'{sys.argv[2]} {n}'); notes(db)"
    writers = [start(code, path, number) for number in range(5)]
    assert [(writer.communicate()[0], writer.returncode) for writer in writers] == [("", 0)] * 5
    with Database(path, NOTES) as db:
        assert len(set(notes(db))) == 500


def test_a_killed_writer_loses_nothing_that_it_acknowledged(path):
    code = "db = Database(sys.argv[1], NOTES)\nfor n in range(10**9): add_note(db, str(n)); print(n, flush=True)"
    with start(code, path) as writer:
        acknowledged = [writer.stdout.readline().strip() for _ in range(150)]
        writer.kill()
    with Database(path, NOTES) as db:
        assert notes(db)[:150] == acknowledged


@posix
def test_a_forked_child_outlives_its_parents_connection(path):
    code = """
import os
db = Database(sys.argv[1], NOTES)
(to_child, from_parent), (to_parent, from_child) = os.pipe(), os.pipe()
if os.fork():
    os.read(to_parent, 1); add_note(db, "parent"); db.close(); os.write(from_parent, b"."); os.wait()
else:
    add_note(db, "child"); os.write(from_child, b"."); os.read(to_child, 1); add_note(db, "child again"); os._exit(0)
"""
    start(code, path).communicate()
    with Database(path, NOTES) as db:
        assert notes(db) == ["child", "parent", "child again"]


@pytest.mark.skipif(sys.platform != "linux", reason="counts descriptors in /proc")
def test_threads_that_come_and_go_leave_no_connections(path):
    def descriptors():
        return sum(os.path.realpath(entry).startswith(str(path)) for entry in Path("/proc/self/fd").iterdir())

    with Database(path, NOTES) as db:
        for _ in range(50):
            thread = threading.Thread(target=add_note, args=(db, "note"))
            thread.start()
            thread.join()
        assert descriptors() == 3  # the file, its WAL and its shared memory
    assert descriptors() == 0


def test_a_closed_database_says_so(db):
    db.close()
    with pytest.raises(StorageError, match="is closed"):
        notes(db)


def test_a_lock_that_is_never_released_ends_in_a_clear_error(path):
    with Database(path, NOTES) as holder, Database(path, NOTES, timeout=0.1) as waiter, holder.write():
        with pytest.raises(StorageError, match="another program has held"):
            add_note(waiter, "late")
        assert notes(waiter) == []


@posix
def test_the_file_and_its_wal_are_private(path):
    with Database(path, NOTES) as db:
        add_note(db, "note")
        assert [file.stat().st_mode & 0o777 for file in path.parent.iterdir()] == [0o600] * 3


@pytest.mark.parametrize(("level", "number"), [("NORMAL", 1), ("FULL", 2)])
def test_it_runs_in_wal_mode_at_the_stated_level(path, level, number):
    with Database(path, NOTES, synchronous=level) as db, db.read() as connection:
        assert connection.execute("PRAGMA journal_mode").fetchone() == ("wal",)
        assert connection.execute("PRAGMA synchronous").fetchone() == (number,)


def later_format(*migrations):
    return Format(NOTES.name, NOTES.application_id, [*NOTES.migrations, *migrations])


def test_a_migration_runs_once_however_many_open_the_file(path):
    Database(path, NOTES).close()
    layout = later_format(lambda connection: connection.execute("INSERT INTO notes (text) VALUES ('migrated')"))
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda _: Database(path, layout).close(), range(6)))
    with Database(path, layout) as db:
        assert notes(db) == ["migrated"]


def test_a_failed_migration_leaves_the_old_format(path):
    Database(path, NOTES).close()
    with pytest.raises(ZeroDivisionError):
        Database(path, later_format(lambda connection: connection.execute("DROP TABLE notes"), lambda _: 1 / 0))
    with Database(path, NOTES) as db:
        assert notes(db) == []


def test_a_newer_format_is_refused_even_by_one_who_had_the_file_open(path):
    with Database(path, NOTES) as old:
        Database(path, later_format(lambda _: None)).close()
        with pytest.raises(StorageError, match="newer"):
            add_note(old, "note")
    before = bytes_on_disk(path)
    with pytest.raises(StorageError, match=r"format 2.*upgrade"):
        Database(path, NOTES)
    assert bytes_on_disk(path) == before


@pytest.mark.parametrize("script", ["CREATE TABLE theirs (x)", "PRAGMA application_id = 7", "PRAGMA user_version = 9"])
def test_someone_elses_database_is_left_alone(path, script):
    plain_sqlite(path, script)
    before = bytes_on_disk(path), path.stat().st_mode
    with pytest.raises(StorageError, match="is not a notebook"):
        Database(path, NOTES)
    assert (bytes_on_disk(path), path.stat().st_mode) == before


@pytest.mark.parametrize(
    "damage",
    [lambda _: b"Dear diary\n" * 99, lambda data: data[:5000], lambda data: data[:4096] + b"\xff" * (len(data) - 4096)],
)
def test_a_damaged_file_is_named_and_left_alone(path, damage):
    with Database(path, NOTES) as db:
        add_note(db, "note")
    path.write_bytes(damaged := damage(path.read_bytes()))
    with pytest.raises(StorageError, match=r"笔记\.db is damaged"), Database(path, NOTES) as db:
        add_note(db, "another")
    assert bytes_on_disk(path) == damaged


def test_a_path_that_cannot_be_a_file_is_refused(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(StorageError, match="cannot be opened"):
        Database(tmp_path, NOTES)
    with pytest.raises(StorageError, match="cannot create"):
        Database(tmp_path / "file" / "notes.db", NOTES)
    with pytest.raises(InputError, match="needs the path"):
        Database("", NOTES)


def test_a_full_database_changes_nothing_and_recovers(db):
    add_note(db, "kept")
    with pytest.raises(StorageError, match="disk is full"), db.write() as connection:
        connection.execute("PRAGMA max_page_count = 20")
        add_note(db, "lost")
        add_note(db, "word " * 100_000)
    add_note(db, "later")
    assert notes(db) == ["kept", "later"]


@posix
def test_a_write_that_the_system_refuses_changes_nothing(path):
    code = """
import resource
db = Database(sys.argv[1], NOTES)
resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))
try: add_note(db, "word " * 100_000)
except Exception as error: print(type(error).__name__, "disk is full" in str(error))
add_note(db, "later"); print(notes(db))
"""
    assert start(code, path).communicate()[0].splitlines() == ["StorageError True", "['later']"]


def test_an_index_is_rebuilt_only_when_its_builder_changes(db):
    for version in ("1", "1", "2", "2"):
        db.require_index("words", version, lambda _, version=version: add_note(db, version))
    assert notes(db) == ["1", "2"]


def erase_notes(db, condition):
    with db.write() as connection:
        connection.execute(f"DELETE FROM notes WHERE {condition}")
        connection.execute(f"DELETE FROM words WHERE {condition}")
        db.erase(lambda connection: connection.execute("INSERT INTO words (words) VALUES ('rebuild')"))


def test_erased_rows_leave_the_file_the_index_and_the_wal(path):
    chance = random.Random(1)
    with Database(path, NOTES) as db:
        with db.write():
            for row in chance.sample(range(2000), 2000):
                add_note(db, f"{'gone' if row % 2 else 'kept'}{row} {'x' * chance.randrange(200)}", row)
        erase_notes(db, "rowid % 2")
        assert not db.erasure_pending
        assert b"gone" not in bytes_on_disk(path)
        assert len(notes(db)) == 1000


@pytest.mark.parametrize("finisher", ["a later write", "the next opening"])
def test_a_reader_postpones_erasing_and_that_is_reported(path, monkeypatch, caplog, finisher):
    monkeypatch.setattr(database, "_READER_WAIT_SECONDS", 0.0)
    monkeypatch.setattr(database, "_RETRY_SECONDS", -1.0)
    with Database(path, NOTES) as db, Database(path, NOTES) as reader:
        add_note(db, "gone")
        with reader.read():
            erase_notes(db, "true")
        assert db.erasure_pending
        assert "still on disk" in caplog.text
        if finisher == "a later write":
            add_note(db, "later")
            assert not db.erasure_pending
        else:
            Database(path, NOTES).close()
        assert b"gone" not in bytes_on_disk(path)


ORIGINAL = """
PRAGMA journal_mode = WAL; PRAGMA secure_delete = OFF;
CREATE VIRTUAL TABLE memory_fts USING fts5(content); CREATE TABLE notes (old);
INSERT INTO memory_fts VALUES ('the word is swordfish');
"""


def taking_over(take_in):
    def recognise(connection):
        return bool(connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'memory_fts'").fetchone())

    return Format(NOTES.name, NOTES.application_id, NOTES.migrations, Legacy(recognise, take_in))


def test_an_unversioned_file_is_taken_over_once_and_its_backup_named(path, caplog):
    def take_in(original, db):
        for (text,) in original.execute("SELECT content FROM memory_fts"):
            add_note(db, text.replace("swordfish", "hidden"))

    plain_sqlite(path, ORIGINAL)
    Path(f"{path}.original").write_text("an earlier backup")
    with caplog.at_level(logging.WARNING), ThreadPoolExecutor(4) as pool:
        opened = list(pool.map(lambda _: Database(path, taking_over(take_in)), range(4)))
    (backup,) = [db.backup for db in opened if db.backup]
    assert notes(opened[0]) == ["the word is hidden"]
    assert b"swordfish" not in bytes_on_disk(path)
    for db in opened:
        db.close()
    assert backup.name == f"{path.name}.original-2"
    assert str(backup) in caplog.text
    with closing(sqlite3.connect(backup)) as connection:
        assert connection.execute("SELECT * FROM memory_fts('swordfish')").fetchall() == [("the word is swordfish",)]


def test_a_failed_takeover_leaves_the_original(path):
    plain_sqlite(path, ORIGINAL)
    before = bytes_on_disk(path)
    with pytest.raises(ZeroDivisionError):
        Database(path, taking_over(lambda *_: 1 / 0))
    assert list(path.parent.iterdir()) == [path]
    assert bytes_on_disk(path) == before


def test_sqlites_name_for_no_file_does_not_become_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="None to keep it in memory"):
        Database(":memory:", NOTES)
