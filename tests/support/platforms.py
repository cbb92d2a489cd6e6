"""How the platforms that wheels are tested on differ."""

import ctypes
import importlib
import os
import platform
import sys
from pathlib import Path

SLOWDOWN = float(os.environ.get("SYNAPSE_TEST_SLOWDOWN", 1))
"""Stretches the longest that tests wait, for an emulator or a slow machine."""

MUSL = sys.platform == "linux" and platform.libc_ver()[0] != "glibc"
QEMU = platform.machine() == "aarch64" and "vendor_id" in Path("/proc/cpuinfo").read_text()
WINE = sys.platform == "win32" and hasattr(ctypes.CDLL("ntdll"), "wine_get_version")
_INTEL_MAC = sys.platform == "darwin" and platform.machine() == "x86_64"

# Where cibuildwheel installs the `test-portable` extra instead of `test`.
_PORTABLE = MUSL or (_INTEL_MAC and sys.version_info >= (3, 14))


def import_unportable(name):
    """Import onnxruntime or re2. The test is skipped only on a platform where that cannot be done."""
    import pytest  # Benchmarks and the install check use this module where there is no pytest.

    if name == "onnxruntime" and QEMU:
        pytest.skip("onnxruntime crashes when qemu shows it the /proc/cpuinfo of an x86-64 machine")
    if _PORTABLE:
        return pytest.importorskip(name, reason=f"{name} is left out here, because some wheels are lacking")
    return importlib.import_module(name)
