"""The real programs that tests run."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.platforms import SLOWDOWN

ROOT = Path(__file__).resolve().parents[2]
CLI = [sys.executable, "-m", "hermes_synapse"]


def run_cli(*arguments, stdin="", **options):
    """Run `hermes-synapse` in a process of its own. Streams are bytes if `stdin` is, and text otherwise."""
    encoding = None if isinstance(stdin, bytes) else "utf-8"
    command = [*CLI, *map(str, arguments)]
    if "env" in options and os.name == "nt":  # Without it, Windows gives a process no sockets.
        options["env"] = {"SYSTEMROOT": os.environ["SYSTEMROOT"], **options["env"]}
    timeout = 240 * SLOWDOWN
    return subprocess.run(command, input=stdin, capture_output=True, encoding=encoding, timeout=timeout, **options)


def missing(what):
    """A real part is not installed: that fails in CI, and skips elsewhere."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{what} is not installed; see docs/development.md")


def hermes_python():
    """The interpreter of the environment that holds Hermes Agent, which pins its dependencies and so lives apart."""
    folder = Path(os.environ.get("SYNAPSE_TEST_HERMES", ROOT / "build" / "hermes"))
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    return python if python.exists() else missing("Hermes Agent")


def find_program(name):
    """The path of a program, also from /usr/sbin, where Debian puts servers."""
    return shutil.which(name) or shutil.which(name, path="/usr/sbin") or missing(name)
