"""A Windows job object: all that a process starts stays in it, even once its parent has ended."""

import ctypes
import sys
import threading
from ctypes import c_int64, c_size_t, c_uint32, c_uint64, c_void_p

assert sys.platform == "win32"

_EXTENDED_LIMITS = 9  # JobObjectExtendedLimitInformation
_KILL_ON_CLOSE = 0x2000
_PROCESS_RIGHTS = 0x0001 | 0x0100 | 0x0800  # to end it, to set its quota, to resume it

# Copies of our own, since argument types that are set on `ctypes.windll` would be set for the host too.
_kernel, _native = ctypes.WinDLL("kernel32", use_last_error=True), ctypes.WinDLL("ntdll")
_kernel.CreateJobObjectW.restype = _kernel.OpenProcess.restype = c_void_p


class _Limits(ctypes.Structure):
    """JOBOBJECT_EXTENDED_LIMIT_INFORMATION"""

    _fields_ = (
        ("times", c_int64 * 2),
        ("flags", c_uint32),
        ("working_set", c_size_t * 2),
        ("processes", c_uint32),
        ("affinity", c_size_t),
        ("classes", c_uint32 * 2),
        ("io", c_uint64 * 6),
        ("memory", c_size_t * 4),
    )


class Job:
    """Until it is released, the system kills what is in it when we end, however that happens."""

    def __init__(self, suspended_pid: int) -> None:
        """Takes in a process that has not begun to run, and so has started nothing, and lets it run."""
        self._lock = threading.Lock()  # The system reuses a closed handle's number, perhaps for another task's job.
        self._handle: c_void_p | None = c_void_p(_checked(_kernel.CreateJobObjectW(None, None)))
        process = c_void_p()
        try:
            self._limit(_KILL_ON_CLOSE)
            process.value = _checked(_kernel.OpenProcess(_PROCESS_RIGHTS, False, suspended_pid))
            _checked(_kernel.AssignProcessToJobObject(self._handle, process))
            # `subprocess` has closed the thread's handle, which ResumeThread would need.
            if status := _native.NtResumeProcess(process):
                raise ctypes.WinError(_native.RtlNtStatusToDosError(status))
        except BaseException:
            _kernel.CloseHandle(self._handle)
            raise
        finally:
            if process:
                _kernel.CloseHandle(process)

    def kill(self) -> None:
        with self._lock:
            if self._handle:
                _kernel.TerminateJobObject(self._handle, 1)

    def release(self) -> None:
        """Leave whatever still runs to itself."""
        with self._lock:
            if self._handle:
                self._limit(0)
                _kernel.CloseHandle(self._handle)
                self._handle = None

    def _limit(self, flags: int) -> None:
        limits = _Limits(flags=flags)
        _checked(
            _kernel.SetInformationJobObject(self._handle, _EXTENDED_LIMITS, ctypes.byref(limits), ctypes.sizeof(limits))
        )


def _checked(result: int | None) -> int:
    if not result:
        raise ctypes.WinError(ctypes.get_last_error())
    return result
