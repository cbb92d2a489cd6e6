# cython: auto_pickle=False, nonecheck=True
"""The steps that every submit goes through."""

import os
import time

from cpython.unicode cimport PyUnicode_DecodeASCII
from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from hermes_synapse._core.jsontext cimport encode
from hermes_synapse._core.record cimport Record

cdef enum:
    PREFIX = 20
    ID_LENGTH = 30

cdef const char *DIGITS = b"0123456789abcdef"
cdef char id_text[ID_LENGTH]
cdef uint64_t id_count


def _draw_prefix():
    cdef bytes prefix = b"%08x%b" % (int(time.time()) % 2**32, os.urandom(6).hex().encode())
    memcpy(id_text, <const char *>prefix, PREFIX)


_draw_prefix()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_draw_prefix)


cdef str new_id():
    global id_count
    id_count += 1
    cdef int place
    for place in range(ID_LENGTH - PREFIX):
        id_text[ID_LENGTH - 1 - place] = DIGITS[(id_count >> (4 * place)) & 15]
    return PyUnicode_DecodeASCII(id_text, ID_LENGTH, NULL)


cpdef Record mint(Record template, payload, str goal, Py_ssize_t limit, double now):
    return template.spawn(new_id(), encode(payload, "the payload", limit), goal, now)


cdef class Express:
    cdef public bint _express
    cdef readonly dict _templates
    cdef object kind, node, now, add, capacity
    cdef Py_ssize_t limit

    def __init__(self, kind, node, capacity):
        self.kind, self.node, self.capacity, self._templates = kind, node, capacity, {}
        self.now, self.add, self.limit = node.queue.now, node.queue.add, node.queue.max_bytes

    def submit(self, task_type, payload, goal, id, dict options not None):
        cdef tuple known
        if self._express and id is None and type(task_type) is str and type(goal) is str:
            known = self._templates.get(task_type)
            if known is not None and known[0] == options and 4 * len(goal) <= self.limit:
                stored = self.add([mint(known[1], payload, goal, self.limit, self.now())], self.capacity)
                if stored:
                    return self.kind(stored[0], self.node)
        return self._submit(task_type, payload, goal, id, options)


cdef class Ticket:
    cdef public Record _record
    cdef readonly object _node
    cdef public Ticket _next
    cdef public int _ahead

    def __init__(self, Record record not None, node):
        self._record, self._node = record, node

    @property
    def id(self):
        return self._record.id
