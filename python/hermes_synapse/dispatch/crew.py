"""The threads that claim and run the tasks of one type.

They belong to the type, not to an agent, and are started as work needs them, so a thousand idle agents cost one
thread. One or two are on call: whichever wakes claims the work and runs it, and wakes the other only if more is to be
done. The rest wait in reserve, where they cost nothing.
"""

import logging
import math
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from hermes_synapse._core.record import Offer, Record
from hermes_synapse.dispatch.bell import Bell
from hermes_synapse.dispatch.event_loop import EventLoop
from hermes_synapse.dispatch.node import Node
from hermes_synapse.dispatch.roster import Roster
from hermes_synapse.dispatch.run import STALL, Run
from hermes_synapse.dispatch.switchboard import Claimer
from hermes_synapse.dispatch.task import Task
from hermes_synapse.dispatch.team import MAX_BUNDLE, Agent, Team
from hermes_synapse.dispatch.watchdog import Watchdog
from hermes_synapse.errors import InputError

_ON_CALL = 2
_POLL = 1.0
_RETRY_CLAIM = 0.25
_LINGER = 2.0
"""Work that falls due later than this does not keep a closing Dispatcher open."""
_HEAD_START = 0.05
"""For other agents, on a task that ours has just failed."""


class _Bid(NamedTuple):
    agent: Agent
    stand_in: Agent | None
    offer: Offer
    limit: int
    made_at: float
    cancels: int


