"""Strict JSON for the values that travel with a task, without the per-call set-up of the `json` module."""

from json import JSONDecoder
from json.encoder import encode_basestring, encode_basestring_ascii

from hermes_synapse.errors import InputError, LimitError

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Realloc
from cpython.unicode cimport PyUnicode_AsUTF8AndSize
from libc.math cimport isfinite
from libc.string cimport memcpy

cdef enum:
    MAX_NESTING = 100

cdef object scan = JSONDecoder().scan_once


@cython.final
@cython.no_gc
cdef class Writer:
    cdef char *buffer
    cdef Py_ssize_t used, room, limit
    cdef str what

    def __dealloc__(self):
        PyMem_Free(self.buffer)

    cdef int check(self, Py_ssize_t size) except -1:
        if size > self.limit - self.used:
            raise LimitError(f"{self.what} is larger than the limit of {self.limit:,} bytes as JSON")
        return 0

    cdef int put(self, const char *data, Py_ssize_t size) except -1:
        cdef void *larger
        self.check(size)  # As the text grows, since a small value that shares its parts can spell a huge one.
        if self.used + size > self.room:
            larger = PyMem_Realloc(self.buffer, 2 * (self.used + size) + 128)
            if larger == NULL:
                raise MemoryError
            self.buffer, self.room = <char *>larger, 2 * (self.used + size) + 128
        memcpy(self.buffer + self.used, data, size)
        self.used += size
        return 0

    cdef int text(self, str text) except -1:
        cdef Py_ssize_t size
        cdef const char *data = PyUnicode_AsUTF8AndSize(text, &size)
        return self.put(data, size)

    cdef int string(self, value) except -1:
        self.check(len(value))  # Before a copy is made.
        try:
            return self.text(encode_basestring(value))
        except UnicodeEncodeError:  # A lone surrogate has no UTF-8 form, but it has an escape.
            return self.text(encode_basestring_ascii(value))

    cdef int value(self, value, int depth) except -1:
        if isinstance(value, str):
            return self.string(value)
        if value is None:
            return self.put("null", 4)
        if value is True:
            return self.put("true", 4)
        if value is False:
            return self.put("false", 5)
        if isinstance(value, int):
            return self.text(repr(value) if type(value) is int else int.__repr__(value))
        if isinstance(value, float):
            if not isfinite(value):
                raise InputError(f"{self.what} is not JSON: it holds {value}")
            return self.text(float.__repr__(value))
        if not isinstance(value, (dict, list, tuple)):
            raise InputError(f"{self.what} is not JSON: it holds a value of type {type(value).__name__}")
        if depth == MAX_NESTING:
            raise LimitError(f"{self.what} is nested deeper than the limit of {<int>MAX_NESTING}, or holds itself")
        return self.mapping(value, depth + 1) if isinstance(value, dict) else self.sequence(value, depth + 1)

    cdef int mapping(self, value, int depth) except -1:
        cdef bint first = True
        self.put("{", 1)
        cdef dict plain = value if type(value) is dict else dict(value.items())
        for key, item in plain.items():
            if not isinstance(key, str):
                raise InputError(f"{self.what} is not JSON: it has a key of type {type(key).__name__}, not str")
            if not first:
                self.put(",", 1)
            first = False
            self.string(key)
            self.put(":", 1)
            self.value(item, depth)
        return self.put("}", 1)

    cdef int sequence(self, value, int depth) except -1:
        cdef bint first = True
        self.put("[", 1)
        for item in value:
            if not first:
                self.put(",", 1)
            first = False
            self.value(item, depth)
        return self.put("]", 1)


cpdef bytes encode(value, str what, Py_ssize_t limit):
    if value is None:
        return b"null"
    cdef Writer writer = Writer.__new__(Writer)
    writer.what = what
    writer.limit = limit
    writer.value(value, 0)
    return writer.buffer[:writer.used]


def decode(bytes data not None):
    if data == b"null":
        return None
    try:
        return scan(data.decode("utf-8"), 0)[0]
    except StopIteration:
        raise ValueError("not JSON") from None
