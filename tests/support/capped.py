"""Runs Python code, or the command line, in a process that has little memory."""

import os
import subprocess
import sys

import pytest

# Only Linux enforces this limit. Elsewhere the same work runs without one.
_CAP = """
import sys, threading
threading.stack_size(1 << 20)
if sys.platform == "linux":
    import resource
    resource.setrlimit(resource.RLIMIT_DATA, ({size}, {size}))
"""
_COMMAND_LINE = "import runpy; runpy.run_module('hermes_synapse', run_name='__main__')"


def run_capped(work, *, megabytes=256, stdin="", **options):
    """`work` is Python source, or a list of arguments of `hermes-synapse`. Streams are bytes if `stdin` is.

    The cap counts all that the process allocates, touched or not. Reaching it fails the test.
    """
    if "libasan" in os.environ.get("LD_PRELOAD", ""):
        pytest.skip("ASan cannot map its shadow memory under a cap")
    code, arguments = (work, []) if isinstance(work, str) else (_COMMAND_LINE, map(str, work))
    environment = {**options.pop("env", os.environ), "OPENBLAS_NUM_THREADS": "1", "PYTHONIOENCODING": "utf-8"}
    done = subprocess.run(
        [sys.executable, "-c", _CAP.format(size=megabytes << 20) + code, *arguments],
        input=stdin,
        stdout=options.pop("stdout", subprocess.PIPE),
        stderr=subprocess.PIPE,
        encoding=None if isinstance(stdin, bytes) else "utf-8",
        env=environment,
        **options,
    )
    assert "MemoryError" not in str(done.stderr), f"more than {megabytes} MB were needed:\n{done.stderr}"
    return done
