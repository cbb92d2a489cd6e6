"""Skills, wired in: dispatched tasks and a host's tool calls become traces, and briefs carry cards."""

import logging
import threading
import time
import weakref
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from typing import TYPE_CHECKING, Any

from hermes_synapse.config import Config
from hermes_synapse.context.briefs import Brief, Section
from hermes_synapse.errors import StorageError, SynapseError

if TYPE_CHECKING:
    from hermes_synapse.memory import Memory
    from hermes_synapse.router import Mailbox, Router
    from hermes_synapse.skills import Card, Run, Skills
    from hermes_synapse.transcripts import Source

STORE_FILE = "skills.db"

_log = logging.getLogger(__name__)

_WAITING_REPORTS = 200_000
_WHOLE_RUNS = 100
_WRITE_SECONDS = 0.25
_STEP_CHARACTERS = 200
_FRESH_BRIEFS = 20
_STALE_SECONDS = 1.0
_TITLE = "Learned from earlier runs of:"


def open_skills(config: Config) -> "Skills":
    """The store, which is made if need be. An error says how to switch persistence on."""
    from hermes_synapse.skills import Skills  # A brief without a store should not wait for these imports.

    return Skills(config.require_store_path(STORE_FILE), config=config)


def sync_traces(source: "Source", memory: "Memory", config: Config) -> int:
    """Record the owner's new requests in `source` that led to tool calls, and return how many there were."""
    from hermes_synapse.memory.holdings import without_erased
    from hermes_synapse.memory.sync.mirror import Mirror
    from hermes_synapse.skills.following import follow

    if config.store is None:
        return 0
    forget_traces(memory, config)
    with open_skills(config) as skills:
        return follow(skills, source, Mirror(memory, source).revisions(), partial(without_erased, memory))


def forget_traces(memory: "Memory", config: Config) -> bool:
    """Erase the traces that messages erased from `memory` began. False if their bytes are still on disk."""
    from hermes_synapse.memory import holdings
    from hermes_synapse.skills.following import forget

    path = config.store_path(STORE_FILE)
    if path is None or not path.exists() or not (erased := holdings.erased(memory)):
        return True
    with open_skills(config) as skills:
        forget(skills, erased)
        return not skills._database.erasure_pending


@contextmanager
def trace_tasks(router: "Router", skills: "Skills") -> Iterator[None]:
    """Record each attempt that a `Dispatcher(router=router)` makes at one of the owner's tasks.

    A thread of its own writes them in batches, so a task never waits for the store. All are written when this ends.
    """
    mailbox = router.mailbox("dispatch:*", capacity=_WAITING_REPORTS, on_full="drop_oldest")
    ending = threading.Event()

    def write() -> None:
        while not ending.wait(_WRITE_SECONDS):
            _write_reports(mailbox, skills)

    writer = threading.Thread(target=write, name="synapse-traces", daemon=True)
    writer.start()
    try:
        yield
    finally:
        ending.set()
        writer.join()
        _write_reports(mailbox, skills)
        mailbox.close()
        if mailbox.dropped:
            _log.warning("%d tasks were not traced, because the skills store could not keep up", mailbox.dropped)


@contextmanager
def tracing_router(config: Config, router: "Router | None" = None) -> Iterator["Router | None"]:
    """The router for a Dispatcher whose tasks are to be traced while persistence is on."""
    from hermes_synapse.router import Router

    with ExitStack() as stack:
        if config.store is not None:
            try:
                skills = stack.enter_context(open_skills(config))
            except StorageError as error:
                _log.warning("Tasks will not be traced: %s", error)
            else:
                router = Router() if router is None else router
                stack.enter_context(trace_tasks(router, skills))
        yield router


def _write_reports(mailbox: "Mailbox", skills: "Skills") -> None:
    """Of a flood, only the latest successes and failures of each type are kept whole. No card would read the rest."""
    owner, room = {None, *skills._config.owner}, defaultdict[tuple[str, str], int](lambda: _WHOLE_RUNS)
    whole, counted = [], defaultdict(list)
    for message in reversed(mailbox.drain()):
        report = message.payload
        if report["peer"] in owner:
            room[key := (report["type"], report["status"])] -= 1
            if room[key] >= 0:
                whole.append(report)
            else:
                counted[report["type"]].append((report["status"] == "done", report["seconds"]))
    try:
        if whole:
            skills._record_and_count(_runs(whole[::-1]), counted)
    except SynapseError as error:  # The work is done, and worth more than its traces.
        _log.warning("Some tasks were not traced: %s", error)


