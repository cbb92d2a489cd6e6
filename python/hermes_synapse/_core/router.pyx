# cython: binding=False, embedsignature=True, embedsignature.format=clinic
"""The router's delivery path. `hermes_synapse.router` adds what need not be fast.

The GIL is the only lock. That is sound because no Python code can run while the trie or a ring is half changed: there
is no call, no allocation of a container (which may start the collector) and no release of a last reference in between.
So handlers, finalizers and signal handlers may all re-enter, and none can deadlock on the router itself.
"""

cimport cython
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_Check, PyBytes_GET_SIZE
from cpython.exc cimport PyErr_CheckSignals
from cpython.list cimport PyList_New, PyList_SET_ITEM
from cpython.object cimport PyObject, PyTypeObject, inquiry, traverseproc, visitproc
from cpython.pyport cimport PY_SSIZE_T_MAX
from cpython.ref cimport Py_DECREF, Py_INCREF, Py_XDECREF, Py_XINCREF
from cpython.time cimport time as unix_time
from cpython.unicode cimport (
    PyUnicode_AsEncodedString,
    PyUnicode_AsUTF8AndSize,
    PyUnicode_Check,
    PyUnicode_DATA,
    PyUnicode_GET_LENGTH,
    PyUnicode_GetLength,
)
from cpython.version cimport PY_VERSION_HEX
from libc.math cimport INFINITY, isnan
from libc.stdint cimport UINT64_MAX, uint64_t, uintptr_t

from hermes_synapse._core.router_c cimport *

from _thread import allocate_lock
from collections import OrderedDict
from operator import index
from os import urandom
from threading import main_thread
from time import monotonic

from hermes_synapse._core.router_calls import call_each
from hermes_synapse._core.router_errors import ClosedError, MailboxFullError, MailboxTimeoutError, WaitTimeoutError
from hermes_synapse.errors import InputError, LimitError, SynapseError


cdef extern from "Python.h":
    PyTypeObject PyUnicode_Type
    const size_t PY_VECTORCALL_ARGUMENTS_OFFSET
    ctypedef struct PyFunctionObject:
        object (*vectorcall)(object function, PyObject **arguments, size_t count, PyObject *names)
    object PyObject_Vectorcall(object function, PyObject **arguments, size_t count, PyObject *names)
    ctypedef struct IteratorType "PyTypeObject":
        PyObject *(*tp_iternext)(PyObject *iterator) noexcept
    ctypedef struct PyMethodDescrObject:
        void *d_method
    object PyDescr_NewMethod(PyTypeObject *owner, void *method)
    bint PyFunction_Check(object value)
    bint PyCoro_CheckExact(object value)
    unsigned long PyThread_get_thread_ident()
    int PyUnicode_Compare(object left, object right)  # cannot fail on two str
    bint PyUnicode_IS_ASCII(object text)


include "router_message.pxi"
include "router_subscription.pxi"
include "router_mailbox.pxi"

cdef uint64_t _BEHIND = <uint64_t>1 << 63  # Added to a tick of a router's clock, it sorts behind all ticks without it.
cdef object _call_each = call_each
cdef Py_ssize_t _MANY_HANDLERS = 8  # From about here `call_each` repays the cost of calling it.


def adopt_publish(type subclass not None):
    """Makes `publish` the subclass's own. The interpreter's quick call of a C method is only for its exact type."""
    if not issubclass(subclass, Router):
        raise TypeError("only a Router can publish")
    publish = Router.publish
    subclass.publish = PyDescr_NewMethod(<PyTypeObject *>subclass, (<PyMethodDescrObject *>publish).d_method)


