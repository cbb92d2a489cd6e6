import sys

import pytest

from tests.support.capped import run_capped


def test_the_cap_stops_what_is_larger_and_nothing_smaller():
    if sys.platform != "linux" or "unlimited" in run_capped("print(open('/proc/self/limits').readlines()[3])").stdout:
        pytest.skip("this system does not cap a process's memory")
    assert run_capped("print(len(bytearray(30 << 20)))", megabytes=64).stdout == f"{30 << 20}\n"
    with pytest.raises(AssertionError, match="more than 64 MB"):
        run_capped("bytearray(65 << 20)", megabytes=64)


def test_the_command_line_runs_under_it():
    assert run_capped(["redact"], stdin="ana@example.org", megabytes=64).stdout == "[REDACTED:email]"
