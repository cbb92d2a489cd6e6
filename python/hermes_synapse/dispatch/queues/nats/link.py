"""Blocking, batched requests over nats-py, whose event loop gets a thread of its own and never meets the program's."""

import asyncio
import os
import threading
from collections.abc import Callable, Coroutine, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from itertools import count
from typing import Any, NamedTuple, TypeVar

from nats.aio.msg import Msg
from nats.errors import Error as NatsError

from hermes_synapse.dispatch.queues.nats.address import Address
from hermes_synapse.dispatch.queues.nats.connection import Connection
from hermes_synapse.errors import StorageError, SynapseError

T = TypeVar("T")

Request = tuple[str, bytes, dict[str, str] | None]
"""A subject, a body and headers."""

PATIENCE = 5.0
"""Seconds without any answer after which a call fails."""
_SILENCE = 2.0
"""Seconds without any answer after which a request is taken for lost."""
_RETRY_PAUSE = 0.1
_NO_RESPONDERS = "503"


class Delivery(NamedTuple):
    subject: str
    data: bytes
    sequence: int
    time: float
    receipt: str
    """The subject that takes its acknowledgement."""
    first: bool
    """Whether it was never delivered before."""


class _Call:
    """The answers to one batch of requests, or to one pull."""

    def __init__(self, wanted: int) -> None:
        self.wanted = wanted
        self.answers: dict[int, bytes] = {}
        self.deliveries: list[Delivery] = []
        self.status = ""
        self.stirred = asyncio.Event()

    async def wait(self, seconds: float) -> None:
        """Until it is stirred, or nothing has come for `seconds`."""
        self._watch(seconds, -1)
        try:
            await self.stirred.wait()
        finally:
            self._timer.cancel()
            self.stirred.clear()

    def _watch(self, seconds: float, before: int) -> None:
        # A closure that named itself would be a cycle, and keep megabytes of answers until the next collection.
        if (now := len(self.answers) + len(self.deliveries)) == before:
            self.stirred.set()
        else:
            self._timer = asyncio.get_running_loop().call_later(seconds, self._watch, seconds, now)


