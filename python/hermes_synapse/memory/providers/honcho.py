"""Honcho. A space is one of its peers, and a thread one of its sessions."""

import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress

from hermes_synapse._base.extras import needs_extra
from hermes_synapse._base.times import utc_time
from hermes_synapse.errors import MissingExtraError
from hermes_synapse.memory.providers import services
from hermes_synapse.memory.providers.base import MemoryProvider

if sys.version_info < (3, 11):  # The SDK installs there, and then fails to import.
    raise MissingExtraError("the Honcho provider needs Python 3.11 or later, as its SDK does")

with needs_extra("honcho", "The Honcho provider"):
    import httpx
    from honcho import Honcho, NotFoundError, Session


class HonchoProvider(MemoryProvider):
    def __init__(self, settings: Mapping[str, str]) -> None:
        super().__init__(settings)
        url = services.address(settings, "honcho", "https://api.honcho.dev")
        key = services.api_key(settings, "honcho", required=False)
        self._http = httpx.Client()
        self._client = Honcho(
            api_key=key,
            base_url=url,
            workspace_id=settings.get("workspace", "hermes-synapse"),
            timeout=services.REQUEST_SECONDS,
            max_retries=0,  # The SDK would repeat a write whose answer was lost.
            http_client=self._http,
        )

    def check(self) -> None:
        self._client.queue_status()

    def add(self, space: str, thread: str, messages: Sequence[tuple[float, str]]) -> None:
        peer = self._client.peer(space)
        self._client.session(thread).add_messages(
            [peer.message(text, created_at=utc_time(time)) for time, text in messages]
        )

    def search(self, space: str, query: str, limit: int) -> list[str]:
        return [found.content for found in self._client.peer(space).conclusions.query(query, top_k=limit)]

    def forget(self, space: str, thread: str) -> None:
        with suppress(NotFoundError):
            Session(thread, self._client).delete()

    def close(self) -> None:
        self._http.close()
