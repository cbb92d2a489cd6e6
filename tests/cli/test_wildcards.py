import pytest
from click.testing import CliRunner

from hermes_synapse.cli import wildcards
from hermes_synapse.cli.main import cli


@pytest.fixture(autouse=True)
def _logs_on_windows(tmp_path, monkeypatch):
    monkeypatch.setattr(wildcards, "_SHELL_EXPANDS", False)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "folder.log").mkdir()
    for name in ("b.log", "a.log", "[a].log", "c.txt"):
        (tmp_path / name).write_text(f"{name} ")


def redact(*arguments):
    done = CliRunner().invoke(cli, ["redact", *arguments], input="piped ", catch_exceptions=False)
    return done.exit_code, done.stdout


def test_only_file_arguments_are_expanded():
    assert redact("*.log", "-", "c.txt") == (0, "[a].log a.log b.log piped c.txt ")
    assert redact("[a].l?g") == redact("[a].log") == (0, "[a].log ")
    assert redact("--pattern", "name=c.tx*t", "*.txt") == (0, "[REDACTED:name] ")


def test_a_pattern_without_a_match_is_a_missing_file():
    assert redact("a.log", "*.csv") == (2, "")


def test_what_a_shell_has_left_alone_was_quoted(monkeypatch):
    monkeypatch.setattr(wildcards, "_SHELL_EXPANDS", True)
    assert redact("*.log") == (2, "")
