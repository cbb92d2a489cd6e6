"""A provider behind its health check. After a failure, every process of the store leaves it alone for a while."""

import logging
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from hermes_synapse.memory.providers.base import MemoryProvider
from hermes_synapse.memory.providers.choice import Choice
from hermes_synapse.memory.providers.discovery import find_provider
from hermes_synapse.memory.providers.failures import ProviderError, describe, is_refusal

T = TypeVar("T")

PAUSE_SECONDS = 30.0

_log = logging.getLogger(__name__)


class Refusal(ProviderError):
    """The provider is up, and would not take this content."""


class Connection:
    def __init__(self, choice: Choice, marker: Path) -> None:
        """The time of the file `marker` is that of the last failure. A row would make a read wait for writers."""
        self._choice, self._marker = choice, marker
        self._making = threading.Lock()
        self._provider: MemoryProvider | None = None
        self._checked = self._warned = False

    @property
    def paused(self) -> bool:
        try:
            return abs(time.time() - self._marker.stat().st_mtime) < PAUSE_SECONDS
        except OSError:
            return False

    def call(self, work: Callable[[MemoryProvider], T], seconds: float, *, refusable: bool = False) -> T:
        """Raises `ProviderError` if the provider fails or takes over `seconds`, not counting the import of its SDK.

        Only `refusable` work, which carries people's text, may be turned down without that counting as an outage.
        """
        try:
            provider, outcome = self._made(), Future[T]()
            # A daemon, so that a call that hangs keeps neither the caller nor the process waiting.
            threading.Thread(target=self._run, args=(provider, work, outcome), daemon=True).start()
            if not wait([outcome], seconds).done:
                raise ProviderError(f"it did not answer within {seconds:g} s")
            result = outcome.result()
        except Exception as error:
            if refusable and self._checked and is_refusal(error):
                raise Refusal(describe(error)) from None
            raise self._failed(error) from None
        self._warned = False
        with suppress(OSError):
            self._marker.unlink()
        return result

    def close(self) -> None:
        if self._provider is not None:
            with suppress(Exception):  # The store must still be closed.
                self._provider.close()

    def _made(self) -> MemoryProvider:
        with self._making:
            if self._provider is None:
                settings = self._choice.settings
                self._provider = find_provider(self._choice.name, Path(settings["home"]))(dict(settings))
            return self._provider

    def _run(self, provider: MemoryProvider, work: Callable[[MemoryProvider], T], outcome: Future[T]) -> None:
        try:
            if not self._checked:
                provider.check()
                self._checked = True
            outcome.set_result(work(provider))
        except Exception as error:
            outcome.set_exception(error)

    def _failed(self, error: Exception) -> ProviderError:
        problem = describe(error)
        for name, value in self._choice.settings.items():
            if value and name.endswith(("key", "token", "secret", "password")):
                problem = problem.replace(value, "[REDACTED:key]")
        if not self._warned:
            _log.warning("The memory provider %s is not used for now: %s", self._choice.name, problem)
        self._checked, self._warned = False, True
        with suppress(OSError):
            self._marker.touch(mode=0o600)
        return ProviderError(problem)
