"""A submitted task as its caller sees it."""

from collections.abc import Generator
from typing import TYPE_CHECKING, Any

from hermes_synapse._core.jsontext import decode
from hermes_synapse._core.record import Record
from hermes_synapse._core.submission import Ticket
from hermes_synapse.dispatch import waiting
from hermes_synapse.dispatch.info import TaskInfo, describe

if TYPE_CHECKING:
    from hermes_synapse.dispatch.node import Node

_MAX_READ_AHEAD = 256


class Handle(Ticket):
    """Stands for a task's result. `await handle` is `handle.result()` for asyncio."""

    __slots__ = ()

    if TYPE_CHECKING:
        _node: "Node"
        _next: "Handle | None"
        """On a shared queue: the next task of the same `submit_many`."""

    def result(self, timeout: float | None = None) -> Any:
        """What the worker returned. Raises TaskFailed, TaskCancelled, or ResultTimeout after `timeout` seconds."""
        record = self._record
        if record.status == "done" and not record.erased:
            return decode(record.result)
        return waiting.result_of(waiting.wait(self._node, self.id, self._refresh, timeout))

    def done(self) -> bool:
        """Whether the task is over, with a result or without."""
        return self._refresh().over

    def info(self) -> TaskInfo:
        return describe(self._refresh())

    def cancel(self) -> bool:
        """See `Dispatcher.cancel`."""
        return not self.done() and self._node.cancel(self.id)

    def __await__(self) -> Generator[Any, None, Any]:
        record = yield from waiting.wait_async(self._node, self.id, self._refresh).__await__()
        return waiting.result_of(record)

    def __repr__(self) -> str:
        return f"<Handle {self.id}>"

    def _refresh(self) -> Record:
        if not self._node.queue.shared or self._record.status == "done":
            return self._record
        self._node.check_open()
        if self._next is None:
            self._record = waiting.known(self._node.queue.get([self.id])[0], self.id)
            return self._record
        # Results tend to be read in order, so one trip to the queue fetches more of them while they prove ready.
        handles = [self]
        while len(handles) < self._ahead and (following := handles[-1]._next):
            handles.append(following)
        records = self._node.queue.get([handle.id for handle in handles])
        for handle, record in zip(handles, records, strict=True):
            handle._record = record or handle._record
        if (following := handles[-1]._next) and all(handle._record.over for handle in handles):
            following._ahead = min(4 * len(handles), _MAX_READ_AHEAD)
        self._ahead = 1
        return waiting.known(records[0], self.id)
