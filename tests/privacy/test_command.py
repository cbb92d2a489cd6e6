"""`hermes-synapse redact`."""

import subprocess

import pytest

from tests.support.programs import CLI, run_cli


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
