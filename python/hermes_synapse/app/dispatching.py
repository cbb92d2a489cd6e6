"""The main job: a file of tasks, each briefed from the owner's conversations and run by a command."""

import json
import logging
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from hermes_synapse._base.files import decode_text, read_text
from hermes_synapse.app import hermes_worker
from hermes_synapse.app.skills import tracing_router
from hermes_synapse.config import Config
from hermes_synapse.dispatch import Command, Dispatcher, Handle, Task, TaskInfo, UnknownTask, Worker
from hermes_synapse.dispatch.checks import check_amount, check_name
from hermes_synapse.dispatch.info import PRIORITIES
from hermes_synapse.dispatch.node import chunks
from hermes_synapse.dispatch.options import TaskOptions
from hermes_synapse.dispatch.task_file import TaskLine, parse_tasks
from hermes_synapse.errors import InputError

if TYPE_CHECKING:
    from hermes_synapse.app.briefs import Briefer
    from hermes_synapse.router import Router

_RATE = re.compile(r"(?:(.+)=)?\s*([0-9]*\.?[0-9]+)\s*(?:/\s*(s|sec|second|m|min|minute|h|hour))?\s*", re.IGNORECASE)
_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600}
_AT_ONCE = 256

_HELD = "tasks that another process holds: %d. If it has died, they run again when its lease ends"
_DRAINING = "finishing the tasks that are running; Ctrl-C or another SIGTERM kills them"

_logger = logging.getLogger("hermes_synapse.dispatch")


class Drain(BaseException):
    """Raise in the thread that runs a job, from a signal handler, to start no more tasks but finish those that run."""


def read_tasks(path: Path) -> list[TaskLine]:
    """The tasks in a file, or on stdin for `-`."""
    if str(path) == "-":
        return parse_tasks(decode_text(sys.stdin.buffer.read(), "stdin"), "stdin")
    return parse_tasks(read_text(path), str(path))


def parse_agent(text: str) -> tuple[str, Command]:
    """The task type and the worker of `TYPE=COMMAND`."""
    type, equals, command = text.partition("=")
    if not equals:
        raise InputError("an agent is TYPE=COMMAND, such as 'review=python worker.py'")
    first, _, options = command.strip().partition(" ")
    worker = hermes_worker.HermesWorker(options) if first == hermes_worker.WORD else Command(command)
    return check_name(type.strip(), "an agent's type"), worker


def parse_rate(text: str) -> tuple[str | None, float]:
    """The task type (None for each) and the starts per second of `[TYPE=]N[/s|/m|/h]`."""
    if not (found := _RATE.fullmatch(text)):
        raise InputError(f"{text!r} is not a rate: write 2 (per second), 30/m, 500/h or review=30/m")
    per_second = float(found[2]) / _UNIT_SECONDS[(found[3] or "s")[0].lower()]
    return found[1] and found[1].strip(), check_amount(per_second, "a rate")


def task_briefer(briefer: "Briefer") -> Callable[[Task], str]:
    """A Dispatcher's `briefer` that asks about the task's goal or, if it has none, its payload."""

    def brief(task: Task) -> str:
        about = task.goal.strip() or (json.dumps(task.payload, ensure_ascii=False) if task.payload else None)
        return briefer.brief(about, task_type=task.type).text

    return brief


def result_line(info: TaskInfo) -> dict[str, object]:
    """How the command line shows a task that is over."""
    return {
        "id": info.id,
        "type": info.type,
        "status": "done" if info.status == "done" else "failed",
        "result": info.result,
        "error": info.error,
        "attempts": info.attempts,
    }


def check_ids(dispatcher: Dispatcher, tasks: Iterable[TaskLine]) -> Counter[str]:
    """Refuse an id that means another task in the queue. Counts the tasks that it knows already, by status."""
    statuses: Counter[str] = Counter()
    for task in tasks:
        with suppress(UnknownTask):
            known = dispatcher.info(task.id)
            if not known.erased and (known.type, known.goal, known.payload) != (task.type, task.goal, task.payload):
                raise InputError(f"{task.where}: in the queue, the id {task.id!r} belongs to a different task")
            statuses[known.status] += 1
    return statuses


