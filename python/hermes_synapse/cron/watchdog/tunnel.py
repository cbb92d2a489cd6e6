"""One run of the tunnel command."""

import re
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import IO, cast

from hermes_synapse.cron.watchdog import keeper
from hermes_synapse.cron.watchdog.probe import FORBIDDEN
from hermes_synapse.dispatch.process_tree import ProcessTree

# What a tunnel prints names hosts and users, so only these words for it reach the log.
_CAUSES = (
    (rb"(?:error|errno)\W{1,3}10013|access permissions|(?:bind|connect to host) .*permission denied", FORBIDDEN),
    (rb"host key verification failed", "the server's key is unknown or has changed"),
    (rb"permission denied|authentication fail", "the server refused the login"),
    (rb"address already in use", "another program holds the local port"),
    (rb"could not resolve", "the server's name is not known"),
    (rb"open failed", "the server cannot reach the service"),
    (rb"connection refused|timed out|unreachable|no route", "the server cannot be reached"),
)


class Tunnel:
    def __init__(self, command: Sequence[str]) -> None:
        self.cause = ""
        """The last trouble that the command reported, if it is of a known kind."""
        self._tree = ProcessTree(
            command if sys.platform == "win32" else [sys.executable, "-I", "-S", keeper.__file__, *command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        self._reader = threading.Thread(target=self._read, name="synapse-tunnel", daemon=True)
        self._reader.start()

    def wait(self, seconds: float) -> int | None:
        """The exit status as soon as there is one, or None after `seconds`."""
        with suppress(subprocess.TimeoutExpired):
            return self._tree.root.wait(seconds)
        return None

    def close(self) -> None:
        self._tree.kill()
        cast(IO[bytes], self._tree.root.stdin).close()
        self._tree.root.wait()
        self._tree.release()
        self._reader.join(0.2)

    def _read(self) -> None:
        with cast(IO[bytes], self._tree.root.stdout) as output:
            while line := output.readline(1024).lower():
                self.cause = next((cause for pattern, cause in _CAUSES if re.search(pattern, line)), self.cause)
