"""The part of JetStream's API that the queue uses. nats-py's own wrappers make a round trip for each message."""

import json
import os
import re
import time
from binascii import a2b_base64
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime, timezone
from hashlib import blake2b
from typing import Any, NamedTuple

from hermes_synapse._core.jsontext import decode
from hermes_synapse.dispatch.queues.nats.link import PATIENCE, Delivery, Link, Request
from hermes_synapse.errors import LimitError, StorageError

Answer = dict[str, Any]

NANOSECONDS = 10**9
NO_STREAM, NOT_CLUSTERED = 10059, 10074
_NO_MESSAGE, _WRONG_REVISION, _ALREADY_DELETED = {10037}, {10071, 10158, 10164}, {10037, 10043, 10057}
_NO_LEADER = 10008
_NO_ROOM = {10002, 10023, 10028, 10047, 10077}
_HEADER_BYTES = 256
_BYTES_IN_FLIGHT = 32 * 1024 * 1024
"""A server drops a client for which it holds 64 MiB, and the answer to a read is a third larger than its message."""
_PAGE, _TRIES = 4096, 3


class Message(NamedTuple):
    key: str
    sequence: int
    data: bytes
    stamp: str

    @property
    def time(self) -> float:
        return parse_time(self.stamp)


def token(name: str) -> str:
    """Stands for any text in a subject, a key or a consumer's name."""
    return blake2b(name.encode(), digest_size=16).hexdigest()


def parse_time(stamp: str) -> float:
    # Before Python 3.11, `fromisoformat` takes neither nanoseconds nor a Z.
    seconds, fraction, zone = re.split(r"(?<=:\d\d)(\.\d+|)(?=[Z+-])", stamp)
    return datetime.fromisoformat(seconds + zone.replace("Z", "+00:00")).timestamp() + float(fraction or 0)


