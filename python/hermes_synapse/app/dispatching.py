"""The main job: a file of tasks, each briefed from the owner's conversations and run by a command."""

import json
import logging
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import groupby, islice
from pathlib import Path
from typing import TYPE_CHECKING

from hermes_synapse._base.pieces import read_pieces
from hermes_synapse.app import hermes_worker
from hermes_synapse.app.draining import Drain, Stopper, finish_running
from hermes_synapse.app.skills import tracing_router
from hermes_synapse.config import Config
from hermes_synapse.dispatch import Command, Dispatcher, Handle, Task, TaskInfo, UnknownTask, Worker
from hermes_synapse.dispatch.checks import check_amount, check_name
from hermes_synapse.dispatch.intake import digest_of
from hermes_synapse.dispatch.node import chunks
from hermes_synapse.dispatch.options import TaskOptions, make_template
from hermes_synapse.dispatch.queues.contract import MAX_VALUE_BYTES
from hermes_synapse.dispatch.task_file import TaskLine, TaskList, check_size, parse_tasks
from hermes_synapse.errors import InputError

if TYPE_CHECKING:
    from hermes_synapse.app.briefs import Briefer
    from hermes_synapse.router import Router

_RATE = re.compile(r"(?:(.+)=)?\s*([0-9]*\.?[0-9]+)\s*(?:/\s*(s|sec|second|m|min|minute|h|hour))?\s*", re.IGNORECASE)
_UNIT_SECONDS = {"s": 1, "m": 60, "h": 3600}
_AT_ONCE = 256
_IN_MEMORY = f"memory://?keep={8 * _AT_ONCE}"
"""A job holds its own handles, so the queue need not keep the briefs of tasks that were reported long ago."""

_HELD = "tasks that another process holds: %d. If it has died, they run again when its lease ends"
_ERASED = "tasks that ended long ago, and whose results are erased: %d. To run them again, give them new ids"
_DRAINING = "finishing the tasks that are running; Ctrl-C or another SIGTERM kills them"

_logger = logging.getLogger("hermes_synapse.dispatch")


def read_tasks(path: Path) -> TaskList:
    """The tasks in a file, or on stdin for `-`."""
    try:
        if str(path) == "-":
            return parse_tasks(read_pieces(sys.stdin.buffer, "stdin"), "stdin")
        with path.open("rb") as file:
            return parse_tasks(read_pieces(file, str(path)), str(path))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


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


def check_against_queue(dispatcher: Dispatcher, tasks: Iterable[TaskLine], options: TaskOptions) -> None:
    """Refuse a task that the queue would, before any is submitted, and warn of those that it will not run now."""
    queue, peer = dispatcher._open().queue, make_template("any", options).peer
    held = erased = 0
    for some in chunks(tasks, _AT_ONCE):
        for task, known in zip(some, queue.get([task.id for task in some]), strict=True):
            if known is None:
                if queue.max_bytes < MAX_VALUE_BYTES:
                    check_size(task, queue.max_bytes)
            elif known.digest != digest_of(task.type, task.goal, task.payload, peer):
                whose = "a different task" if known.erased or known.peer == peer else "a task with another --peer"
                raise InputError(f"{task.where}: in the queue, the id {task.id!r} belongs to {whose}")
            else:
                held += known.status == "running"
                erased += known.erased
    if held:
        _logger.warning(_HELD, held)
    if erased:
        _logger.warning(_ERASED, erased)


def submit_all(dispatcher: Dispatcher, tasks: Iterable[TaskLine], options: TaskOptions) -> Iterator[Handle]:
    """Submit `tasks` with `options` where they have none of their own."""
    for group in _groups(tasks, options):
        yield from _submit_group(dispatcher, group, options)


