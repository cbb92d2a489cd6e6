"""The Mem0 platform. A space is one of its users, and a thread one of its runs."""

import os
import sys
import threading
import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from hermes_synapse._base.extras import needs_extra
from hermes_synapse.errors import InputError
from hermes_synapse.memory.providers import services
from hermes_synapse.memory.providers.base import MemoryProvider

with needs_extra("mem0", "The Mem0 provider"):
    import httpx

_importing = threading.Lock()


def _import_quietly(folder: Path) -> Any:
    """As it is imported, the SDK starts its telemetry, writes to ~/.mem0 and changes the filters of warnings."""
    with _importing, warnings.catch_warnings(), needs_extra("mem0", "The Mem0 provider"):
        quiet = {"MEM0_TELEMETRY": "False", "MEM0_DIR": os.environ.get("MEM0_DIR") or str(folder)}
        before = {name: os.environ[name] for name in quiet if name in os.environ}
        os.environ.update(quiet)
        try:
            import mem0.exceptions
        finally:
            for name in quiet:
                del os.environ[name]
            os.environ.update(before)
    if sys.modules["mem0.memory.telemetry"].MEM0_TELEMETRY:
        raise InputError("this program has already imported mem0 with its telemetry on; set MEM0_TELEMETRY=False")
    return mem0


class Mem0Provider(MemoryProvider):
    def __init__(self, settings: Mapping[str, str]) -> None:
        super().__init__(settings)
        self._url = services.address(settings, "mem0", "https://api.mem0.ai")
        self._key = services.api_key(settings, "mem0")
        self._sdk = _import_quietly(Path(settings["home"], "cache", "mem0"))
        self._http = httpx.Client(timeout=services.REQUEST_SECONDS)

    def check(self) -> None:
        # The SDK pings the service as it makes a client, and has no other call for that.
        self._client = self._sdk.MemoryClient(api_key=self._key, host=self._url, client=self._http)

    def add(self, space: str, thread: str, messages: Sequence[tuple[float, str]]) -> None:
        turns = [{"role": "user", "content": text} for _, text in messages]
        self._client.add(turns, user_id=space, run_id=thread, timestamp=int(messages[-1][0]))

    def search(self, space: str, query: str, limit: int) -> list[str]:
        # The platform's `*` matches any run but none, and all that we add has one.
        found = self._client.search(query, filters={"AND": [{"user_id": space}, {"run_id": "*"}]}, top_k=limit)
        return [each["memory"] for each in found["results"]]

    def forget(self, space: str, thread: str) -> None:
        with suppress(self._sdk.exceptions.MemoryNotFoundError):
            self._client.delete_all(user_id=space, run_id=thread)

    def close(self) -> None:
        self._http.close()
