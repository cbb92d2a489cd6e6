"""What the SQLite queue binds to its statements for each record. `dispatch/queues/sqlite/schema.py` has the columns."""

from hermes_synapse._core.packing import pack_state, unpack

from hermes_synapse._core.record cimport Record

READY, DELAYED, RUNNING, ENDED, ERASED = range(5)


cpdef str lane(str type, str target):
    return f"{type}\n{target}"  # Names hold no control characters.


cdef tuple place(Record record, double now):
    """The columns `status`, `stage`, `lane`, `rank` and `expires`."""
    if record.status == "running":
        return record.status, RUNNING, record.type, record.lease_until, 0
    if record.status != "waiting":
        return record.status, ENDED, "", record.finished, 0
    if record.due <= now:
        return record.status, READY, lane(record.type, record.target), record.priority, record.expires
    return record.status, DELAYED, lane(record.type, record.target), record.due, record.expires


def copy(Record r not None):
    cdef Record new = r.spawn(r.id, r.payload, r.goal, r.created)
    new.digest, new.status, new.agent, new.error, new.note = r.digest, r.status, r.agent, r.error, r.note
    new.result, new.due, new.lease_until = r.result, r.due, r.lease_until
    new.started, new.finished = r.started, r.finished
    new.progress, new.token, new.attempts, new.passes = r.progress, r.token, r.attempts, r.passes
    new.lapsed, new.erased = r.lapsed, r.erased
    return new


def load(found):
    return [(n, unpack(envelope, state)) for n, envelope, state in found]


def new_rows(records, long long envelope_at, double now):
    cdef Record r
    cdef list values = []
    for r in records:
        values.extend((r.id, r.type, r.priority, r.created, r.batch, envelope_at, pack_state(r)))
        values.extend(place(r, now))
        envelope_at += 1
    return values


def survey(records):
    cdef Record record
    cdef Py_ssize_t ended = 0, logged = 0
    cdef list results = []
    for record in records:
        if record.over:
            ended += 1
            logged += bool(record.batch)
            if record.result != b"null":
                results.append(pack_state(record))
    return ended, logged, results


def changed_rows(records, keys, long long state_at, long long position, double now):
    cdef Record record
    cdef list values = []
    cdef bint over
    for record, key in zip(records, keys):
        over = record.over
        if over and record.result != b"null":
            state = 0, state_at
            state_at += 1
        else:
            state = pack_state(record), 0
        if over and record.batch:
            position += 1
        values.append((*state, *place(record, now), position if over and record.batch else 0, *key))
    return values