def _runs(reports: list[dict[str, Any]]) -> Iterator["Run"]:
    """A task's progress notes are its steps. Each lasts until the next, and the last shares the attempt's fate."""
    from hermes_synapse.skills import Run, Step

    for report in reports:
        began, seconds, error = report["started_at"], report["seconds"], report["error"]
        steps, end, fate = [], began + seconds, error
        for note in reversed(report["steps"]):
            if name := note["name"].strip()[:_STEP_CHARACTERS]:
                steps.append(Step(name, note["started_at"], max(end - note["started_at"], 0.0), error=fate))
                end, fate = note["started_at"], None
        done = report["status"] == "done"
        yield Run(
            report["type"],
            steps[::-1],
            done,
            report["goal"],
            report["payload"],
            report["result"],
            error,
            seconds,
            began,
        )


class _Reading:
    """The cards of a store, each read once."""

    def __init__(self, skills: "Skills") -> None:
        self.briefs, self.stale_at = 0, time.monotonic() + _STALE_SECONDS
        self._skills, self._card, self._teaches = skills, cache(skills.card), cache(skills._has_instructions)

    def matching(self, goal: str | None, task_type: str | None) -> "Card | None":
        """The type's own card, unless that has only figures and a similar goal has taught more."""
        own = self._card(task_type) if task_type else None
        if not goal or (own and (own.instructions or not self._teaches())):
            return own
        similar = self._skills._similar(goal, with_card=True)
        found = self._card(similar[0]) if similar else None
        return found if found and (found.instructions or not own) else own


class Cards:
    """Gives briefs their card, from `skills` or else from the store once it exists. Threads may share one.

    Each trace changes its card, and a card takes longer to build than a brief. So when briefs come in a flood, all but
    the first few of each second reuse what those have read.
    """

    def __init__(self, config: Config, skills: "Skills | None" = None) -> None:
        self._config, self._skills = config, skills
        self._path = None if skills else config.store_path(STORE_FILE)
        self._lock = threading.Lock()
        self._uses: Counter[str] = Counter()
        self._reading: _Reading | None = None
        if skills is not None:
            weakref.finalize(self, _count_uses, skills, self._uses)

    def brief(self, compose: Callable[[tuple[Section, ...]], Brief], goal: str | None, task_type: str | None) -> Brief:
        """What `compose` makes with the matching card, if there is one."""
        card = self._matching(goal, task_type)
        if card is None:
            return compose(())
        entry = card.text.replace("\n", "\n  ")  # so that no line of it can pass for a heading
        brief = compose((Section(f"{_TITLE} {' '.join(card.name.split())}", (entry,)),))
        if any(shown.title.startswith(_TITLE) for shown in brief.sections):
            with self._lock:
                self._uses[card.task_type] += 1
        return brief

    def _matching(self, goal: str | None, task_type: str | None) -> "Card | None":
        try:
            if (skills := self._opened()) is None:
                return None
            reading = self._reading
            if reading is None or time.monotonic() > reading.stale_at:
                reading = self._reading = _Reading(skills)
            reading.briefs += 1
            return (reading if reading.briefs > _FRESH_BRIEFS else _Reading(skills)).matching(goal, task_type)
        except StorageError as error:
            _log.warning("Briefs will carry no skill cards: %s", error)
            self._skills = self._path = None
            return None

    def _opened(self) -> "Skills | None":
        with self._lock:
            if self._skills is None and self._path is not None and self._path.exists():
                self._skills = open_skills(self._config)
                weakref.finalize(self, self._skills.close)
                weakref.finalize(self, _count_uses, self._skills, self._uses)  # the later one runs first
            return self._skills


def _count_uses(skills: "Skills", uses: Counter[str]) -> None:
    """Once, at the end, so that a brief never waits for a writer."""
    for task_type, times in uses.items():
        with suppress(SynapseError):
            skills.count_use(task_type, times)
