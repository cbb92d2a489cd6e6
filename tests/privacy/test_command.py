"""`hermes-synapse redact`."""

import subprocess

import pytest

from hermes_synapse import InputError
from hermes_synapse.privacy import Redactor
from hermes_synapse.privacy.encoded import redact_encoded
from tests.support.programs import CLI, run_cli

TEXT = "one\r\nmy password is Falcon2041\r密码是Falcon2041。😀\nlast line"
REDACTED = TEXT.replace("Falcon2041", "[REDACTED:password]")


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_encoding_and_line_ends_are_kept(encoding, mark):
    result = run_cli("redact", stdin=(mark + TEXT).encode(encoding))
    assert (result.returncode, result.stdout) == (0, (mark + REDACTED).encode(encoding))


@pytest.mark.parametrize(
    ("opening", "encoding", "closing"),
    [
        (b"\x80\xff\0 ", "utf-8", b" \xe5\xaf"),
        (b"\xff\xfe\0\xdc", "utf-16-le", b"\0\xd8x"),
        (b"\0\0\xfe\xff", "utf-32-be", b"\1"),
    ],
)
def test_invalid_bytes_pass_through(opening, encoding, closing):
    data = opening + TEXT.encode(encoding) + closing
    output = b"".join(redact_encoded(Redactor(), (bytes([byte]) for byte in data), "file"))
    assert output == opening + REDACTED.encode(encoding) + closing


def test_a_password_in_a_legacy_encoding_goes():
    output = redact_encoded(Redactor(), ["Grüße, a senha é Grün2041".encode("cp1252")], "file")
    assert b"".join(output).decode("cp1252") == "Grüße, a senha é [REDACTED:password]"


def test_broken_utf_32_is_named():
    with pytest.raises(InputError, match="file begins as UTF-32"):
        list(redact_encoded(Redactor(), [b"\0\0\xfe\xff\xff\xff\xff\xff"], "file"))


def test_files_options_and_settings(tmp_path, hermes_home, monkeypatch):
    monkeypatch.setenv("HERMES_SENSITIVE_FILTER_ENABLED", "false")
    hermes_home.mkdir()
    (hermes_home / "synapse.yaml").write_text("privacy:\n  patterns: {ticket: 'T-[0-9]+'}\n")
    (tmp_path / "a").write_bytes(b"T-1 a@example.net\n")
    (tmp_path / "empty").write_bytes(b"")
    options = ["--allow", "email", "--pattern", "room=R=[0-9]"]
    result = run_cli("redact", *options, tmp_path / "a", tmp_path / "empty", "-", stdin="R=7 pw: Falcon2041")
    assert result.stdout == "[REDACTED:ticket] a@example.net\n[REDACTED:room] pw: [REDACTED:password]"
    assert {"ticket", "email"} <= set(run_cli("redact", "--kinds").stdout.split())


@pytest.mark.parametrize("arguments", [["missing.txt"], ["--pattern", "a"], ["--pattern", "a=("], ["--allow", "all"]])
def test_bad_usage_prints_nothing(arguments):
    result = run_cli("redact", *arguments, stdin="text")
    assert (result.returncode, result.stdout) == (2, "")
    assert "Error" in result.stderr


def test_lines_come_out_while_the_pipe_is_open():
    with subprocess.Popen([*CLI, "redact"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(b"write to a@example.net today\n")
        process.stdin.flush()
        assert process.stdout.readline() == b"write to [REDACTED:email] today\n"
