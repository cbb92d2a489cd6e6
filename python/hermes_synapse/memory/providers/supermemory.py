"""Supermemory. A space is one of its namespaces, and a thread one of its documents."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from hermes_synapse._base.extras import needs_extra
from hermes_synapse._base.times import utc_time
from hermes_synapse.memory.providers import services
from hermes_synapse.memory.providers.base import MemoryProvider
from hermes_synapse.memory.providers.failures import ProviderError

with needs_extra("supermemory", "The Supermemory provider"):
    import httpx
    from supermemory import NotFoundError, Supermemory


class SupermemoryProvider(MemoryProvider):
    def __init__(self, settings: Mapping[str, str]) -> None:
        super().__init__(settings)
        url = services.address(settings, "supermemory", "https://api.supermemory.ai")
        key = services.api_key(settings, "supermemory")
        self._http = httpx.Client()
        self._client = Supermemory(
            api_key=key,
            base_url=url,
            timeout=services.REQUEST_SECONDS,
            max_retries=0,  # The SDK would repeat a write whose answer was lost.
            httpx_client=self._http,
        )

    def check(self) -> None:
        self._client.namespaces.list(limit=1)

    def add(self, space: str, thread: str, messages: Sequence[tuple[float, str]]) -> None:
        # The label also keeps the service from fetching a message that is only a URL.
        content = "\n\n".join(f"user: {text}" for _, text in messages)
        date = utc_time(messages[-1][0]).isoformat()
        self._client.add(space, id=thread, content=content, date=date)

    def search(self, space: str, query: str, limit: int) -> list[str]:
        with suppress(NotFoundError):  # A namespace begins with its first document.
            found = self._client.search(space, query=query, limit=limit)
            return [each.memory or each.chunk or "" for each in found.results]
        return []

    def forget(self, space: str, thread: str) -> None:
        with suppress(NotFoundError):
            if self._client.documents.delete(space, ids=[thread]).errors:
                # The reason is free text, so ask whether the document is there. If it is not, this raises.
                self._client.documents.get(space, thread)
                raise ProviderError("it has not deleted a document yet")

    def close(self) -> None:
        self._http.close()
