import os
import threading

import pytest

from hermes_synapse import InputError, StorageError
from hermes_synapse._base.files import decode_text, read_text, write_private

TEXT = "Olá, Mühle\nsecond line 杭州一\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_file_reads_the_same_however_it_was_saved(encoding, line_end):
    assert decode_text(TEXT.replace("\n", line_end).encode(encoding), "f") == TEXT


def test_a_legacy_encoding_is_named_by_line_and_not_guessed():
    with pytest.raises(InputError, match=r"notes\.md, line 2: .*save the file as UTF-8"):
        decode_text("one\nMühle".encode("cp1252"), "notes.md")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"cannot read .*absent"):
        read_text(tmp_path / "absent")


def test_a_private_file_replaces_the_old_one_and_leaves_nothing_else(tmp_path):
    path = tmp_path / "new" / "state.json"
    write_private(path, b"old")
    write_private(path, b"new")
    assert [(file.name, file.read_bytes()) for file in path.parent.iterdir()] == [("state.json", b"new")]
    assert os.name == "nt" or path.stat().st_mode & 0o777 == 0o600


def test_a_failed_write_names_the_file_and_cleans_up(tmp_path):
    (tmp_path / "taken").mkdir()
    with pytest.raises(StorageError, match=r"cannot write .*taken"):
        write_private(tmp_path / "taken", b"x")
    assert [file.name for file in tmp_path.iterdir()] == ["taken"]


def test_a_file_is_replaced_although_a_reader_has_it_open_for_a_moment(tmp_path):
    path = tmp_path / "state.json"
    write_private(path, b"old")
    closing = threading.Timer(0.02, path.open("rb").close)
    closing.start()
    write_private(path, b"new")
    closing.join()
    assert read_text(path) == "new"
