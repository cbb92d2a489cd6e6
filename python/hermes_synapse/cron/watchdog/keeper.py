"""Runs a tunnel command for as long as its own stdin is open. A program, which imports only the standard library.

The system closes that pipe however the watchdog ends, so no orphan is left holding the tunnel's port.
"""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

NO_WINDOW: int = getattr(subprocess, "CREATE_NO_WINDOW", 0)


def kill_tree(keeper: int) -> None:
    """End a keeper and all that it started. A stopped process would ignore anything gentler."""
    with suppress(OSError):  # They have ended already.
        if sys.platform == "win32":
            taskkill = Path(os.environ.get("SYSTEMROOT", r"C:\Windows"), "System32", "taskkill.exe")
            subprocess.run([taskkill, "/T", "/F", "/PID", str(keeper)], capture_output=True, creationflags=NO_WINDOW)
        else:
            os.killpg(keeper, signal.SIGKILL)


def _keep(command: list[str]) -> None:
    def follow_watchdog() -> None:
        os.read(0, 1)
        # On Windows the tree is named by the tunnel, since `taskkill` would be a part of ours.
        kill_tree(tunnel.pid if sys.platform == "win32" else os.getpid())

    # The tunnel's stdin stays open, because some commands end with it.
    tunnel = subprocess.Popen(command, stdin=subprocess.PIPE, creationflags=NO_WINDOW)
    threading.Thread(target=follow_watchdog, daemon=True).start()
    status = tunnel.wait()
    sys.exit(status if status >= 0 else 128 - status)


if __name__ == "__main__":
    _keep(sys.argv[1:])
