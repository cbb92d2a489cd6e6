from collections.abc import Iterable
from typing import Any

from hermes_synapse._core.record import Record

READY: int
DELAYED: int
RUNNING: int
ENDED: int
ERASED: int

def lane(type: str, target: str) -> str: ...
def copy(record: Record) -> Record: ...
def load(found: Iterable[Any]) -> list[tuple[int, Record]]:
    """Each number, envelope and state as the number and its record."""

def new_rows(records: Iterable[Record], envelope_at: int, now: float) -> list[object]:
    """The values of all, strung together. Their envelopes lie in the vault from `envelope_at` on."""

def survey(records: Iterable[Record]) -> tuple[int, int, list[bytes]]:
    """How many are over, how many of those belong to a batch, and the states that hold a result."""

def changed_rows(
    records: Iterable[Record], keys: Iterable[tuple[object, ...]], state_at: int, position: int, now: float
) -> list[tuple[object, ...]]:
    """The values and key of each. The states from `survey` lie from `state_at` on; the log ends at `position`."""
