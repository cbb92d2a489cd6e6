# cython: auto_pickle=False
"""The bookkeeping that every attempt at a task goes through. `dispatch/task.py` adds what a worker sees."""

from collections import deque
from time import monotonic

cimport cython

from hermes_synapse._core.jsontext cimport encode
from hermes_synapse._core.record cimport Record


cdef class Attempt:
    cdef readonly Record _record
    cdef readonly object _node
    cdef readonly str agent
    cdef readonly int attempt
    cdef public long long token
    cdef public bytes _result
    cdef public str _error
    cdef public double _began, _seconds, _pause
    cdef public bint _cancelled, _permanent
    cdef readonly bint _last

    def __init__(self, Record record not None, node):
        self._record, self._node, self._error = record, node, ""
        # Copied, because in memory the record moves on to the next attempt.
        self.agent, self.attempt, self.token = record.agent, record.attempts, record.token

    @property
    def id(self):
        return self._record.id

    cpdef _succeed(self, bytes result):
        if not self._cancelled:
            self._result, self._seconds = result, <double>monotonic() - self._began


cdef class Bundle:
    cdef readonly dict held
    cdef object _todo
    cdef readonly object _ended
    cdef public Attempt _current

    def __init__(self, kind, records, node):
        cdef Record record
        self.held = {record.id: kind(record, node) for record in records}
        self._todo, self._ended = deque(self.held.values()), deque()

    @classmethod
    def __class_getitem__(cls, kind):
        return cls

    cpdef Attempt _next(self):
        if not self._todo:
            return None
        cdef Attempt attempt = self._todo.popleft()
        attempt._began, self._current = monotonic(), attempt
        if attempt._record.timeout:
            self._time(attempt)
        return attempt

    def _work(self, function, Py_ssize_t limit):
        cdef Attempt attempt = self._next()
        while attempt is not None:
            try:
                if not attempt._cancelled:
                    value = function(attempt)
                    try:
                        result = encode(value, "the result", limit)
                    except ValueError:
                        result = self._resolve(attempt, value)
                    attempt._succeed(result)
            except BaseException as error:
                self._fail(attempt, error)
            self._ended.append(attempt)
            self._current = None
            attempt = None if attempt._result is None else self._next()

    def _cut(self):
        self._ended.extend(self._todo)
        self._todo.clear()

    def _outcomes(self):
        ended = list(self._ended)
        for _ in ended:
            self._ended.popleft()
        return Outcomes(ended)

    def _let_go(self, Outcomes outcomes not None):
        for id in outcomes.ids:
            self.held.pop(id, None)


@cython.final
cdef class Outcomes:
    cdef dict attempts
    cdef readonly list ids
    cdef readonly double pause

    def __init__(self, attempts):
        cdef Attempt attempt
        self.attempts = {}
        for attempt in attempts:
            self.attempts[attempt._record.id] = attempt
            self.pause = max(self.pause, attempt._pause)
        self.ids = list(self.attempts)

    def apply(self, Record record not None, double now):
        cdef Attempt attempt = self.attempts[record.id]
        if attempt._result is not None:
            return record.succeed(attempt.token, attempt._result, now)
        if not attempt._error:
            return record.release(attempt.token)
        if not record.fail(attempt.token, attempt._error, attempt._permanent, now):
            return False
        attempt._last = record.over
        return True

    def recorded(self, list changed not None):
        cdef Attempt attempt
        cdef list found = []
        for attempt, record in zip(self.attempts.values(), changed):
            if record is not None and (attempt._result is not None or attempt._error):
                found.append(attempt)
        return found
