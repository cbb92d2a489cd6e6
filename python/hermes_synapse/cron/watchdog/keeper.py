"""Runs a tunnel command for as long as its own stdin is open. A program, which imports only the standard library.

The system closes that pipe however the watchdog ends, so no orphan is left holding the tunnel's port. Windows needs
none of this: there a tree of processes ends with its owner.
"""

import os
import signal
import subprocess
import sys
import threading


def _follow_watchdog() -> None:
    os.read(0, 1)
    if sys.platform != "win32":
        os.killpg(os.getpid(), signal.SIGKILL)  # A stopped process would ignore anything gentler.


def _keep(command: list[str]) -> None:
    # The tunnel's stdin stays open, because some commands end with it.
    tunnel = subprocess.Popen(command, stdin=subprocess.PIPE)
    threading.Thread(target=_follow_watchdog, daemon=True).start()
    status = tunnel.wait()
    sys.exit(status if status >= 0 else 128 - status)


if __name__ == "__main__":
    _keep(sys.argv[1:])
