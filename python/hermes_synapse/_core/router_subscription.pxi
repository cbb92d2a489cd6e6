# Subscriptions with a handler, and what they share with mailboxes.

@cython.final
cdef class _Group:
    cdef uint64_t rank  # Members share one rank, which makes them neighbours among the hits.
    cdef Py_ssize_t members


@cython.auto_pickle(False)
cdef class Subscription:
    """One subscriber's place in a router. It lasts until it or the router is closed."""

    cdef readonly bint closed
    cdef bint _plain  # a Python handler outside any group
    cdef readonly uint64_t delivered
    cdef Py_hash_t _agent_hash
    cdef object _handler  # None for a mailbox; for a C handler, what keeps its pointers valid
    cdef syn_handler _function
    cdef _Group _group
    cdef void *_context
    cdef uint64_t _turn  # when it last had a message of its group
    cdef syn_entry *_entry
    cdef Router _router
    cdef readonly object pattern, agent, group
    cdef readonly uint64_t errors
    cdef object __weakref__

    def __init__(self):
        raise TypeError("subscriptions are made by Router.subscribe and Router.mailbox")

    def close(self):
        """Unsubscribes. No call of the handler starts after this; one that has started runs on."""
        if self.closed:
            return
        self.closed = True
        if self._router is not None:
            self._router._detach(self)
        self._handler = None

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.close()

    def __repr__(self):
        agent = "" if self.agent is None else f" of {self.agent!r}"
        return f"<{type(self).__name__} {self.pattern!r}{agent}{', closed' if self.closed else ''}>"

    cdef int _call_c(self, Message message) except -1:
        cdef syn_message view
        view.version = SYN_MESSAGE_VERSION
        view.size = sizeof(view)
        view.sent_at = message.sent_at
        view.payload_object = <void *>message.payload
        _owners = (
            self._handler,
            _view(message.topic, &view.topic),
            _view(message.sender, &view.sender),
            _view(message.session_id, &view.session_id),
            _view(message.trace_id, &view.trace_id),
            _view(message.payload, &view.payload),
        )
        code = self._function(&view, self._context)
        if code:
            raise SynapseError(f"the C handler returned {code}")
        return 0


cdef inline int _call(Subscription subscription, Message message) except -1:
    cdef PyObject *arguments[2]  # The spare first slot lets a bound method add `self` without allocating.
    cdef size_t count = 1 | PY_VECTORCALL_ARGUMENTS_OFFSET
    if subscription._function:
        return subscription._call_c(message)
    handler = subscription._handler  # Our own reference, as the handler may close its subscription.
    arguments[1] = <PyObject *>message
    if PyFunction_Check(handler):
        result = (<PyFunctionObject *>handler).vectorcall(handler, &arguments[1], count, NULL)
    else:
        result = PyObject_Vectorcall(handler, &arguments[1], count, NULL)
    return _check_result(result)


cdef inline int _check_result(object result) except -1:
    if result is not None and PyCoro_CheckExact(result):
        result.close()
        raise TypeError("the handler returned a coroutine that nobody would await; subscribe an `async def` itself")
    return 0


cdef struct _Cursor:
    syn_hit *hit
    syn_hit *end
    PyObject *sender  # borrowed from the message, as the hits are from the publish
    Py_hash_t sender_hash
    Py_ssize_t delivered


@cython.final
@cython.no_gc
@cython.freelist(4)
@cython.auto_pickle(False)
cdef class _Handlers:
    """Feeds `call_each` with the Python handlers at the front of some hits, and counts each as delivered."""

    cdef _Cursor at

    def __iter__(self):
        return self

    def __next__(self):
        raise StopIteration  # Replaced below: Cython cannot end an iteration without the cost of an exception.


cdef PyObject *_next_handler(PyObject *iterator) noexcept:
    # Cython would count references for each variable that is an object, and for each `+=` on an attribute.
    cdef _Cursor *at = &(<_Handlers>iterator).at
    cdef void *target
    while at.hit < at.end and (<Subscription>at.hit.value)._plain:
        target = at.hit.value
        at.hit += 1
        if (<Subscription>target).closed or (
            (<Subscription>target)._agent_hash == at.sender_hash
            and at.sender != <PyObject *>None
            and not PyUnicode_Compare((<Subscription>target).agent, <object>at.sender)
        ):
            continue
        at.delivered += 1
        (&(<Subscription>target).delivered)[0] += 1
        Py_XINCREF(<PyObject *>(<Subscription>target)._handler)
        return <PyObject *>(<Subscription>target)._handler
    return NULL


(<IteratorType *>_Handlers).tp_iternext = _next_handler


cdef inline bint _wants(Subscription subscription, object sender, Py_hash_t sender_hash) noexcept:
    if subscription.closed:
        return False
    return subscription._agent_hash != sender_hash or sender is None or PyUnicode_Compare(subscription.agent, sender)


cdef inline Py_hash_t _name_hash(object name) noexcept:
    """-1, which is no str's hash, for None. It bypasses a subclass's `__hash__`, so no Python code runs."""
    return -1 if name is None else PyUnicode_Type.tp_hash(name)