@cython.auto_pickle(False)
cdef class Router:
    cdef syn_trie *_trie
    cdef dict _members  # as an ordered set; it owns the subscriptions that the trie points to
    cdef dict _groups
    cdef uint64_t _clock
    cdef readonly uint64_t _published, _delivered, _dropped, _errors
    cdef readonly bint closed

    def __cinit__(self):
        self._members = {}
        self._groups = {}
        self._trie = syn_trie_new(int.from_bytes(urandom(8), "little"))
        if not self._trie:
            raise MemoryError

    def __dealloc__(self):
        syn_trie_free(self._trie)

    def publish(self, topic, payload=None, *, sender=None, session_id=None, trace_id=None):
        """Gives a message to every subscriber but those of the agent `sender`. Returns the number of deliveries."""
        _check_names(sender, session_id, trace_id)
        return _publish(self, topic, payload, sender, session_id, trace_id, None)

    def publish_many(self, topic, payloads, *, sender=None, session_id=None, trace_id=None):
        """Publishes each payload in turn. Returns the number of deliveries."""
        cdef Py_ssize_t delivered = 0, published = 0
        _check_names(sender, session_id, trace_id)
        self._check_open()
        self.has_subscribers(topic)  # A bad topic is an error with no payloads too.
        if isinstance(payloads, (str, bytes, dict)):
            raise TypeError(f"payloads must be a list or other iterable of payloads, not a {type(payloads).__name__}")
        for payload in payloads:
            published += 1
            try:
                delivered += _publish(self, topic, payload, sender, session_id, trace_id, None)
            except MailboxFullError as error:
                error.delivered += delivered
                error.published = published
                raise
            PyErr_CheckSignals()
        return delivered

    def has_subscribers(self, topic):
        """Whether any subscription matches, for a publisher whose payload is costly to make."""
        cdef syn_hits hits
        _match(self, topic, &hits)
        syn_hits_free(&hits)
        return hits.count > 0

    def subscriptions(self):
        """The open subscriptions and mailboxes, oldest first."""
        return [member for member in self._members.copy() if (<Subscription>member)._entry]

    def close(self):
        """Closes every subscription and ends every wait. Publishing and subscribing raise ClosedError from now on."""
        self.closed = True
        for member in self._members.copy():
            member.close()

    def _subscribe(self, pattern, handler, agent, group, uintptr_t function=0, uintptr_t context=0):
        cdef Subscription subscription = Subscription.__new__(Subscription)
        subscription._handler = handler
        subscription._function = <syn_handler>function
        subscription._context = <void *>context
        subscription._plain = not function and group is None
        self._attach(subscription, pattern, agent, group)
        return subscription

    def _attach(self, Subscription subscription not None, pattern, agent, group):
        cdef syn_bytes text
        cdef _Group shared = None
        _owner = _topic_utf8(pattern, &text)
        _check_name(agent, "agent")
        _check_name(group, "group")
        subscription.pattern = pattern
        subscription.agent = agent
        subscription._agent_hash = _name_hash(agent)
        if group is not None:
            subscription.group = str.__str__(group)  # A plain str: a subclass would run its own code as a key.
            shared = _Group()

        self._adopt(subscription)
        self._clock += 1
        subscription._turn = self._clock
        # Mailboxes come first, so that they have a message before whatever a handler publishes in answer to it.
        cdef uint64_t rank = self._clock | (0 if subscription._handler is None else _BEHIND)
        if shared is not None:
            shared.rank = rank
            subscription._group = shared = self._groups.setdefault(subscription.group, shared)
            shared.members += 1
            rank = shared.rank
        hit = syn_hit(rank, <void *>subscription)
        status = syn_trie_add(self._trie, text.data, text.size, hit, &subscription._entry)
        if status != SYN_TOPIC_OK:
            subscription.close()
            raise _topic_error(status)

    def _ask(self, Mailbox replies not None, topic, payload, sender, session_id, trace_id):
        """Publishes a request. `replies` gets (True, answer) once, or (False, error) for each handler that fails."""
        _check_names(sender, session_id, trace_id)
        self._adopt(replies)
        return _publish(self, topic, payload, sender, session_id, trace_id, replies)

    def _handler_failed(self, Subscription subscription not None, Message message not None, error):
        subscription.errors += 1
        self._errors += 1
        if isinstance(error, RecursionError):  # Deep handlers exhaust the stack before they reach our limit.
            syn_thread_nesting().runaway = True
        failure = (False, error)
        if message._replies is not None and not message._replies.closed:
            _put(message._replies, failure)
        try:
            self._report(error, message, subscription)
        except RecursionError:
            pass  # No stack is left to report on. It is counted, and the handlers further out have room to report.

    cdef int _check_open(self) except -1:
        if self.closed:
            raise ClosedError("the router is closed")
        return 0

    cdef int _adopt(self, Subscription subscription) except -1:
        self._check_open()
        self._members[subscription] = None
        subscription._router = self
        return 0

    cdef int _detach(self, Subscription subscription) except -1:
        if subscription._entry:
            syn_trie_remove(self._trie, subscription._entry)
            subscription._entry = NULL
        if subscription._group is not None:
            subscription._group.members -= 1
            if not subscription._group.members:
                del self._groups[subscription.group]
        del self._members[subscription]
        return 0