class Link:
    def __init__(self, address: Address) -> None:
        self._where = ", ".join(address.servers)
        self._inbox = f"_INBOX.{os.urandom(8).hex()}"
        self._numbers, self._pid = count(), os.getpid()
        self._calls: dict[str, _Call] = {}
        """By number, and a pull also by its consumer's name."""
        self._connection = Connection(address, self._on_change)
        self.on_connect: Callable[[], None] = lambda: None
        self.max_payload = 0
        self._closing, self._closed = threading.Lock(), False
        self._stop = asyncio.Event()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._serve, name="synapse-nats", daemon=True)
        self._thread.start()
        self.listen(f"{self._inbox}.>", self._on_answer)

    def ask(self, requests: Sequence[Request], patience: float = PATIENCE, *, repeat: bool = True) -> list[bytes]:
        """The answer to each request. One that goes unanswered is sent again or, without `repeat`, answered `{}`."""
        return self._run(self._ask(requests, patience, repeat)) if requests else []

    def pull(self, stream: str, consumer: str, limit: int, max_bytes: int = 0) -> list[Delivery]:
        """What a consumer has ready now. One thread at a time may pull from each."""
        body = b'{"batch":%d,"max_bytes":%d,"no_wait":true}' % (limit, max_bytes)
        return self._run(self._pull(f"$JS.API.CONSUMER.MSG.NEXT.{stream}.{consumer}", consumer, body, limit))

    def tell(self, messages: Sequence[tuple[str, bytes]]) -> None:
        """Send messages that may be lost."""
        if messages:
            self._run(self._tell(messages))

    def listen(self, subject: str, hear: Callable[[Msg], None]) -> None:
        """Have `hear` called, on the link's thread, with what others send to `subject`."""

        async def handle(message: Msg) -> None:
            hear(message)

        self._run(self._connection.subscribe(subject, handle))

    def close(self) -> None:
        with self._closing:
            if not self._closed and os.getpid() == self._pid:
                self._closed = True
                self._loop.call_soon_threadsafe(self._stop.set)
        self._thread.join()

    def _serve(self) -> None:
        async def main() -> None:
            keeping = asyncio.ensure_future(self._connection.keep())
            await self._stop.wait()
            keeping.cancel()
            await asyncio.wait([keeping], timeout=1)
            while tasks := asyncio.all_tasks() - {asyncio.current_task()}:  # nats-py swallows some cancellations.
                for task in tasks:
                    task.cancel()
                await asyncio.wait(tasks, timeout=0.1)

        self._loop.run_until_complete(main())
        self._loop.close()

    def _run(self, work: Coroutine[Any, Any, T]) -> T:
        if os.getpid() != self._pid:
            work.close()
            raise SynapseError("a connection to NATS does not survive a fork: open the Dispatcher in the child")
        with self._closing:
            future = None if self._closed else asyncio.run_coroutine_threadsafe(work, self._loop)
        if future is None:
            work.close()
        else:
            with suppress(CancelledError):
                return future.result()
        raise StorageError("the connection to NATS is closed")

    async def _ask(self, requests: Sequence[Request], patience: float, repeat: bool) -> list[bytes]:
        number, call, clock = str(next(self._numbers)), _Call(len(requests)), self._loop.time
        self._calls[number] = call
        answers, deadline = call.answers, clock() + patience
        try:
            while True:
                before, client, call.status = len(answers), self._connection.client, ""
                call.stirred.clear()
                if client:
                    with suppress(NatsError):
                        for index, (subject, body, headers) in enumerate(requests):
                            if index not in answers:
                                await client.publish(subject, body, f"{self._inbox}.{number}.{index}", headers)
                await call.wait(max(min(_SILENCE, deadline - clock()), _RETRY_PAUSE))
                if len(answers) == len(requests) or (client and not repeat):
                    return [answers.get(index, b"{}") for index in range(len(requests))]
                if len(answers) > before:
                    deadline = clock() + patience
                if clock() >= deadline or (self._connection.refused and not self._connection.client):
                    raise self._unreachable(call)
                if client:
                    await asyncio.sleep(_RETRY_PAUSE)
        finally:
            del self._calls[number]

    async def _pull(self, subject: str, consumer: str, body: bytes, limit: int) -> list[Delivery]:
        number, call = str(next(self._numbers)), _Call(limit)
        self._calls[number] = self._calls[consumer] = call
        try:
            if client := self._connection.client:
                with suppress(NatsError):
                    await client.publish(subject, body, f"{self._inbox}.{number}.0")
                    await call.wait(_SILENCE)
        finally:
            del self._calls[number]
            if self._calls.get(consumer) is call:  # After Ctrl-C, a pull may outlast its caller and meet the next.
                del self._calls[consumer]
        if call.deliveries or call.status in ("404", "408"):
            return call.deliveries
        raise self._unreachable(call)

    async def _tell(self, messages: Sequence[tuple[str, bytes]]) -> None:
        if client := self._connection.client:
            with suppress(NatsError):
                for subject, body in messages:
                    await client.publish(subject, body)

    def _on_answer(self, message: Msg) -> None:
        if message.reply:
            # $JS.ACK.[domain.account.]stream.consumer.deliveries.sequence.number.nanoseconds.pending
            parts = message.reply.split(".")
            consumer, times, sequence, _, stamp = parts[3:8] if len(parts) == 9 else parts[5:10]
            if call := self._calls.get(consumer):
                call.deliveries.append(
                    Delivery(
                        message.subject, message.data, int(sequence), int(stamp) / 1e9, message.reply, times == "1"
                    )
                )
                if len(call.deliveries) >= call.wanted:
                    call.stirred.set()
            return
        _, number, index = message.subject.rsplit(".", 2)
        if call := self._calls.get(number):
            if message.headers and "Status" in message.headers:
                call.status = message.headers["Status"]
                call.stirred.set()
            else:
                call.answers.setdefault(int(index), message.data)
                if len(call.answers) == call.wanted:
                    call.stirred.set()

    def _on_change(self) -> None:
        for call in self._calls.values():
            call.stirred.set()
        if client := self._connection.client:
            self.max_payload = client.max_payload
            self.on_connect()

    def _unreachable(self, call: _Call) -> StorageError:
        if not self._connection.client:
            return StorageError(f"cannot connect to NATS at {self._where}: {self._connection.trouble or 'no answer'}")
        if call.status == _NO_RESPONDERS:
            cause = "it is off (start nats-server with -js), has no leader, or has lost the queue's streams"
        else:
            cause = self._connection.trouble or "it is overloaded or has no leader"
        return StorageError(f"JetStream at {self._where} does not answer: {cause}")
