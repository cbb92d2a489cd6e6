"""The original's module `hermes_openclaw`: tasks, progress, results and events as topics."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from hermes_synapse.classic.router import HermesMessage, check_handler, check_id, hermes

TASK, PROGRESS, DONE, SYSTEM = "workflow:task:", "workflow:progress:", "workflow:done:", "system:event:"


@dataclass
class WorkflowTask:
    task_id: str
    task_type: str
    session_id: str
    creator: str
    payload: Any
    created_at: float


@dataclass
class TaskProgress:
    task_id: str
    status: str
    """pending, running, done or failed."""
    progress: int
    """0 to 100."""
    message: str
    updated_at: float


def pattern(prefix: str, name: str) -> str:
    """`*` stands for every name, also one with a colon in it."""
    return prefix + ("**" if name == "*" else check_id(name, "a type or id"))


def task_in(message: HermesMessage) -> WorkflowTask:
    return WorkflowTask(**message.payload["task"])


class HermesWorkflowScheduler:
    """A task goes to every subscriber of its type. For one agent, retries and timeouts, use a `Dispatcher`."""

    agent_id = "hermes-workflow-scheduler"

    def __init__(self) -> None:
        self.hermes = hermes
        hermes.register_agent(self.agent_id)

    def submit_task(self, task_type: str, creator: str, session_id: str, payload: Any) -> str:
        """Returns the task's id. While its type has no subscriber, the task waits for one."""
        topic = TASK + check_id(task_type, "task_type")
        while (task_id := os.urandom(4).hex()) in _submitters:
            pass
        task = WorkflowTask(task_id, task_type, session_id, creator, payload, time.time())
        _submitters[task_id] = self  # first, since a quick worker may be done before the publish returns
        try:
            hermes.router._publish_task(topic, self.agent_id, session_id, {"task": vars(task)}, task_id)
        except BaseException:
            _submitters.pop(task_id, None)
            raise
        return task_id

    def subscribe_task_type(
        self, task_type: str, agent_id: str, handler: Callable[[WorkflowTask, HermesMessage], object]
    ) -> None:
        check_handler(handler)
        hermes.subscribe(agent_id, pattern(TASK, task_type), lambda message: handler(task_in(message), message))

    def publish_progress(self, task_id: str, agent_id: str, status: str, progress: int, message: str = "") -> None:
        report = TaskProgress(task_id, status, progress, message, time.time())
        if status in ("done", "failed"):
            _submitters.pop(task_id, None)
        hermes.publish(PROGRESS + check_id(task_id, "task_id"), agent_id, "", vars(report), task_id)

    def subscribe_progress(self, task_id: str, handler: Callable[[TaskProgress], object]) -> None:
        """A second handler for the same task replaces the first."""
        receive = partial(_receive_progress, check_handler(handler))
        hermes.router.subscribe(pattern(PROGRESS, task_id), f"waiter-{task_id}", receive)

    def publish_done(self, task_type: str, task_id: str, agent_id: str, result: Any) -> None:
        topic = DONE + check_id(task_type, "task_type")
        _submitters.pop(task_id, None)
        hermes.router._drop_task(TASK + task_type, task_id)
        hermes.publish(topic, agent_id, "", {"task_id": task_id, "result": result, "finished_at": time.time()}, task_id)

    def subscribe_done(self, task_type: str, agent_id: str, handler: Callable[[str, Any, float], object]) -> None:
        hermes.subscribe(agent_id, pattern(DONE, task_type), partial(_receive_done, check_handler(handler)))

    def system_event(self, event_type: str, payload: Any) -> None:
        hermes.publish(SYSTEM + check_id(event_type, "event_type"), self.agent_id, "", payload)

    def subscribe_system(self, event_type: str, agent_id: str, handler: Callable[[Any], object]) -> None:
        check_handler(handler)
        hermes.subscribe(agent_id, pattern(SYSTEM, event_type), lambda message: handler(message.payload))

    def stats(self) -> dict[str, Any]:
        """A task is running from its delivery until it is reported done or failed."""
        held = hermes.router._held_tasks()
        running = [task_id for task_id, by in _submitters.copy().items() if by is self and task_id not in held]
        return {"hermes": hermes.get_global_stats(), "running_tasks": len(running), "running_task_ids": running}


def _receive_progress(handler: Callable[[TaskProgress], object], message: HermesMessage) -> object:
    return handler(TaskProgress(**message.payload))


def _receive_done(handler: Callable[[str, Any, float], object], message: HermesMessage) -> object:
    return handler(message.payload["task_id"], message.payload["result"], message.payload["finished_at"])


_submitters: dict[str, HermesWorkflowScheduler] = {}
"""Of the unfinished tasks, by id. It is shared, since any scheduler may report the end of another's task."""

hermes_workflow = HermesWorkflowScheduler()
