"""The durable consumer of one lane and priority, which all workers share."""

import time

from hermes_synapse.dispatch.queues.nats.link import Delivery
from hermes_synapse.dispatch.queues.nats.stream import NANOSECONDS, Stream, token

_ACK_WAIT = 2 * NANOSECONDS
_UNUSED_LANE = 3600 * NANOSECONDS
_NO_CONSUMER = 10014
_CHECK_EVERY, _RECHECK_AFTER = 10.0, 1.0
_SIGHTINGS = 3
"""The counts are not read at one instant, so only a difference that stays the same is believed."""


class Consumer:
    """Not thread-safe. The server deletes one that is not `lasting` after an hour without use."""

    def __init__(self, work: Stream, key: str, *, lasting: bool) -> None:
        self._work, self._key, self._name, self._lasting = work, key, token(key), lasting
        self._exists = False
        self._check_at = time.monotonic() + _RECHECK_AFTER
        self._symptom: object = None
        self._sightings = 0

    def pull(self, limit: int) -> list[Delivery]:
        if not self._exists:
            self._create()
        self._exists, tickets = False, []
        try:
            tickets = self._work.link.pull(self._work.name, self._name, limit)
            self._exists = self._lasting
        finally:
            if not tickets and time.monotonic() >= self._check_at:
                self._check()
        return tickets

    def _create(self) -> None:
        config = {
            "durable_name": self._name,
            "filter_subject": self._work.prefix + self._key,
            "ack_policy": "explicit",
            "ack_wait": _ACK_WAIT,
            "max_ack_pending": -1,
            "inactive_threshold": 0 if self._lasting else _UNUSED_LANE,
        }
        self._work.add_consumer(self._name, config)

    def _check(self) -> None:
        """Replace a consumer that has lost track of its stream. The new one delivers every ticket again.

        A killed server may come back with tickets that its consumer has passed. And a 2.9 consumer that still expects
        an acknowledgement for a ticket that is gone stumbles over it again and again, while the others wait.
        """
        info = self._work.call("CONSUMER.INFO", consumer=self._name, allow=[_NO_CONSUMER])
        symptom = None
        if info:
            unaccounted = sum(self._work.keys(self._key).values()) - info["num_pending"] - info["num_ack_pending"]
            if unaccounted or info["num_pending"]:
                symptom = info["created"], unaccounted, info["num_pending"] and info["delivered"]["stream_seq"]
        self._sightings = self._sightings + 1 if symptom == self._symptom else 1
        self._symptom = symptom
        self._check_at = time.monotonic() + (_RECHECK_AFTER if symptom else _CHECK_EVERY)
        if symptom and self._sightings >= _SIGHTINGS:
            self._exists = False
            self._work.call("CONSUMER.DELETE", consumer=self._name, allow=[_NO_CONSUMER])
