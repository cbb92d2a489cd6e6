cimport cython


@cython.final
@cython.no_gc
cdef class Record:
    cdef public str id, type, goal, context, peer, batch, target, parent, digest, status, agent, error, note
    cdef public bytes payload, result
    cdef public double backoff, timeout, created, due, expires, lease_until, started, finished, progress
    cdef public long long token
    cdef public int priority, retries, attempts, passes
    cdef public bint lapsed, erased

    cpdef Record spawn(self, str id, bytes payload, str goal, double now)
    cpdef bint held_by(self, long long token)
    cpdef bint age(self, double now)
    cpdef bint succeed(self, long long token, bytes result, double now)
    cdef int end(self, str status, str error, double now) except -1
    cdef int retry_or_end(self, str error, double due, double now) except -1


@cython.final
cdef class Offer:
    cdef readonly str agent
    cdef readonly double lease
    cdef readonly bint passed, met_loner
    cdef str stand_in
    cdef bint bundled
    cdef int patience

    cpdef bint take(self, Record record, double now)
