"""The standard streams, made to behave alike on every system."""

import errno
import io
import os
import stat
import sys
from contextlib import suppress
from typing import IO, TYPE_CHECKING

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer


def prepare_streams() -> None:
    """Pipes carry UTF-8 and `\\n` whatever the locale, so that Chinese survives a redirect on Windows and in cron."""
    if sys.platform == "win32" and sys.stdout and sys.stdout is sys.__stdout__ and stat.S_ISFIFO(os.fstat(1).st_mode):
        pipe = io.BufferedWriter(_WindowsPipe(1, "w", closefd=False))
        sys.stdout = io.TextIOWrapper(pipe, "utf-8", line_buffering=True)
    elif sys.stdout is sys.__stdout__ and isinstance(getattr(sys.stdout, "buffer", None), io.FileIO):
        # Under PYTHONUNBUFFERED, Python drops the rest of a write that a signal has interrupted.
        file = io.BufferedWriter(io.FileIO(1, "w", closefd=False))
        sys.stdout = io.TextIOWrapper(file, "utf-8", line_buffering=True)
    if sys.stdin is None:  # It was closed, as some schedulers leave it.
        sys.stdin = io.TextIOWrapper(io.BytesIO(), "utf-8")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="\n")


def drop_unwritable(stream: IO[str] | None) -> None:
    """Give up what `stream` cannot write. Otherwise Python would try again as it exits, and complain."""
    if stream is None or stream.closed:
        return
    try:
        stream.flush()
    except OSError:
        with suppress(OSError):
            stream.close()


def is_terminal(stream: IO[str] | None) -> bool:
    """`isatty`, which on Windows is also true of NUL, where a scheduler or a script leads an unwanted stream."""
    if stream is None or not stream.isatty():
        return False
    if sys.platform == "win32":
        import ctypes
        import msvcrt

        handle = ctypes.c_void_p(msvcrt.get_osfhandle(stream.fileno()))
        return bool(ctypes.windll.kernel32.GetConsoleMode(handle, ctypes.byref(ctypes.c_uint32())))
    return True


class _WindowsPipe(io.FileIO):
    """Windows says "invalid argument" when the reader has gone. click ends quietly only on a broken pipe."""

    def write(self, data: "ReadableBuffer") -> int:
        try:
            return super().write(data)
        except OSError as error:
            if error.errno == errno.EINVAL:
                raise BrokenPipeError(errno.EPIPE, os.strerror(errno.EPIPE)) from None
            raise
