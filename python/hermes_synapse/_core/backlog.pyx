# cython: auto_pickle=False
"""The part of the memory queue that every task passes through. `dispatch/queues/memory.py` adds the rest."""

from collections import defaultdict, deque
from heapq import heapify, heappop, heappush
from threading import Lock
from time import monotonic, time

cimport cython
from libc.math cimport INFINITY

from hermes_synapse._core.record cimport Offer, Record

cdef str WAITING = "waiting", RUNNING = "running"


@cython.final
cdef class Line:
    """The waiting tasks of one lane and priority. A task that stops waiting stays, and is skipped in its turn."""

    cdef object fresh  # a deque of the tasks that were due when they came
    cdef list timed  # a heap of (due, serial, task), for those that were put off or came back

    def __cinit__(self):
        self.fresh, self.timed = deque(), []

    cdef Record next_due(self, double now):
        cdef Record record
        while True:
            if self.timed and self.timed[0][0] <= (min(now, (<Record>self.fresh[0]).due) if self.fresh else now):
                record = heappop(self.timed)[2]
            elif self.fresh:
                record = self.fresh.popleft()
            else:
                return None
            if record.status == WAITING and record.due <= now:
                return record

    cdef compact(self):
        self.fresh = deque([record for record in self.fresh if record.status == WAITING])
        self.timed = [entry for entry in self.timed if entry[2].status == WAITING]
        heapify(self.timed)


cdef class Backlog:
    cdef readonly object _lock, _ended, _running
    cdef readonly dict _records
    cdef readonly Py_ssize_t _unfinished
    cdef public list _expiries
    cdef object signals, acquire, release
    cdef dict lanes  # type -> target -> a Line for each priority
    cdef Py_ssize_t abandoned
    cdef long long serial
    cdef double epoch

    def __init__(self, signals):
        self.signals = signals
        self._lock = Lock()
        self.acquire, self.release = self._lock.acquire, self._lock.release
        self._records, self.lanes, self._running, self._ended, self._expiries = {}, {}, defaultdict(set), deque(), []
        # A steady clock: setting the system's time must not end a pause or hold back a task.
        self.epoch = time() - monotonic()

    cpdef double now(self):
        return self.epoch + <double>monotonic()

    def add(self, records, capacity):
        cdef list stored = []
        cdef Record record
        self.acquire()
        try:
            for record in records:
                known = self._records.get(record.id)
                if known is not None:
                    stored.append(known)
                    continue
                if capacity is not None and self._unfinished >= <Py_ssize_t>capacity:
                    break
                self._records[record.id] = record
                stored.append(record)
                self._unfinished += 1
                if record.batch:
                    self._join_batch(record)
                self.line_up(record, record.due == record.created)
        finally:
            self.release()
        return stored

    def update(self, ids, change):
        cdef list changed = [], ended = []
        cdef Record record
        cdef str before
        with self._lock:
            now = self.now()
            for id in ids:
                record = self._records.get(id)
                if record is None:
                    changed.append(None)
                    continue
                before = record.status
                changed.append(record if change(record, now) else None)
                if record.status != before and self.file(record, before):
                    ended.append(id)
            self._trim()
        if ended:
            self.signals.finished(ended)
        return changed

    def addressed(self, str type):
        with self._lock:
            return [target for target in self.lanes.get(type, ()) if target]

    def _has_lane(self, str type, str target):
        return target in self.lanes.get(type, ())

    def _start(self, str type, str target, Py_ssize_t limit, Offer offer not None, double now):
        cdef list started = []
        cdef double wait = INFINITY
        cdef Line line
        cdef Record record
        for line in self.lanes[type][target]:
            while len(started) < limit:
                record = line.next_due(now)
                if record is None:
                    break
                if offer.take(record, now):
                    started.append(record)
                elif self.file(record, WAITING):
                    self.signals.finished([record.id])
            if line.fresh:
                wait = 0
            elif line.timed:
                wait = min(wait, max(0.0, <double>line.timed[0][0] - now))
        self._running[type].update(started)
        if not started and wait == INFINITY:
            del self.lanes[type][target]
        return started, wait

    def _compact(self):
        cdef Line line
        if self.abandoned > self._unfinished:
            self.abandoned = 0
            for lanes in self.lanes.values():
                for lane in lanes.values():
                    for line in lane:
                        line.compact()

    cdef int line_up(self, Record record, bint fresh) except -1:
        cdef dict lanes = self.lanes.get(record.type)
        if lanes is None:
            lanes = self.lanes[record.type] = {}
        cdef tuple lane = lanes.get(record.target)
        if lane is None:
            lane = lanes[record.target] = (Line(), Line(), Line())
        cdef Line line = lane[record.priority]
        # Workers do not sleep while a line has a head that they could take, so only a new head is news.
        cdef bint news = not (fresh and line.fresh)
        if fresh:
            line.fresh.append(record)
        else:
            self.serial += 1
            heappush(line.timed, (record.due, self.serial, record))
        if record.expires:
            heappush(self._expiries, (record.expires, record.id))
        if news:
            self.signals.work(record.type, bool(record.target))
        return 0

    cdef bint file(self, Record record, str before) except -1:
        """Put a record that has changed where it now belongs, and say whether it is over."""
        if before == RUNNING:
            (<set>self._running[record.type]).remove(record)
        elif before != WAITING:
            self._unfinished += 1
            self._revive(record)
        if record.status == WAITING:
            self.line_up(record, False)
            return False
        self._unfinished -= 1
        self.abandoned += before == WAITING
        self._ended.append(record)
        if record.batch:
            self._log(record)
        return True
