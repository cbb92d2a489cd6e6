cimport cython


@cython.final
@cython.no_gc
cdef class Line:
    cdef readonly object quote
    cdef readonly Py_ssize_t tokens
    cdef object number, previous
    cdef str text, day, session
    cdef double time


cdef enum Part:
    RELEVANT
    LATEST


@cython.final
cdef class Draft:
    cdef Py_ssize_t left
    cdef dict lines
    cdef set latest
    cdef bint has_preface, has_titles
    cdef tuple days
    cdef list titles, entries

    cdef Py_ssize_t entry_room(self, Py_ssize_t section, place) except? -1
    cdef int set_entry(self, Py_ssize_t section, place, str text) except -1
    cdef Py_ssize_t overhead(self, Part part, Line line) except -1
    cdef bint add(self, Part part, Line line) except -1
    cdef int move_to_latest(self, Line line) except -1
    cdef int replace(self, Line line) except -1
    cdef tuple finish(self)
    cdef list render(self, Part part, list blocks)
