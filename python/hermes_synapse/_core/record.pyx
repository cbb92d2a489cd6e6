# cython: auto_pickle=False, nonecheck=True
"""A task as a queue keeps it, and every change of state that it can go through. `record.pyi` documents both."""

import sys
from random import random

from hermes_synapse._core.jsontext import decode
from hermes_synapse.errors import StorageError

cimport cython
from libc.math cimport INFINITY, ldexp

from hermes_synapse._core.jsontext cimport encode

cdef enum:
    WIRE_VERSION = 1
    PASS_DOUBLINGS = 5

cdef double MAX_BACKOFF = 60.0
cdef double FIRST_PASS_DELAY = 0.01

cdef str WAITING = "waiting", RUNNING = "running", DONE = "done", FAILED = "failed", CANCELLED = "cancelled"

cdef tuple ENVELOPE = (
    "id", "type", "goal", "context", "peer", "priority", "retries", "backoff", "timeout", "batch", "target", "parent",
    "digest", "created",
)
cdef tuple STATE = (
    "status", "attempts", "passes", "token", "agent", "lapsed", "due", "expires", "lease_until", "started", "finished",
    "error", "progress", "note", "erased",
)


cdef bytes dump(Record record, tuple names, bytes last_key, bytes last_value):
    cdef dict fields = {"v": WIRE_VERSION}
    for name in names:
        value = getattr(record, name)
        if value:
            fields[name] = value
    return b"".join((encode(fields, "a task", sys.maxsize)[:-1], last_key, last_value, b"}"))


cdef bytes load(Record record, tuple names, bytes last_key, bytes data):
    # The user's value comes last and is cut off unparsed. Its key cannot occur earlier, where quotes are escaped.
    head, key, value = data.partition(last_key)
    try:
        fields = decode(head + b"}" if key else data)
        if fields["v"] > WIRE_VERSION:
            raise StorageError(f"a task is in format {fields['v']}, which needs a newer hermes-synapse")
        for name in names:
            if name in fields:
                setattr(record, name, fields[name])
    except (ValueError, KeyError, TypeError, OverflowError):
        raise StorageError("a stored task is damaged") from None
    return value[:-1] or b"null"


@cython.final
@cython.no_gc  # It holds only text and numbers, and a million of them would slow every collection.
cdef class Record:
    def __cinit__(self):
        self.id = self.type = self.goal = self.context = self.peer = self.batch = self.target = self.parent = ""
        self.digest = self.agent = self.error = self.note = ""
        self.payload = self.result = b"null"
        self.status = WAITING

    cpdef Record spawn(self, str id, bytes payload, str goal, double now):
        cdef Record new = Record.__new__(Record)
        new.id, new.payload, new.goal, new.created, new.due = id, payload, goal, now, max(now, self.due)
        new.type, new.context, new.peer = self.type, self.context, self.peer
        new.batch, new.target, new.parent = self.batch, self.target, self.parent
        new.priority, new.retries, new.backoff = self.priority, self.retries, self.backoff
        new.timeout, new.expires = self.timeout, self.expires
        return new

    def dump_envelope(self):
        return dump(self, ENVELOPE, b',"payload":', self.payload)

    def dump_state(self):
        return dump(self, STATE, b',"result":', self.result)

    @staticmethod
    def load(bytes envelope not None, bytes state not None):
        cdef Record record = Record.__new__(Record)
        record.payload = load(record, ENVELOPE, b',"payload":', envelope)
        record.result = load(record, STATE, b',"result":', state)
        return record

    @property
    def over(self):
        return self.status != WAITING and self.status != RUNNING

    @property
    def alarm(self):
        if self.status == RUNNING:
            return self.lease_until
        return self.expires if self.expires and self.status == WAITING else INFINITY

    cpdef bint held_by(self, long long token):
        return self.token == token and self.status == RUNNING

    cpdef bint age(self, double now):
        cdef bint changed = False
        if self.status == RUNNING and self.lease_until <= now:
            self.retry_or_end("the worker's lease lapsed: it died, hung or lost the queue", self.due, now)
            self.lapsed = changed = True
        if self.status == WAITING and 0 < self.expires <= now:
            self.end(FAILED, f"expired before it could run{self.error and ' again, after: ' + self.error}", now)
            changed = True
        return changed

    def renew(self, long long token, double lease, double progress, str note not None, double now):
        if not self.held_by(token):
            return False
        self.lease_until, self.progress, self.note = now + lease, progress, note
        return True

    cpdef bint succeed(self, long long token, bytes result, double now):
        if not self.held_by(token):
            return False
        self.result, self.progress = result, 1.0
        self.end(DONE, "", now)
        return True

    def fail(self, long long token, str error not None, bint permanent, double now):
        if not self.held_by(token):
            return False
        cdef double delay = min(ldexp(self.backoff, min(self.attempts - 1, 40)), max(MAX_BACKOFF, self.backoff))
        if permanent:
            self.end(FAILED, error, now)
        else:  # The jitter keeps tasks that failed together from coming back together.
            self.retry_or_end(error, now + delay * (1 + random() / 4), now)
        return True

    def release(self, long long token):
        if not self.held_by(token):
            return False
        self.status, self.agent = WAITING, ""
        self.attempts -= 1
        return True

    def cancel(self, double now):
        if self.over:
            return False
        self.end(CANCELLED, "cancelled", now)
        return True

    def requeue(self, double now):
        if self.erased or (self.status != FAILED and self.status != CANCELLED):
            return False
        self.status, self.due, self.error = WAITING, now, ""
        self.attempts = self.passes = 0
        self.expires = self.finished = 0
        return True

    def erase(self):
        if self.erased or not self.over:
            return False
        self.goal = self.context = self.error = self.note = ""
        self.payload = self.result = b"null"
        self.erased = True
        return True

    cdef int end(self, str status, str error, double now) except -1:
        self.status, self.error, self.finished = status, error, now
        return 0

    cdef int retry_or_end(self, str error, double due, double now) except -1:
        if self.attempts > self.retries:
            return self.end(FAILED, error, now)
        self.status, self.error, self.due, self.passes = WAITING, error, due, 0
        return 0


@cython.final
cdef class Offer:
    def __init__(self, str agent not None, double lease, *, bundled=False, str stand_in not None="", patience=0):
        self.agent, self.lease, self.bundled, self.stand_in, self.patience = agent, lease, bundled, stand_in, patience

    cpdef bint take(self, Record record, double now):
        record.age(now)
        if record.status != WAITING or record.due > now:
            return False
        if self.bundled and (self.met_loner or record.lapsed or record.attempts >= record.retries):
            # The change tells a broker that the task is put back. Those behind it wait too, to keep the order.
            record.due, self.met_loner = now, True
            return False
        cdef str agent = self.agent
        if record.agent == agent and not record.target:  # This agent's attempt was the last to fail.
            if self.stand_in:
                agent = self.stand_in
            elif record.passes < self.patience:
                record.due = now + ldexp(FIRST_PASS_DELAY, min(record.passes, PASS_DOUBLINGS))
                record.passes += 1
                self.passed = True
                return False
        record.status, record.agent = RUNNING, agent
        record.started, record.lease_until, record.progress, record.note = now, now + self.lease, 0, ""
        record.attempts += 1
        record.token += 1
        return True