class Crew:
    def __init__(self, type: str, node: Node, watchdog: Watchdog, loop: EventLoop) -> None:
        self.type, self.node, self.watchdog, self.loop = type, node, watchdog, loop
        self.runs: set[Run] = set()
        self.runs_started = 0
        self.threads: list[threading.Thread] = []
        self._team = Team(type)
        self._lock = threading.Lock()
        self._reserve = threading.Semaphore(0)
        self._claiming = threading.Lock()
        """Held from picking an agent until its slot is taken."""
        self._bell = Bell()
        self._next_look = 0.0
        self._jobs: deque[Callable[[], None]] = deque()
        self._on_call = self._in_reserve = 0
        self._addressed = True
        self._stirred = self._starved = self._stopping = self._disbanded = False
        self._lull = 0.0
        """The seconds for which the last look saw nothing to start."""

    def enlist(self, agent: Agent) -> None:
        with self._lock:
            if agent.name in self._team.agents:
                raise InputError(f"agent {agent.name!r} already works on {self.type!r}; raise its concurrency instead")
            self._team.add(agent)
            if not self.threads:
                self._call_up()
        self.stir(True)

    def dismiss(self, agent: Agent) -> None:
        with self._lock:
            self._team.remove(agent)
        self.stir(False)

    def stop(self) -> None:
        """Claim no more. The threads end once every run is recorded."""
        self._stopping = True
        self.stir(False)

    def busy(self) -> bool:
        """Whether a claim or a run is under way."""
        return self._claiming.locked() or bool(self.runs)

    def roster(self) -> Roster:
        with self._lock:
            return Roster() if self._stopping else self._team.roster()

    def hear(self, others: Roster) -> None:
        with self._lock:
            self._team.hear(others)

    def idle(self) -> bool:
        """Whether nothing runs, and nothing can start soon."""
        return not self.runs and not self._stirred and self._lull > _LINGER and not self.runs

    def stir(self, addressed: bool) -> None:
        if addressed:
            self._addressed = True
        self._stirred = True
        self._bell.ring()

    def take(self, claim: Claimer) -> bool:
        """`Signals.hand_over`, on the submitter's thread."""
        if not self._claiming.acquire(blocking=False):
            return False
        try:
            if self._stopping or (bid := self._bid("", 1)) is None:
                return False
            for run in self._start(bid, claim(bid.offer)):
                self.node.handed_over = run.held
            return True
        finally:
            self._claiming.release()
            if self._jobs or self._stopping:
                self._bell.ring()

    def defer(self, job: Callable[[], None]) -> None:
        """Have one of the crew's threads do `job`."""
        self._jobs.append(job)
        self.stir(False)

    def learn(self, agent: Agent, attempts: list[Task]) -> None:
        if attempts:
            with self._lock:
                self._team.learn(agent, attempts)

    def distrust(self) -> None:
        with self._lock:
            self._team.distrust()

    def retire(self, run: Run) -> None:
        with self._lock:
            if run not in self.runs:
                return
            self._team.occupy(run.agent, -1)
            if self._starved:
                self.stir(False)
            self.runs.remove(run)
        if self._stopping:
            self.stir(False)

    def _call_up(self) -> None:
        if self._in_reserve:
            self._in_reserve -= 1
            self._reserve.release()
        else:
            thread = threading.Thread(target=self._serve, name="synapse-worker", daemon=True)
            thread.start()
            self.threads.append(thread)
        self._on_call += 1

    def _serve(self) -> None:
        while (job := self._next_job()) is not None:
            with self._lock:
                self._on_call -= 1
                if not self._on_call:
                    with suppress(RuntimeError):  # The system allows no more threads, so this one comes back later.
                        self._call_up()
                elif self._jobs or self._stirred or self._lull < _POLL:
                    self._bell.ring()
            try:
                job()
            except Exception as error:
                self.node.journal.log(logging.ERROR, "worker_error", error=self.node.journal.explain(error))
            del job  # An idle thread must not keep its last tasks alive.
            with self._lock:
                if self._on_call < _ON_CALL or self._disbanded:
                    self._on_call += 1
                    continue
                self._in_reserve += 1
            self._reserve.acquire()
        with self._lock:
            self._disbanded = True
            while self._in_reserve:
                self._call_up()
        self._bell.ring()

    def _next_job(self) -> Callable[[], None] | None:
        while True:
            with self._lock:
                if self._jobs:
                    return self._jobs.popleft()
            if self.node.closed or (self._stopping and not self.busy()):
                return None
            if self._stirred or (left := self._next_look - time.monotonic()) <= 0:
                with self._claiming:
                    self._look()
            else:
                self._bell.wait(left)

    def _look(self) -> None:
        if not self._stirred:
            if self._next_look > time.monotonic():  # The other thread has just looked.
                return
            if self._lull:  # No signal came, and one may have been missed.
                self._addressed = True
        self._lull = 0.0
        self._stirred = False
        try:
            wait = math.inf if self._stopping else self._look_for_work()
        except Exception as error:
            self.node.complain(error)
            wait, self._addressed = _RETRY_CLAIM, True
        self._lull = max(wait, 0.0)
        self._next_look = time.monotonic() + min(wait, _POLL)

    def _look_for_work(self) -> float:
        """Claim what the agents can start. Returns the seconds until it is worth looking again unbidden."""
        wait = math.inf
        self._starved = False
        if self._addressed:
            self._addressed = False
            for name in self.node.queue.addressed(self.type):
                if name in self._team.agents:
                    wait = min(wait, self._claim(name))
            if wait < math.inf or self._starved:
                self._addressed = True
        return min(wait, self._claim(""))

    def _claim(self, target: str) -> float:
        if (bid := self._bid(target, MAX_BUNDLE)) is None:
            with self._lock:
                return math.inf if target else self._team.rest_left()
        records, wait = self.node.queue.claim(self.type, target, bid.limit, bid.offer)
        if bid.offer.met_loner:
            self.distrust()
        self._start(bid, records)
        return wait if records else wait + _HEAD_START * bid.offer.passed

    def _bid(self, target: str, most: int) -> _Bid | None:
        """A free agent's bid for a lane."""
        with self._lock:
            if (picked := self._team.pick(target)) is None:
                self._starved = True
                return None
            return _Bid(*picked, *self._team.offer(*picked, self.node.lease, most), time.monotonic(), self.node.cancels)

    def _start(self, bid: _Bid, records: list[Record]) -> list[Run]:
        if not records:
            return []
        agent, stand_in, _, _, claimed_at, cancels = bid
        shares = [(agent, records)]
        with self._lock:
            self._team.charge(agent, stand_in, len(records))
        if stand_in and stand_in.name in [record.agent for record in records]:
            shares = [(one, [each for each in records if each.agent == one.name]) for one in (stand_in, agent)]
        runs = [self._begin(one, share, claimed_at) for one, share in shares if share]
        if cancels != self.node.cancels:  # A cancel since the claim could not find these runs yet.
            self.node.renew(task for run in runs for task in run.held.values())
        return runs

    def _begin(self, agent: Agent, records: list[Record], claimed_at: float) -> Run:
        run = Run(self, agent, records, claimed_at)
        with self._lock:
            self._team.occupy(agent, 1)
            self.runs.add(run)
            self.runs_started += 1
        self.watchdog.look_by(claimed_at + (STALL if len(records) > 1 else self.node.lease))
        self._jobs.append(run.start)
        return run
