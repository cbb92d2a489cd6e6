"""Small formats to test storage with, and a look at what a store has left on disk."""

import subprocess
import sys

from hermes_synapse.memory.messages import create_message_tables
from hermes_synapse.storage import Format


def _create(connection):
    connection.execute("CREATE TABLE notes (row INTEGER PRIMARY KEY, text TEXT)")
    connection.execute("CREATE VIRTUAL TABLE words USING fts5(text)")


NOTES = Format("notebook", 0x4E4F5445, [_create])
MESSAGES = Format("message store", 0x4D534753, [create_message_tables])


def add_note(db, text, row=None):
    with db.write() as connection:
        row = connection.execute("INSERT INTO notes VALUES (?, ?)", (row, text)).lastrowid
        connection.execute("INSERT INTO words (rowid, text) VALUES (?, ?)", (row, text))


def notes(db):
    with db.read() as connection:
        return [text for (text,) in connection.execute("SELECT text FROM notes ORDER BY row")]


def bytes_on_disk(path):
    """A database and its WAL. Another process reads them, since opening them here would drop SQLite's locks."""
    code = (
        "import os, sys\nfor n in filter(os.path.exists, sys.argv[1:]): sys.stdout.buffer.write(open(n, 'rb').read())"
    )
    return subprocess.check_output([sys.executable, "-IS", "-c", code, str(path), f"{path}-wal"])
