# Bounded mailboxes, and the waiting of their readers and publishers.

cdef enum OnFull:
    BLOCK
    ERROR
    DROP_OLDEST

cdef dict _ON_FULL = {"block": BLOCK, "error": ERROR, "drop_oldest": DROP_OLDEST}

# Windows cannot interrupt a wait for a lock, and elsewhere a signal may land on another thread. So the main thread,
# which alone runs signal handlers, sleeps in short naps. The others nap only to stay within what a lock accepts.
cdef double _MAIN_THREAD_NAP = 0.05
cdef double _OTHER_THREAD_NAP = 3600

# How long a mailbox's only reader waits for room in it: enough for a new reader that is just starting to take over.
cdef double _OWN_MAILBOX_WAIT = 1

cdef unsigned long _SEVERAL_READERS = <unsigned long>-1


cpdef double seconds_to_wait(object timeout) except -1:
    """None is for ever. A negative timeout is what is left of a deadline that has passed."""
    cdef double seconds = INFINITY if timeout is None else timeout
    if isnan(seconds):
        raise InputError("a timeout must be a number of seconds or None, not NaN")
    return max(seconds, 0)


@cython.final
cdef class _Waiters:
    """A line of threads and tasks. Each is known by the function that wakes it, which returns False if it cannot."""

    cdef object line
    cdef Py_ssize_t count

    def __cinit__(self):
        self.line = OrderedDict()

    cdef int join(self, object wake) except -1:
        self.line[wake] = True
        self.count += 1
        return 0

    cdef bint leave(self, object wake) except -1:
        """True if it had been woken."""
        if self.line.pop(wake, False):
            self.count -= 1
            return False
        return True

    cdef int wake(self, Py_ssize_t wanted) except -1:
        while wanted and self.line:
            wake = self.line.popitem(False)[0]
            self.count -= 1
            try:
                wanted -= wake() is not False
            except BaseException:  # Ctrl-C while waking a task, which must not be left out of the line asleep.
                self.join(wake)
                raise
        return 0


cdef int _sleep(object lock, double deadline) except -1:
    """Until the lock is released or the deadline passes."""
    cdef double nap = _MAIN_THREAD_NAP if PyThread_get_thread_ident() == main_thread().ident else _OTHER_THREAD_NAP
    cdef double left = deadline - <double>monotonic()
    while left > 0 and not lock.acquire(True, min(left, nap)):
        PyErr_CheckSignals()
        left = deadline - <double>monotonic()
    return 0


