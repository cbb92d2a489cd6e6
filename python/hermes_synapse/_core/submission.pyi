from collections.abc import Mapping
from typing import Any

from hermes_synapse._core.record import Record

def mint(template: Record, payload: object, goal: str, limit: int, now: float) -> Record:
    """A new task like `template`. Its id is unique across machines, and sorts after this process's earlier ones."""

class Express:
    """The short way for the usual submit: no id, the same options as before, and room in the queue."""

    _express: bool
    """Whether the short way is open."""
    _templates: dict[str, tuple[Mapping[str, object], Record]]
    """By type: the latest options, and the template made from them."""

    def __init__(self, kind: type[Ticket], node: object, capacity: int) -> None: ...
    def submit(self, task_type: str, payload: object, goal: str, id: str | None, options: Any) -> Any:
        """A ticket of the class `kind`."""

    def _submit(self, type: str, payload: object, goal: str, id: str | None, options: Any) -> Ticket:
        """Hook: the long way."""

class Ticket:
    """The fields of a `Handle`."""

    _record: Record
    """The latest that was seen."""
    _ahead: int
    """How many tasks, from this one on, are worth fetching together."""

    def __init__(self, record: Record, node: object) -> None: ...
    @property
    def id(self) -> str: ...
