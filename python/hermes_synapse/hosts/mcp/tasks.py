"""The tools with which a model hands out tasks and does them."""

import json
import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from typing import Any

from hermes_synapse.app.skills import tracing_router
from hermes_synapse.config import Config
from hermes_synapse.dispatch import Dispatcher, ResultTimeout, TaskFailed
from hermes_synapse.dispatch.info import PRIORITIES
from hermes_synapse.errors import InputError
from hermes_synapse.hosts.tool_schemas import number, text, tool

_AGENT = "mcp"
_LEASE = 600
_LONGEST_LEASE = 86_400  # A model that never reports must not hold a task for good.
_LONGEST_WAIT = 50  # Clients commonly give up on a call after a minute.
_STALE = "this claim no longer holds the task {id}: it ran out, or the task is over. Nothing was recorded"


_TYPE, _ID = text("The kind of work, such as review."), text("The task's id.")

TASK_TOOLS = {
    "submit_task": tool(
        "Queue a task for another agent. Its goal and payload are delivered unchanged, so keep secrets out of them.",
        "type",
        "goal",
        writes=True,
        type=_TYPE,
        goal=text("What is to be done."),
        payload={"description": "The task's data: any JSON value."},
        id=text("An id of your own. Submitting it again adds nothing."),
        priority={"type": "string", "enum": list(PRIORITIES)},
        brief={"type": "boolean", "description": "Attach what is known of the user. All who share the queue see it."},
    ),
    "claim_task": tool(
        "Take a waiting task, to do it yourself. Then call finish_task with its id and token.",
        "type",
        writes=True,
        type=_TYPE,
        lease=number(f"Seconds until the task goes back to the queue. Default: {_LEASE}.", 1, _LONGEST_LEASE, "number"),
    ),
    "finish_task": tool(
        "Report on a task that you claimed: its result, or an error if it failed and should be tried again.",
        "id",
        "token",
        writes=True,
        id=_ID,
        token={"type": "integer", "description": "From claim_task."},
        result={"description": "Any JSON value."},
        error=text("Why it failed."),
    ),
    "task_status": tool(
        "The status of a task, and its result or error once it is over.",
        "id",
        id=_ID,
        wait=number("Seconds to wait for its end. Call again to wait longer.", 0, _LONGEST_WAIT, "number"),
    ),
}


class Tasks:
    """The queue is opened at its first use, so that memory works while a broker is down."""

    def __init__(self, config: Config, url: str | None, peer: str, brief: Callable[[str], str]) -> None:
        self._config, self._url, self._peer, self._brief = config, url, peer, brief
        self._lock, self._opened = threading.Lock(), ExitStack()
        self._dispatcher: Dispatcher | None = None

    def call(self, name: str, arguments: Mapping[str, Any]) -> str:
        """The answer of the tool `name`, as a JSON object."""
        return json.dumps(getattr(self, name)(**arguments), ensure_ascii=False)

    def submit_task(
        self, type: str, goal: str, payload: object = None, brief: bool = False, **options: Any
    ) -> dict[str, object]:
        context = self._brief(goal) if brief else None
        handle = self._queue().submit(type, payload, goal=goal, peer=self._peer, context=context, **options)
        alone = {"note": "Persistence is off, so only this server's client can claim it, and only until it ends."}
        return {"id": handle.id, **({} if self._url else alone)}

    def claim_task(self, type: str, lease: float = _LEASE) -> dict[str, object]:
        task = self._queue().claim(type, agent=_AGENT, lease=lease)
        if task is None:
            return {"id": None, "note": "No task of this type can start now."}
        return {name: getattr(task, name) for name in ("id", "token", "type", "goal", "payload", "context", "attempt")}

    def finish_task(self, id: str, token: int, result: object = None, error: str | None = None) -> dict[str, object]:
        if error and result not in (None, ""):
            raise InputError("give either a result or an error, not both")
        queue = self._queue()
        if not (queue.fail(id, token, error) if error else queue.finish(id, token, result)):
            raise InputError(_STALE.format(id=id))
        return {"id": id, "status": queue.info(id).status}

    def task_status(self, id: str, wait: float = 0) -> dict[str, object]:
        queue = self._queue()
        if wait:
            with suppress(ResultTimeout, TaskFailed):
                queue.result(id, wait)
        info = queue.info(id)
        return {name: getattr(info, name) for name in ("id", "type", "status", "result", "error", "attempts")}

    def close(self) -> None:
        with self._lock:
            self._opened.close()

    def _queue(self) -> Dispatcher:
        with self._lock, ExitStack() as opening:
            if self._dispatcher is None:
                router = opening.enter_context(tracing_router(self._config))
                self._dispatcher = Dispatcher(self._url, router=router, on_full="error", config=self._config)
                opening.enter_context(self._dispatcher)
                self._opened = opening.pop_all()
            return self._dispatcher
