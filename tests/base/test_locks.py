import subprocess
import sys

import pytest

from hermes_synapse._base.locks import LockBusyError, file_lock


def test_a_lock_has_one_holder_at_a_time(tmp_path):
    path = tmp_path / "new" / "lock"
    for _ in range(2):
        with file_lock(path, timeout=0), pytest.raises(LockBusyError, match="holds"), file_lock(path, timeout=0):
            pass


def test_a_lock_is_free_again_when_its_holder_dies(tmp_path):
    code = (
        "import os, pathlib, sys; from hermes_synapse._base.locks import file_lock\n"
        "with file_lock(pathlib.Path(sys.argv[1])): print(flush=True); sys.stdin.read(); os._exit(0)"
    )
    path = tmp_path / "lock"
    with subprocess.Popen([sys.executable, "-c", code, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline()
        with pytest.raises(LockBusyError), file_lock(path, timeout=0.02):
            pass
    with file_lock(path):
        pass