def submit_all(
    dispatcher: Dispatcher, tasks: Iterable[TaskLine], options: TaskOptions, *, at_once: int = _AT_ONCE
) -> Iterator[Handle]:
    """Submit `tasks` with `options` where they have none of their own. Neighbours that are alike share a commit."""
    # Workers start on the first task before the last is submitted, so the urgent ones go in first.
    usual = options.get("priority") or "normal"
    ordered = sorted(tasks, key=lambda task: PRIORITIES.index(task.options.get("priority") or usual))
    for (type, own), alike in groupby(ordered, lambda task: (task.type, task.options)):
        for some in chunks(alike, at_once):
            goals, ids = [task.goal for task in some], [task.id for task in some]
            try:
                handles = dispatcher.submit_many(type, [t.payload for t in some], goal=goals, ids=ids, **options | own)
            except InputError as error:
                raise error.__class__(f"{some[0].where}{' or after' * (len(some) > 1)}: {error}") from None
            yield from handles


def finish_running(workers: Sequence[Worker], announce: Callable[[], None]) -> None:
    """The answer to `Drain`. `announce` is called once no more tasks can start."""
    for worker in workers:
        worker.close()
    announce()
    for worker in workers:
        worker.join()


@dataclass(frozen=True, kw_only=True)
class Job:
    tasks: Sequence[TaskLine]
    agents: Sequence[tuple[str, Callable[[Task], object]]]
    workers: int
    """How many tasks each agent runs at once."""
    options: TaskOptions
    """For the tasks that do not set their own."""
    rates: Sequence[tuple[str | None, float]] = ()
    queue: str | None = None
    lease: float | None = None

    def __post_init__(self) -> None:
        if self.queue is None:  # Otherwise the agents may be elsewhere, which `run` finds out.
            self._check_served(set())
        known = {None, *(task.type for task in self.tasks), *(type for type, _ in self.agents)}
        if unknown := [type for type, _ in self.rates if type not in known]:
            raise InputError(f"there is a rate for the type {unknown[0]!r}, but no task or agent of that type")

    def run(
        self,
        report: Callable[[TaskInfo], None],
        *,
        briefer: "Briefer | None" = None,
        router: "Router | None" = None,
        config: Config | None = None,
    ) -> None:
        """Run the tasks, and `report` each as it ends. Any exception kills the commands that are running."""
        brief = task_briefer(briefer) if briefer else None
        config = config or Config.load()
        with (
            tracing_router(config, router) as router,
            Dispatcher(self.queue, lease=self.lease, briefer=brief, router=router, config=config) as dispatcher,
        ):
            if self.queue is not None:
                self._check_served({type for type, status in dispatcher.status().items() if status.agents})
                if running := check_ids(dispatcher, self.tasks)["running"]:
                    _logger.warning(_HELD, running)
            self._limit(dispatcher)
            workers = [dispatcher.worker(type, function, concurrency=self.workers) for type, function in self.agents]
            unreported: dict[str, Handle] = {}
            try:
                for info in dispatcher.as_completed(self._submit(dispatcher, unreported)):
                    del unreported[info.id]
                    report(info)
            except Drain:
                finish_running(workers, lambda: _logger.warning(_DRAINING))
                for handle in filter(Handle.done, unreported.values()):
                    report(handle.info())

    def _check_served(self, elsewhere: set[str]) -> None:
        served = elsewhere | {type for type, _ in self.agents}
        for task in self.tasks:
            if task.type not in served:
                others = f"; there are agents for {', '.join(map(repr, sorted(served)))}" if served else ""
                raise InputError(
                    f"{task.where}: no agent for the type {task.type!r}. Add --agent '{task.type}=COMMAND'{others}"
                )

    def _limit(self, dispatcher: Dispatcher) -> None:
        rates = dict(self.rates)
        status = dispatcher.status() if rates else {}
        for type in {task.type for task in self.tasks}:
            if rate := rates.get(type, rates.get(None)):
                dispatcher.limit(type, rate=rate, in_flight=status[type].in_flight if type in status else None)

    def _submit(self, dispatcher: Dispatcher, unreported: dict[str, Handle]) -> Iterator[Handle]:
        # In memory there is no commit to share, and a drain must find the handle of every task that has started.
        for handle in submit_all(dispatcher, self.tasks, self.options, at_once=_AT_ONCE if self.queue else 1):
            unreported[handle.id] = handle
            yield handle
