"""Finds what a piece of work leaves behind when it is done again and again."""

import ctypes
import gc
import mmap
import sys
import time
from pathlib import Path

from tests.support.platforms import QEMU

SLACK = {"objects": 30, "references": 0, "blocks": 300, "C heap": 64_000, "resident": 16_000_000}
"""For caches and tables that settle. It does not grow with the length of a run, so a long run finds a slow leak."""

_WARM_UP, _SAMPLES = 4, 3
_C = ctypes.CDLL(None) if sys.platform == "linux" else None
# CPython's cache of attributes keeps up to 4,096 names alive, and takes minutes to fill.
_clear_caches = getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache


class _Mallinfo(ctypes.Structure):
    _fields_ = [("numbers", ctypes.c_size_t * 10)]


def usage(watched):
    _clear_caches()
    gc.collect()
    used = {
        "objects": len(gc.get_objects()),
        "references": sum(map(sys.getrefcount, watched)),
        "blocks": sys.getallocatedblocks(),
    }
    # Under AddressSanitizer the heap is not the C library's, and freed memory stays resident.
    if hasattr(_C, "mallinfo2") and not hasattr(_C, "__asan_init"):
        _C.mallinfo2.restype = _Mallinfo
        numbers = _C.mallinfo2().numbers
        used["C heap"] = numbers[4] + numbers[7]  # in blocks that are mapped alone, and in all others
        if not QEMU:  # where it would be the emulator's
            used["resident"] = int(Path("/proc/self/statm").read_bytes().split()[1]) * mmap.PAGESIZE
    return used


def leaks(work, watched=(), *, seconds=0.0):
    """What grows by more than its slack while `work()` is repeated, and by how much.

    `watched` are objects whose references are counted.
    """

    def lowest():
        samples = [(work(), usage(watched))[1] for _ in range(_SAMPLES)]
        return {name: min(sample[name] for sample in samples) for name in samples[0]}

    for _ in range(_WARM_UP):
        work()
    before, deadline = lowest(), time.monotonic() + seconds
    while True:
        work()
        if time.monotonic() >= deadline:
            break
    return {name: growth for name, used in lowest().items() if (growth := used - before[name]) > SLACK[name]}
