import os
import subprocess
from importlib.metadata import version
from pathlib import Path

import pytest

from tests.support.programs import CLI, run_cli


def test_the_version_is_that_of_the_installed_package():
    assert version("hermes-synapse") in run_cli("--version").stdout


def test_an_unknown_command_is_bad_usage():
    done = run_cli("nonesuch")
    assert (done.returncode, done.stdout) == (2, "")
    assert "nonesuch" in done.stderr


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_behind_stdout_is_one_line():
    with Path("/dev/full").open("wb") as full:
        done = subprocess.run([*CLI, "--version"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (1, "Error: No space left on device\n")


@pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")
def test_a_closed_stdin_reads_as_empty():
    done = subprocess.run(["sh", "-c", '"$@" <&-', "sh", *CLI, "redact"], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
