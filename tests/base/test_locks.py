import pytest

from hermes_synapse._base.locks import LockBusyError, file_lock


def test_a_lock_has_one_holder_at_a_time(tmp_path):
    path = tmp_path / "new" / "lock"
    for _ in range(2):
        with file_lock(path, timeout=0), pytest.raises(LockBusyError, match="holds"), file_lock(path, timeout=0):
            pass
