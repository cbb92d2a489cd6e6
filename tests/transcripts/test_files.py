"""Finding and opening a host's files, whatever state they are in."""

import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from hermes_synapse.errors import InputError, StorageError
from hermes_synapse.transcripts import UNDATED, Curated, open_source
from tests.support.hermes import StateDb


def texts(path):
    return [turn.text for turn in open_source(path).turns()]


def make(path, script):
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(script)
    return path


def in_another_process(code, *arguments):
    done = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


@pytest.mark.parametrize("name", ["a b#c%41&mode=rw", "家'é", *(["what?"] if os.name != "nt" else [])])
def test_odd_characters_in_the_path(tmp_path, name):
    db = StateDb(tmp_path / name).chat("s", "hello")
    assert texts(db.home) == texts(db.path) == ["hello"]


def test_reading_changes_no_byte_and_sees_only_what_the_host_committed(db):
    db.chat("s", "old")
    with closing(sqlite3.connect(db.path)) as host:
        insert = "INSERT INTO messages (session_id, role, content, timestamp) VALUES ('s', 'user', ?, 1)"
        with host:
            host.execute(insert, ["in the log"])
        host.execute(insert, ["not committed"])
        before = db.path.stat().st_mtime_ns
        assert texts(db.path) == ["old", "in the log"]
        assert db.path.stat().st_mtime_ns == before


def test_reading_inside_the_host_keeps_the_hosts_locks(db):
    count = """if True:
        import sqlite3, sys
        connection = sqlite3.connect(sys.argv[1])
        print(*connection.execute("SELECT count(*) FROM messages"))
        connection.close()"""
    with closing(sqlite3.connect(db.chat("s", "one").path, isolation_level=None)) as host:
        insert = "INSERT INTO messages (session_id, role, content, timestamp) VALUES ('s', 'user', 'x', 1)"
        host.execute(insert)
        for path in (db.home, db.path):
            source = open_source(path)
            source.turns(), source.curated(), source.revisions(), source.requests()
        assert in_another_process(count, db.path) == "(2,)"  # without the locks, this would delete the live log
        host.execute(insert)
        assert in_another_process(count, db.path) == "(3,)"


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX permissions")
@pytest.mark.parametrize(
    "copied", [["state.db"], ["state.db", "state.db-wal"], ["state.db", "state.db-wal", "state.db-shm"]]
)
def test_a_backup_in_a_read_only_folder(db, copied):
    with tempfile.TemporaryDirectory() as backup, closing(sqlite3.connect(db.chat("s", "old").path)) as host:
        with host:
            host.execute("INSERT INTO messages (session_id, role, content, timestamp) VALUES ('s', 'user', 'new', 1)")
        for name in copied:
            Path(shutil.copy(db.home / name, backup)).chmod(0o444)
        Path(backup).chmod(0o555)
        code = """if True:
            import os, sys
            from hermes_synapse.transcripts import open_source
            if os.geteuid() == 0:  # permissions do not bind root
                os.setuid(65534)
            print(*(turn.text for turn in open_source(sys.argv[1]).turns()))"""
        assert in_another_process(code, backup) == ("old new" if len(copied) > 1 else "old")
        assert {file.name for file in Path(backup).iterdir()} == set(copied)


def test_an_older_and_a_newer_schema(tmp_path):
    file = make(
        tmp_path / "copy.sqlite",
        """CREATE TABLE sessions (id, source, user_id, hidden);
        CREATE TABLE messages (id INTEGER PRIMARY KEY, novelty, session_id, role, content, timestamp);
        INSERT INTO sessions VALUES ('a', 'local', NULL, 0), ('b', 'telegram', 5, 0);
        INSERT INTO messages VALUES (1, 0, 'a', 'user', 'mine', 9), (2, 0, 'b', 'user', 7, 9),
            (3, 0, 'c', 'user', 'x', 9)""",
    )
    source = open_source(file)
    assert [(turn.text, turn.origin.peer) for turn in source.turns()] == [("mine", "local"), ("7", "telegram:5")]
    assert (source.requests(), list(source.revisions())) == ([], ["a", "b"])


def test_the_legacy_layouts(tmp_path):
    make(
        tmp_path / "state.db",
        "CREATE TABLE memory (target, content); INSERT INTO memory VALUES ('user', 'u'), ('memory', 'm')",
    )
    file = make(
        tmp_path / "hermes_sessions.db",
        """CREATE TABLE sessions (session_key, role, content);
        INSERT INTO sessions VALUES ('main', 'user', 'a'), ('agent:main:main', 'Assistant', 'b'), ('main', 'tool', 'x'),
            ('agent:main:telegram:dm:5', 'user', 'c'), ('agent:main:cron:7', 'user', 'd'),
            ('telegram:6', 'user', 'e')""",
    )
    source = open_source(tmp_path)
    assert [(t.text, t.origin.peer, t.origin.automated, t.time) for t in source.turns()] == [
        ("a", "local", False, UNDATED),
        ("b", "local", False, UNDATED),
        ("c", "telegram:5", False, UNDATED),
        ("d", "local", True, UNDATED),
        ("e", "telegram:6", False, UNDATED),
    ]
    assert source.curated() == Curated(("u",), ("m",))
    before = source.revisions()
    make(file, "UPDATE sessions SET content = 'A' WHERE content = 'a'")
    assert [name for name, stamp in source.revisions().items() if stamp != before[name]] == ["main"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_memory_files_as_editors_save_them(db, encoding):
    (db.home / "memories").mkdir()
    (db.home / "memories" / "MEMORY.md").write_bytes("two\r\nlines\r\n § \r\n\r\nsiehe § 12\r\n§\r\n".encode(encoding))
    assert open_source(db.path).curated() == Curated(memory=("two\nlines", "siehe § 12"))


def test_an_unreadable_memory_file_is_reported_and_the_other_is_read(db):
    (db.curate(user=["fine"]).home / "memories" / "MEMORY.md").write_bytes(b"caf\xe9")
    source = open_source(db.home)
    assert source.curated() == Curated(user=("fine",))
    assert "MEMORY.md, line 1" in source.notes[0]


def test_a_home_without_conversations_says_so(tmp_path):
    source = open_source(tmp_path)
    assert (source.turns(), source.revisions()) == ([], {})
    assert source.notes == [f"{tmp_path} holds no conversations yet"]


def test_a_wrong_path_is_refused_by_name(tmp_path):
    (tmp_path / "notes.txt").write_text("plain words, " * 100)
    make(tmp_path / "shop.db", "CREATE TABLE orders (id)")
    causes = {
        "absent": "does not exist",
        "notes.txt": "not an SQLite",
        "shop.db": "is not a Hermes",
        "": "is not a Hermes",
    }
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            open_source(tmp_path / name)
    assert not (tmp_path / "absent").exists()


def test_a_damaged_database_is_an_error_not_an_empty_history(db):
    data = db.chat("s", *["words " * 200] * 50).path.read_bytes()
    db.path.write_bytes(data[: len(data) // 2])
    with pytest.raises(StorageError, match=r"state\.db"):
        texts(db.home)
