"""When to replace the tunnel."""

import faulthandler
import logging
import os
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import NoReturn

from hermes_synapse._base.locks import file_lock
from hermes_synapse.cron.folders import digest, own_file
from hermes_synapse.cron.watchdog.probe import Health, Probe
from hermes_synapse.cron.watchdog.tunnel import Tunnel
from hermes_synapse.dispatch.command import find_program, split_words
from hermes_synapse.errors import InputError, StorageError

_STARTING_INTERVAL = 0.1
_LONGEST_PAUSE = 30.0
_STUCK_SECONDS = 60.0

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class WatchdogSettings:
    """The `watchdog` block."""

    url: str = ""
    command: str = ""
    interval: float = 0.5
    timeout: float = 1.0
    failures: int = 2
    startup: float = 15.0

    def __post_init__(self) -> None:
        if not all(0 < value <= 3600 for value in (self.interval, self.timeout, self.failures, self.startup)):
            raise InputError("the watchdog's interval, timeout, failures and startup must be above 0 and at most 3600")

    def probe(self) -> Probe:
        if not self.url:
            raise InputError("the watchdog needs a health endpoint: set watchdog.url, or run `watchdog --url URL`")
        return Probe(self.url, self.timeout)

    def words(self, given: Sequence[str] = ()) -> Sequence[str]:
        """The tunnel command: `given`, or else that of the settings."""
        words = given or split_words(self.command)
        if not words:
            raise InputError("the watchdog needs a tunnel command: set watchdog.command, or give one after --")
        if (program := find_program(words[0])) is None:
            raise InputError("the first word of the tunnel command is not a program that can be found")
        return [program, *words[1:]]


def watch(command: Sequence[str], settings: WatchdogSettings, home: Path) -> NoReturn:
    """Keep `command` running. Raises LockBusyError if a watchdog of this home already watches the url."""
    watchdog = _Watchdog(command, settings)
    with file_lock(own_file(home, "locks", f"watchdog-{digest(settings.url)}"), timeout=0), _logging_in(home):
        log.info("watching, as process %d", os.getpid())
        try:
            watchdog.run()
        finally:
            faulthandler.cancel_dump_traceback_later()
            log.info("stopped")


class _Watchdog:
    def __init__(self, command: Sequence[str], settings: WatchdogSettings) -> None:
        self._command, self._settings = command, settings
        self._probe = settings.probe()
        self._logged: str | None = None
        self._pause = 0.0

    def run(self) -> NoReturn:
        while True:
            while not self._health().problem:  # Something else serves the url, and so holds the port.
                time.sleep(self._settings.interval)
            log.info("starting the tunnel")
            with closing(Tunnel(self._command)) as tunnel:
                ending = self._follow(tunnel)
            log.warning("%s", ": ".join(filter(None, (ending, tunnel.cause))))
            # Servers ban a client that fails to log in many times a minute.
            time.sleep(self._pause)
            self._pause = min(max(2 * self._pause, 1.0), _LONGEST_PAUSE)

    def _follow(self, tunnel: Tunnel) -> str:
        """Returns when the tunnel has to be replaced, with the reason."""
        settings = self._settings
        deadline, opened, failures = time.monotonic() + settings.startup, False, 0
        while (status := tunnel.wait(settings.interval if opened and not failures else _STARTING_INTERVAL)) is None:
            health = self._health()
            failures = failures + 1 if health.blames_tunnel else 0
            opened = opened or not failures
            if not health.problem:
                self._pause, tunnel.cause = 0.0, ""
            elif opened and failures >= settings.failures:
                return "the tunnel has stopped carrying traffic"
            elif not opened and time.monotonic() > deadline:
                return "the tunnel did not open in time"
        return f"the tunnel ended with status {status}"

    def _health(self) -> Health:
        # A watchdog that hangs ends itself, which frees the lock for the one that the scheduled check starts.
        settings = self._settings
        faulthandler.dump_traceback_later(_STUCK_SECONDS + settings.interval + 3 * settings.timeout, exit=True, file=2)
        health = self._probe()
        if health.problem != self._logged:
            self._logged = health.problem
            log.log(logging.WARNING if health.problem else logging.INFO, "%s", health.problem or "healthy")
        return health


@contextmanager
def _logging_in(home: Path) -> Iterator[None]:
    path = home / "logs" / "synapse-watchdog.log"
    try:
        path.parent.mkdir(mode=0o700, exist_ok=True)
        handler = RotatingFileHandler(path, maxBytes=1 << 20, backupCount=1, encoding="utf-8")
    except OSError as error:
        raise StorageError(f"cannot write {path}: {error.strerror}") from None
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s: %(message)s"))
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    with closing(handler):
        try:
            yield
        finally:
            log.removeHandler(handler)