@cython.auto_pickle(False)
cdef class Mailbox(Subscription):
    cdef syn_ring _ring  # owns a reference to each item
    cdef readonly size_t capacity
    cdef _Waiters _readers, _publishers
    cdef readonly uint64_t dropped
    cdef OnFull _on_full
    cdef double _block_timeout
    cdef unsigned long _reading_thread

    def __cinit__(self):
        self._readers = _Waiters()
        self._publishers = _Waiters()

    def __dealloc__(self):
        _empty_ring(&self._ring)

    def _configure(self, capacity, on_full, block_timeout):
        if not 1 <= index(capacity) <= PY_SSIZE_T_MAX:
            raise InputError(f"capacity must be from 1 to {PY_SSIZE_T_MAX}, not {capacity}")
        if on_full not in _ON_FULL:
            raise InputError(f"on_full must be one of {', '.join(_ON_FULL)}, not {on_full!r}")
        self.capacity = capacity
        self._on_full = _ON_FULL[on_full]
        self._block_timeout = seconds_to_wait(block_timeout)

    def get(self, timeout=None):
        """The oldest message. Waits up to `timeout` seconds for one, or for ever with None."""
        self._note_reader()
        if not self._ring.count and not self._wait(self._readers, seconds_to_wait(timeout)):
            raise WaitTimeoutError(f"no message on {self.pattern!r} within {timeout} s")
        if not self._ring.count:
            raise ClosedError(f"the mailbox on {self.pattern!r} is closed")
        item = _take(&self._ring)
        if self._publishers.count:
            self._publishers.wake(1)
        return item

    def drain(self, limit=None, *, timeout=0):
        """The messages that are there, oldest first, at most `limit`. Waits up to `timeout` seconds for the first."""
        cdef Py_ssize_t most = PY_SSIZE_T_MAX if limit is None else index(limit)
        if most < 0:
            raise InputError(f"limit cannot be negative, but is {limit}")
        self._note_reader()
        if most and not self._ring.count:
            self._wait(self._readers, seconds_to_wait(timeout))
        items = _take_many(&self._ring, most)
        if self._publishers.count:
            self._publishers.wake(len(items))
        return items

    def close(self):
        """Unsubscribes and ends every wait. The messages that are there can still be read."""
        Subscription.close(self)
        self._readers.wake(PY_SSIZE_T_MAX)
        self._publishers.wake(PY_SSIZE_T_MAX)

    def __len__(self):
        return self._ring.count

    def __bool__(self):
        return True  # `if box:` asks whether there is a mailbox, as it does for the standard queues.

    def _join_readers(self, wake):
        self._note_reader()
        self._readers.join(wake)

    def _leave_readers(self, wake, bint giving_up):
        self._leave(self._readers, wake, giving_up)

    cdef inline void _note_reader(self) noexcept:
        cdef unsigned long thread = PyThread_get_thread_ident()
        if self._reading_thread != thread:
            self._reading_thread = _SEVERAL_READERS if self._reading_thread else thread

    cdef inline bint _can_go_on(self, _Waiters waiters) noexcept:
        return self.closed or (self._ring.count > 0 if waiters is self._readers else _has_room(self))

    cdef int _leave(self, _Waiters waiters, object wake, bint giving_up) except -1:
        # A message wakes one waiter only, so one that will not use its turn must pass it on.
        if waiters.leave(wake) and giving_up and self._can_go_on(waiters):
            waiters.wake(1)
        return 0

    cdef bint _wait(self, _Waiters waiters, double seconds) except -1:
        """False on a timeout. After True, no other code runs before the caller acts on it."""
        if seconds == 0:
            return self._can_go_on(waiters)
        cdef double deadline = <double>monotonic() + seconds
        while not self._can_go_on(waiters):
            if <double>monotonic() >= deadline:
                return False
            self._wait_once(waiters, deadline)
        return True

    cdef int _wait_once(self, _Waiters waiters, double deadline) except -1:
        cdef bint interrupted = True
        lock = allocate_lock()
        lock.acquire()
        wake = lock.release
        waiters.join(wake)
        try:
            if not self._can_go_on(waiters):  # Getting in line allocates, which may have run a finalizer.
                _sleep(lock, deadline)
            interrupted = False
        finally:
            self._leave(waiters, wake, interrupted)
        return 0

    cdef bint _put_when_full(self, Message message) except -1:
        cdef double seconds = self._block_timeout
        cdef bint own = self._reading_thread == PyThread_get_thread_ident()
        if self._on_full == DROP_OLDEST:
            _oldest = _take(&self._ring)  # Released last: its finalizer may use this mailbox.
            self._count_drop()
            _put(self, message)
            return True
        if self._on_full == ERROR:
            self._count_drop()
            raise MailboxFullError(f"{self!r} is full, at its capacity of {self.capacity:,}")
        if own:
            seconds = min(seconds, _OWN_MAILBOX_WAIT)
        if not self._wait(self._publishers, seconds):
            self._count_drop()
            cause = "; the thread that publishes is the one that reads it" if own else ""
            raise MailboxTimeoutError(f"{self!r} stayed at its capacity of {self.capacity:,} for {seconds:g} s{cause}")
        if self.closed:
            return False
        _put(self, message)
        return True

    cdef void _count_drop(self) noexcept:
        self.dropped += 1
        self._router._dropped += 1


cdef inline bint _has_room(Mailbox mailbox) noexcept:
    return mailbox._ring.count < mailbox.capacity


cdef inline bint _post(Mailbox mailbox, Message message) except -1:
    """False if the mailbox closed while its publisher waited for room."""
    if not _has_room(mailbox):
        return mailbox._put_when_full(message)
    _put(mailbox, message)
    return True


cdef inline int _put(Mailbox mailbox, object item) except -1:
    if not syn_ring_push(&mailbox._ring, <void *>item):
        raise MemoryError
    Py_INCREF(item)
    if mailbox._readers.count:
        mailbox._readers.wake(1)
    return 0


cdef inline object _take(syn_ring *ring):
    item = <object>syn_ring_pop(ring)
    Py_DECREF(item)
    return item


cdef list _take_many(syn_ring *ring, size_t most):
    cdef size_t count = min(most, ring.count)
    cdef list items = PyList_New(count)
    if count > ring.count:  # The allocation ran a finalizer that took some.
        return _take_many(ring, most)
    for i in range(count):
        PyList_SET_ITEM(items, i, <object>syn_ring_pop(ring))  # The ring's reference becomes the list's.
    return items


cdef void _empty_ring(syn_ring *ring) noexcept:
    while ring.count:
        Py_XDECREF(<PyObject *>syn_ring_pop(ring))
    syn_ring_free(ring)


# Cython shows the collector only a type's Python attributes. It must see the ring too, or a payload that refers to its
# mailbox would never be freed.
cdef traverseproc _traverse_attributes = (<PyTypeObject *>Mailbox).tp_traverse
cdef inquiry _clear_attributes = (<PyTypeObject *>Mailbox).tp_clear


cdef int _traverse_mailbox(PyObject *mailbox, visitproc visit, void *argument) except -1:
    cdef syn_ring *ring = &(<Mailbox>mailbox)._ring
    for i in range(ring.count):
        result = visit(<PyObject *>syn_ring_at(ring, i), argument)
        if result:
            return result
    return _traverse_attributes(mailbox, visit, argument)


cdef int _clear_mailbox(object mailbox) except -1:
    _empty_ring(&(<Mailbox>mailbox)._ring)
    return _clear_attributes(mailbox)


(<PyTypeObject *>Mailbox).tp_traverse = _traverse_mailbox
(<PyTypeObject *>Mailbox).tp_clear = _clear_mailbox