def _groups(tasks: Iterable[TaskLine], options: TaskOptions) -> Iterator[list[TaskLine]]:
    """Nearby tasks that are alike, and so can share a commit. Those of one type stay in order."""
    # Workers start on the first task before the last is submitted, so the urgent ones go in first.
    rest = tasks.urgent_first(options.get("priority") or "normal") if isinstance(tasks, TaskList) else iter(tasks)
    size = 1  # The first task does not wait for the briefs of many others.
    while nearby := list(islice(rest, size)):
        size = min(2 * size, _AT_ONCE)
        by_type: dict[str, list[TaskLine]] = {}
        for task in nearby:
            by_type.setdefault(task.type, []).append(task)
        for same_type in by_type.values():
            yield from (list(alike) for _, alike in groupby(same_type, lambda task: task.options))


def _submit_group(dispatcher: Dispatcher, group: list[TaskLine], options: TaskOptions) -> list[Handle]:
    first, goals, ids = group[0], [task.goal for task in group], [task.id for task in group]
    try:
        payloads = [task.payload for task in group]
        return dispatcher.submit_many(first.type, payloads, goal=goals, ids=ids, **options | first.options)
    except InputError as error:
        raise error.__class__(f"{first.where}{' or after' * (len(group) > 1)}: {error}") from None


@dataclass(frozen=True, kw_only=True)
class Job:
    tasks: TaskList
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
        known = {None, *self.tasks.types, *(type for type, _ in self.agents)}
        if unknown := [type for type, _ in self.rates if type not in known]:
            raise InputError(f"there is a rate for the type {unknown[0]!r}, but no task or agent of that type")

    def run(
        self,
        report: Callable[[TaskInfo], None],
        *,
        briefer: "Briefer | None" = None,
        router: "Router | None" = None,
        config: Config | None = None,
        stopper: Stopper | None = None,
    ) -> None:
        """Run the tasks, and `report` each as it ends. Any exception kills the commands that are running."""
        brief, stopper = task_briefer(briefer) if briefer else None, stopper or Stopper()
        config, url = config or Config.load(), _IN_MEMORY if self.queue is None else self.queue
        with (
            tracing_router(config, router) as router,
            Dispatcher(url, lease=self.lease, briefer=brief, router=router, config=config) as dispatcher,
        ):
            if self.queue is not None:
                self._check_served({type for type, status in dispatcher.status().items() if status.agents})
                check_against_queue(dispatcher, self.tasks, self.options)
            self._limit(dispatcher)
            workers: list[Worker] = []
            unreported: dict[str, Handle | None] = {}
            try:
                for type, function in self.agents:
                    workers.append(dispatcher.worker(type, function, concurrency=self.workers))
                for info in dispatcher.as_completed(self._submit(dispatcher, unreported)):
                    with stopper.postponed(workers):  # A line that is cut short is a result lost.
                        del unreported[info.id]
                        report(info)
            except Drain:
                finish_running(workers, lambda: _logger.warning(_DRAINING))
                for id, handle in unreported.items():
                    with suppress(UnknownTask):  # The signal came before it was submitted.
                        if (info := handle.info() if handle else dispatcher.info(id)).finished_at:
                            report(info)

    def _check_served(self, elsewhere: set[str]) -> None:
        served = elsewhere | {type for type, _ in self.agents}
        for type, where in self.tasks.types.items():
            if type not in served:
                others = f"; there are agents for {', '.join(map(repr, sorted(served)))}" if served else ""
                raise InputError(f"{where}: no agent for the type {type!r}. Add --agent '{type}=COMMAND'{others}")

    def _limit(self, dispatcher: Dispatcher) -> None:
        rates = dict(self.rates)
        status = dispatcher.status() if rates else {}
        for type in self.tasks.types:
            if rate := rates.get(type, rates.get(None)):
                dispatcher.limit(type, rate=rate, in_flight=status[type].in_flight if type in status else None)

    def _submit(self, dispatcher: Dispatcher, unreported: dict[str, Handle | None]) -> Iterator[Handle]:
        for group in _groups(self.tasks, self.options):
            # A drain must find every task that has started, even if it interrupts the submit.
            unreported.update(dict.fromkeys(task.id for task in group))
            handles = _submit_group(dispatcher, group, self.options)
            unreported.update((handle.id, handle) for handle in handles)
            yield from handles