cdef inline int _match(Router router, object topic, syn_hits *hits) except -1:
    cdef syn_bytes text
    _owner = _topic_utf8(topic, &text)
    status = syn_trie_match(router._trie, text.data, text.size, hits)
    if status != SYN_TOPIC_OK:
        raise _topic_error(status)
    return 0


cdef Py_ssize_t _publish(Router router, topic, payload, sender, session_id, trace_id, Mailbox replies) except -1:
    cdef syn_hits hits
    cdef size_t i
    cdef Message message
    if router.closed:
        router._check_open()
    _match(router, topic, &hits)
    if not hits.count:
        router._published += 1
        return 0

    cdef syn_nesting *nesting = syn_thread_nesting()
    if not syn_nesting_enter(nesting):
        syn_hits_free(&hits)
        raise LimitError(f"handlers publish in a loop, or past the limit of {<int>SYN_MAX_NESTING} nested publishes")
    router._published += 1
    for i in range(hits.count):
        Py_INCREF(<object>hits.hit[i].value)
    try:
        message = Message.__new__(Message)
        message._fill(topic, payload, sender, session_id, trace_id)
        message.sent_at = unix_time()
        message._replies = replies
        return _fan_out(router, message, hits.hit, hits.hit + hits.count)
    finally:
        syn_nesting_leave(nesting)
        for i in range(hits.count):
            Py_XDECREF(<PyObject *>hits.hit[i].value)
        syn_hits_free(&hits)


cdef Py_ssize_t _fan_out(Router router, Message message, syn_hit *hit, syn_hit *end) except -1:
    cdef Py_ssize_t delivered = 0
    cdef Py_hash_t sender_hash = _name_hash(message.sender)
    cdef syn_hit *first
    cdef void *target = NULL  # a Subscription, which the caller keeps alive
    cdef bint is_mailbox = False
    cdef list refusals = None
    cdef _Handlers handlers
    while hit < end:
        try:  # Around the loop, since entering it for each delivery would cost more than a delivery to a mailbox.
            while hit < end:
                first, target = hit, hit.value
                if (<Subscription>target)._plain and PY_VERSION_HEX >= 0x030C0000 and end - hit >= _MANY_HANDLERS:
                    handlers = _Handlers.__new__(_Handlers)
                    handlers.at = _Cursor(hit, end, <PyObject *>message.sender, sender_hash, 0)
                    try:
                        _check_result(_call_each(handlers, message))
                    finally:
                        hit, handlers.at.end = handlers.at.hit, NULL  # A traceback may keep the iterator.
                        delivered += handlers.at.delivered
                        router._delivered += handlers.at.delivered
                        # An error before the first handler, such as a full stack, is not a handler's.
                        target, is_mailbox = hit[-1].value if hit > first else NULL, False
                    continue
                hit += 1
                if (<Subscription>target)._group is not None:
                    while hit < end and hit.rank == first.rank:
                        hit += 1
                    target = _take_turn(router, message.sender, sender_hash, first, hit)
                if not target or not _wants(<Subscription>target, message.sender, sender_hash):
                    continue
                is_mailbox = (<Subscription>target)._handler is None
                if is_mailbox and not _post(<Mailbox>target, message):
                    hit = first  # It closed while we waited for room. Another member of its group may be open.
                    continue
                delivered += 1
                router._delivered += 1
                (&(<Subscription>target).delivered)[0] += 1  # Without counting a reference to it.
                if not is_mailbox:
                    _call(<Subscription>target, message)
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:
            if not target:
                raise
            if not is_mailbox:
                router._handler_failed(<Subscription>target, message, error)
            elif not isinstance(error, MailboxFullError):
                raise
            elif refusals is None:
                refusals = [error]
    if refusals:
        refusals[0].delivered = delivered
        raise refusals.pop()  # Not from a variable, which would tie this frame and the error in a cycle.
    return delivered


cdef void *_take_turn(Router router, object sender, Py_hash_t sender_hash, syn_hit *hit, syn_hit *end) noexcept:
    """The member of a group whose last turn is longest ago, or NULL. Full mailboxes come after all others."""
    cdef void *best = NULL
    cdef uint64_t place, best_place = UINT64_MAX
    for member in hit[:end - hit]:
        if _wants(<Subscription>member.value, sender, sender_hash):
            place = (<Subscription>member.value)._turn
            if (<Subscription>member.value)._handler is None and not _has_room(<Mailbox>member.value):
                place |= _BEHIND
            if place < best_place:
                best, best_place = member.value, place
    if best:
        router._clock += 1
        (<Subscription>best)._turn = router._clock
    return best
