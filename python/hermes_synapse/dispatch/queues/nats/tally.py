"""Counts the tasks without reading them all.

A stretch of the bucket's sequences never gains a message, and loses one whenever a task in it is written again. So
what was counted in a stretch holds for as long as it has as many messages, and that the server can tell. The counts
are kept in the control bucket as a cache: nothing depends on them being there or being fresh.
"""

import json
import math
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import astuple, dataclass
from functools import cache

from hermes_synapse.dispatch.queues.contract import Counts
from hermes_synapse.dispatch.queues.nats.store import Store
from hermes_synapse.dispatch.queues.nats.stream import Stream
from hermes_synapse.errors import LimitError, StorageError

_KEY = "tally"
_STRETCH = 4096
"""Messages in a stretch. A larger bucket has longer ones, so that there are about `_STRETCHES`."""
_STRETCHES = 256
_SWEEP_SECONDS = 0.25
_REST = 20
"""After a slow sweep, as a multiple of its time. For each reader, a 2.9 server sorts every gap in the whole bucket."""


@dataclass
class _Stretch:
    end: int
    """The first sequence of the next."""
    messages: int
    counts: dict[str, Counts]


class Tally:
    def __init__(self, store: Store, control: Stream) -> None:
        self._store, self._bucket, self._control = store, store.bucket, control
        self._rest_until = 0.0

    def counts(self) -> dict[str, Counts]:
        """Exact on a quiet queue. A task that changes meanwhile may be counted in both its states."""
        began = time.monotonic()
        stretches, _ = self._refresh(math.inf)
        if time.monotonic() - began > 1:  # Many may have changed.
            stretches, _ = self._refresh(math.inf)
        return _sum(stretch.counts for stretch in stretches)

    def sweep(self) -> None:
        """Keep up with a growing bucket. That falls to whoever wrote the latest milestone, and so to one at a time."""
        if self._store.passed_milestone and (began := time.monotonic()) >= self._rest_until:
            self._store.passed_milestone = False
            self._store.passed_milestone |= not self._refresh(_SWEEP_SECONDS)[1]
            if (took := time.monotonic() - began) > _SWEEP_SECONDS:
                self._rest_until = began + _REST * took

    def _refresh(self, seconds: float) -> tuple[list[_Stretch], bool]:
        """Count what has changed and then what is new, each for about so long. Says whether it reached the end."""
        known, stretches, start = self._load(), list[_Stretch](), 1
        losses, unexplained, deadline = self._losses(known), 0, time.monotonic() + seconds
        for index, stretch in enumerate(known):
            parts = [stretch]
            # A 2.9 server may count messages that have gone from a block, which blames a loss on an earlier stretch.
            if (index in losses or unexplained > 0) and time.monotonic() < deadline:
                parts = list(self._read(start, stretch.end))
                found = stretch.messages - sum(part.messages for part in parts)
                unexplained = max(unexplained + losses.get(index, 0) - found, 0)
            stretches += parts
            start = stretch.end
        end, deadline = self._bucket.state()["last_seq"] + 1, time.monotonic() + seconds
        if start > end:  # The bucket has been made anew.
            stretches, start = [], 1
        for stretch in self._read(start, end):
            stretches.append(stretch)
            if time.monotonic() > deadline:
                break
        if (stretches := _merged(stretches)) != known and (known or len(stretches) > 1):
            self._save(stretches)
        return stretches, not stretches or stretches[-1].end == end

    def _losses(self, stretches: list[_Stretch]) -> dict[int, int]:
        """For those that seem to have changed, by index, the least number of messages that the server misses."""

        @cache
        def before(index: int) -> tuple[int, int]:
            return self._bucket.count_before(stretches[index - 1].end) if index else (0, 0)

        def search(low: int, high: int) -> dict[int, int]:
            (first, doubt), (last, more_doubt) = before(low), before(high)
            lost = sum(stretch.messages for stretch in stretches[low:high]) - (last - first)
            if abs(lost) <= doubt + more_doubt:
                return {}
            middle = (low + high) // 2
            return search(low, middle) | search(middle, high) if middle > low else {low: lost - doubt - more_doubt}

        return search(0, len(stretches))

    def _read(self, start: int, end: int) -> Iterator[_Stretch]:
        while start < end:
            page = (
                self._bucket.page(start) if (first := self._bucket.first_from(start)) and first.sequence < end else []
            )
            start = min(page[-1].sequence + 1, end) if page else end
            page = [message for message in page if message.sequence < end]
            counts: dict[str, Counts] = {}
            for entries in self._store.entries(page):
                for record in (entry.record() for entry in entries if entry.state):
                    tally = counts.get(record.type) or counts.setdefault(record.type, Counts())
                    setattr(tally, record.status, getattr(tally, record.status) + 1)
                    if record.status == "waiting":
                        tally.oldest = min(tally.oldest or math.inf, record.created)
            yield _Stretch(start, len(page), counts)

    def _load(self) -> list[_Stretch]:
        if message := self._control.read([_KEY])[0]:
            with suppress(ValueError, TypeError, AttributeError, zlib.error):
                return [
                    _Stretch(end, messages, {type: Counts(*values) for type, values in counts.items()})
                    for end, messages, counts in json.loads(zlib.decompress(message.data))
                ]
        return []

    def _save(self, stretches: list[_Stretch]) -> None:
        with suppress(StorageError, LimitError):  # A broker that is too full for this can still be read.
            self._control.write([(_KEY, zlib.compress(json.dumps(list(map(astuple, stretches))).encode()))])


def _merged(stretches: list[_Stretch]) -> list[_Stretch]:
    longest = max(_STRETCH, sum(stretch.messages for stretch in stretches) // _STRETCHES)
    merged: list[_Stretch] = []
    for stretch in stretches:
        if merged and (messages := merged[-1].messages + stretch.messages) <= longest:
            merged[-1] = _Stretch(stretch.end, messages, _sum([merged[-1].counts, stretch.counts]))
        else:
            merged.append(stretch)
    return merged


def _sum(parts: Iterable[dict[str, Counts]]) -> dict[str, Counts]:
    totals: dict[str, Counts] = {}
    for part in parts:
        for type, counts in part.items():
            total = totals.setdefault(type, Counts())
            for status in ("waiting", "running", "done", "failed", "cancelled"):
                setattr(total, status, getattr(total, status) + getattr(counts, status))
            if counts.oldest is not None:
                total.oldest = min(total.oldest or math.inf, counts.oldest)
    return totals
