import os
import subprocess
import sys

import pytest

from tests.support.programs import CLI, run_cli


def test_a_pipe_carries_utf8_and_plain_line_ends_whatever_the_locale():
    done = run_cli("杭州", stdin=b"", env={**os.environ, "PYTHONIOENCODING": "cp1252"})
    assert "杭州".encode() in done.stderr
    assert b"\r" not in done.stderr + run_cli("--help", stdin=b"").stdout


def test_arguments_arrive_as_they_were_typed():
    assert "'$HOME %HOME%'" in run_cli("$HOME %HOME%").stderr


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_reader_that_has_seen_enough_ends_the_command_quietly(unbuffered):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([*CLI, "redact"], env={**os.environ, "PYTHONUNBUFFERED": unbuffered}, **pipes) as process:
        process.stdout.close()
        process.stdin.write(b"one line\n")
        process.stdin.close()
        assert (process.stderr.read(), process.wait()) == (b"", 1)


def test_the_null_device_is_no_terminal():
    code = "import sys; from hermes_synapse.cli.streams import is_terminal; print(is_terminal(sys.stdin))"
    assert subprocess.check_output([sys.executable, "-c", code], stdin=subprocess.DEVNULL).strip() == b"False"


def test_stdout_finishes_an_interrupted_write_even_if_python_is_told_not_to_buffer():
    code = "import sys, hermes_synapse.cli.streams as s; s.prepare_streams(); print(type(sys.stdout.buffer).__name__)"
    assert subprocess.check_output([sys.executable, "-u", "-c", code]).strip() == b"BufferedWriter"