class Stream:
    """A stream or a key-value bucket. A key is a subject without the stream's prefix, and a revision is a sequence."""

    def __init__(self, link: Link, name: str, prefix: str) -> None:
        self.link, self.name, self.prefix = link, name, prefix
        self.clustered = False

    def call(self, verb: str, body: object = None, *, consumer: str = "", allow: Collection[int] = ()) -> Answer:
        """One request to the API. An error whose code is in `allow` gives an empty answer."""
        subject = f"$JS.API.{verb}.{self.name}{consumer and '.'}{consumer}"
        return self._ask([(subject, b"" if body is None else json.dumps(body).encode(), None)], allow)[0]

    def state(self) -> Answer:
        state: Answer = self.call("STREAM.INFO")["state"]
        return state

    def count_before(self, sequence: int) -> tuple[int, int]:
        """The number of messages before a sequence, and by how many it may be wrong if the stream keeps growing."""
        total = self.state()["messages"]
        for _ in range(_TRIES):
            with self._reader(sequence) as info:
                earlier, total = total, self.state()["messages"]
            if earlier == total:
                break
        return total - info["num_pending"], abs(total - earlier)

    def keys(self, pattern: str) -> dict[str, int]:
        """The keys that match, and how many messages each has. The server looks at all keys, so they must be few."""
        subjects = self.call("STREAM.INFO", {"subjects_filter": self.prefix + pattern})["state"].get("subjects") or {}
        return {subject.removeprefix(self.prefix): count for subject, count in subjects.items()}

    def write(self, writes: Sequence[tuple[str, bytes]]) -> list[int]:
        """Store each value under its key, whatever is there. Answers with the sequences."""
        return [answer["seq"] for answer in self._ask([self._publish(key, value) for key, value in writes], ())]

    def swap(self, writes: Sequence[tuple[str, bytes, int]]) -> list[int | Message | None]:
        """Store each value if its key is at that revision. Answers with the new one, or with what the key holds.

        A write that a 2.9.10 cluster refuses only after replicating it makes a server that is then killed store its
        last message again. So no write is repeated without first reading what became of it.
        """
        outcome: list[int | Message | None] = [None] * len(writes)
        unsettled, deadline = list(range(len(writes))), time.monotonic() + PATIENCE
        while True:
            answers = self._ask([self._publish(*writes[index]) for index in unsettled], _WRONG_REVISION, repeat=False)
            refused = []
            for index, answer in zip(unsettled, answers, strict=True):
                if answer and "duplicate" not in answer:
                    outcome[index] = answer["seq"]
                else:
                    refused.append(index)
            unsettled = []
            for index, found in zip(refused, self.read([writes[index][0] for index in refused]), strict=True):
                _, value, revision = writes[index]
                if (found.sequence if found else 0) == revision:  # It was lost, or its rival is still on the way.
                    unsettled.append(index)
                else:  # It may have been stored, and only its answer lost.
                    outcome[index] = found.sequence if found and found.data == value else found
            if not unsettled:
                return outcome
            if time.monotonic() > deadline:
                raise StorageError(f"NATS does not confirm writes to the stream {self.name}")
            time.sleep(0.005)

    def _publish(self, key: str, value: bytes, revision: int | None = None) -> Request:
        self.check_size(len(value), "a message")
        if revision is None:
            return self.prefix + key, value, None
        headers = {"Nats-Expected-Last-Subject-Sequence": str(revision)}
        if revision and self.clustered:
            # A 2.9 cluster compares before it replicates, so two writes that arrive together would both succeed.
            # It does refuse a repeated message id in the order of its log.
            headers["Nats-Msg-Id"] = f"{key}.{revision}"
        return self.prefix + key, value, headers

    def check_size(self, size: int, what: str) -> None:
        if 0 < (limit := self.link.max_payload - _HEADER_BYTES) < size:
            raise LimitError(f"{what} is over the limit of {limit:,} bytes that the NATS server's max_payload sets")

    def read(self, keys: Collection[str]) -> list[Message | None]:
        return self._get([f'{{"last_by_subj":"{self.prefix}{key}"}}'.encode() for key in keys])

    def read_at(self, sequences: Sequence[int]) -> list[Message | None]:
        return self._get([b'{"seq":%d}' % sequence for sequence in sequences])

    def first_from(self, sequence: int, key: str | None = None) -> Message | None:
        subject = ">" if key is None else self.prefix + key
        return self._get([json.dumps({"seq": max(sequence, 1), "next_by_subj": subject}).encode()])[0]

    def page(self, sequence: int, since: float = 0.0) -> list[Delivery]:
        """Some of the messages from a sequence or a time on, in order. Empty only if there are none."""
        for tries_left in reversed(range(_TRIES)):
            with self._reader(sequence, since) as info:
                try:
                    size = max(_BYTES_IN_FLIGHT // 2, 2 * self.link.max_payload)
                    page = self.link.pull(self.name, info["name"], _PAGE, size)
                    break
                except StorageError:  # A 2.9 consumer falls silent if the messages that it counted have just gone.
                    if not tries_left:
                        raise
        return page

    @contextmanager
    def _reader(self, sequence: int, since: float = 0.0) -> Iterator[Answer]:
        """A consumer for one use."""
        config: dict[str, object] = {"deliver_policy": "by_start_sequence", "opt_start_seq": max(sequence, 1)}
        if since:
            start = datetime.fromtimestamp(since, timezone.utc).isoformat()
            config = {"deliver_policy": "by_start_time", "opt_start_time": start}
        config |= {"ack_policy": "none", "mem_storage": True, "num_replicas": 1, "inactive_threshold": 10 * NANOSECONDS}
        name = f"page-{os.urandom(8).hex()}"
        try:
            yield self.add_consumer(name, config | {"name": name})
        finally:
            self.link.tell([(f"$JS.API.CONSUMER.DELETE.{self.name}.{name}", b"")])

    def add_consumer(self, name: str, config: dict[str, object]) -> Answer:
        return self.call("CONSUMER.CREATE", {"stream_name": self.name, "config": config}, consumer=name)

    def delete(self, sequences: Sequence[int]) -> None:
        subject = f"$JS.API.STREAM.MSG.DELETE.{self.name}"
        self._ask([(subject, b'{"seq":%d,"no_erase":true}' % each, None) for each in sequences], _ALREADY_DELETED)

    def _get(self, bodies: list[bytes]) -> list[Message | None]:
        # Only the leader answers these. A direct get is quicker, but may come from a replica that lags.
        subject, step = f"$JS.API.STREAM.MSG.GET.{self.name}", max(_BYTES_IN_FLIGHT // (self.link.max_payload or 1), 1)
        messages: list[Message | None] = []
        for start in range(0, len(bodies), step):
            for answer in self._ask([(subject, body, None) for body in bodies[start : start + step]], _NO_MESSAGE):
                if found := answer.get("message"):
                    key, data = found["subject"].removeprefix(self.prefix), a2b_base64(found.get("data", ""))
                    messages.append(Message(key, found["seq"], data, found["time"]))
                else:
                    messages.append(None)
        return messages

    def _ask(self, requests: Sequence[Request], allow: Collection[int], *, repeat: bool = True) -> list[Answer]:
        deadline = time.monotonic() + PATIENCE
        answers: list[Answer] = [decode(data) for data in self.link.ask(requests, repeat=repeat)]
        for index, request in enumerate(requests):
            while error := answers[index].get("error"):
                code = error.get("err_code")
                if code in allow:
                    answers[index] = {}
                elif code == _NO_LEADER and (left := deadline - time.monotonic()) > 0:
                    time.sleep(0.1)
                    answers[index] = decode(self.link.ask([request], left)[0])
                else:
                    what = "has no room in" if code in _NO_ROOM else "refused a request to"
                    raise StorageError(f"NATS {what} the stream {self.name}: {error.get('description')}")
        return answers
