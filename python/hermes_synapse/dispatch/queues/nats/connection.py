"""Keeps one connection to some server of a queue. Everything here runs on the link's event loop.

nats-py's own reconnection is off: it gives up for good on some errors, and sends stale writes when it comes back.
"""

import asyncio
import random
import ssl
from collections.abc import Awaitable, Callable
from contextlib import suppress

from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.errors import Error as NatsError
from nats.errors import SecureConnWantedError

from hermes_synapse.dispatch.queues.nats.address import Address

Handler = Callable[[Msg], Awaitable[None]]

_CONNECT_TIMEOUT = 2
_PING_INTERVAL = 3
_FIRST_PAUSE, _LONGEST_PAUSE = 0.05, 1.0


class Connection:
    def __init__(self, address: Address, changed: Callable[[], None]) -> None:
        self._login, self._changed = address.login, changed
        self._servers = {server: server.rpartition(":")[0].strip("[]") for server in address.servers}
        """With the name that each one's certificate must bear."""
        self._handlers: dict[str, Handler] = {}
        self.client: Client | None = None
        self.trouble = ""
        """What last went wrong."""
        self.refused = False
        """Whether that was the login or the certificate, which no retry will mend."""

    async def keep(self) -> None:
        """Connect, and connect again whenever the connection ends, until cancelled."""
        pause = _FIRST_PAUSE
        while True:
            for server in random.sample(list(self._servers), len(self._servers)):
                if await self._use(server):
                    pause = _FIRST_PAUSE
            await asyncio.sleep(pause * random.uniform(0.5, 1))
            pause = min(2 * pause, _LONGEST_PAUSE)

    async def subscribe(self, subject: str, handler: Handler) -> None:
        self._handlers[subject] = handler
        if self.client:
            with suppress(NatsError):  # The next connection subscribes to all.
                await self.client.subscribe(subject, cb=handler)

    async def _use(self, server: str) -> bool:
        """Stay connected to `server` for as long as that lasts. False if it never began."""
        client, ended = Client(), asyncio.Event()

        async def on_close() -> None:
            ended.set()

        try:
            await client.connect(
                f"nats://{server}",
                name="hermes-synapse",
                allow_reconnect=False,
                max_reconnect_attempts=1,
                reconnect_time_wait=0,
                connect_timeout=_CONNECT_TIMEOUT,
                flush_timeout=_CONNECT_TIMEOUT,
                ping_interval=_PING_INTERVAL,
                no_echo=True,
                tls_hostname=self._servers[server],
                error_cb=self._note,
                closed_cb=on_close,
                **self._login,
            )
            if not client.is_connected:  # nats-py takes a server that hangs up for one that has answered.
                raise ConnectionError("the server closed the connection; it may want a certificate or another login")
            for peer in client.discovered_servers:
                self._servers.setdefault(peer.netloc, self._servers[server])
            subscribed: set[str] = set()
            while missing := self._handlers.keys() - subscribed:
                for subject in missing:
                    await client.subscribe(subject, cb=self._handlers[subject])
                subscribed |= missing
            self.client, self.trouble, self.refused = client, "", False
            self._changed()
            while not client.is_closed:  # nats-py reports a close only after a flush, which a frozen server blocks.
                with suppress(asyncio.TimeoutError):
                    await asyncio.wait_for(ended.wait(), _PING_INTERVAL)
            self.trouble = "the connection was lost"
        except Exception as error:
            self.trouble = self.trouble or _describe(error)
        finally:
            connected, self.client = self.client is not None, None
            self._changed()
            with suppress(Exception):
                await asyncio.wait_for(client.close(), 1)
        return connected

    async def _note(self, error: Exception) -> None:
        self.trouble = _describe(error)
        self.refused = (
            isinstance(error, ssl.SSLError | SecureConnWantedError) or "authorization" in self.trouble.lower()
        )


def _describe(error: Exception) -> str:
    return str(error).removeprefix("nats: ") or type(error).__name__
