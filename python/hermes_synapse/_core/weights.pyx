# cython: auto_pickle=False
"""Synaptic weights: names over the C's numbered links. `weights.pyi` documents the calls.

The GIL is the only lock. Names are made plain `str`, so no Python code runs between looking up a link and using it.
"""

cimport cython
from cpython.object cimport PyObject
from libc.math cimport isfinite
from libc.stdint cimport UINT64_MAX, uint64_t

from hermes_synapse._core.weights_c cimport *

from os import urandom

from hermes_synapse.errors import InputError

cdef Py_ssize_t _FIRST_SWEEP = 1024


cdef inline str _plain(object name):
    if type(name) is str:
        return <str>name
    if not isinstance(name, str):
        raise TypeError(f"task types and agents are named by a str, not {type(name).__name__}")
    return str.__str__(name)


cdef inline int _check_time(double now) except -1:
    if not isfinite(now):
        raise InputError(f"now must be a finite time in seconds, not {now}")
    return 0


@cython.final
cdef class _Row:
    """The links of one task type."""

    cdef syn_links links
    cdef dict places  # agent -> index
    cdef list agents  # index -> agent

    def __cinit__(self, double half_life):
        self.links.half_life = half_life
        self.places = {}
        self.agents = []

    def __dealloc__(self):
        syn_links_free(&self.links)

    cdef Py_ssize_t find(self, str agent) except -2:
        return self.places.get(agent, -1)

    cdef Py_ssize_t add(self, str agent, double now) except -1:
        cdef Py_ssize_t index = self.links.count
        if not syn_links_add(&self.links, now):
            raise MemoryError
        self.agents.append(agent)
        self.places[agent] = index
        return index

    cdef int remove(self, Py_ssize_t index) except -1:
        agent = self.agents[index]
        last = self.agents[index] = self.agents[-1]
        self.places[last] = index
        del self.places[agent]
        self.agents.pop()
        syn_links_remove(&self.links, index)
        return 0

    cdef double strength(self, str agent, double now) except -1:
        index = self.find(agent)
        return 1 if index < 0 else syn_links_strength(&self.links, index, now)


cdef _Row _NO_LINKS = _Row(1)

cdef struct Choice:
    PyObject *row
    PyObject *candidates
    PyObject *avoid
    double now


cdef double _weigh(void *context, size_t index) except -1:
    cdef Choice *choice = <Choice *>context
    agent = _plain((<object>choice.candidates)[index])
    if choice.avoid and agent in <object>choice.avoid:
        return 0
    return (<_Row>choice.row).strength(agent, choice.now)


cdef tuple _read_link(object entry):
    cdef syn_link link
    try:
        task_type, agent = _plain(entry["type"]), _plain(entry["agent"])
        link = entry
    except (KeyError, OverflowError, TypeError, ValueError) as error:
        raise InputError(f"not a link of a snapshot: {error}") from None
    if not syn_link_valid(&link):
        raise InputError(f"the link from {task_type!r} to {agent!r} has a number that is out of range")
    return task_type, agent, link


@cython.final
cdef class Weights:
    cdef dict _rows
    cdef double _half_life
    cdef uint64_t _random
    cdef Py_ssize_t _count, _next_sweep

    def __cinit__(self, *, double half_life=3600, seed=None):
        if not half_life > 0:
            raise InputError(f"half_life must be a positive number of seconds, not {half_life}")
        self._rows = {}
        self._half_life = half_life
        self._random = int.from_bytes(urandom(8), "little") if seed is None else seed & UINT64_MAX
        self._next_sweep = _FIRST_SWEEP

    def __len__(self):
        return self._count

    def record(self, task_type, agent, bint success, double seconds, double now):
        _check_time(now)
        if not isfinite(seconds):
            raise InputError(f"seconds must be a finite duration, not {seconds}")
        agent = _plain(agent)
        cdef _Row row = self._row_with(_plain(task_type), agent, now)
        syn_links_record(&row.links, row.find(agent), success, max(seconds, 0), now)
        if self._count >= self._next_sweep:
            self._sweep(now)

    def choose(self, task_type, candidates, double now, avoid=None):
        _check_time(now)
        cdef _Row row = self._row(task_type)
        cdef Choice choice = Choice(<PyObject *>row, <PyObject *>candidates, NULL, now)
        if avoid:
            choice.avoid = <PyObject *>avoid
        index = syn_choose(&self._random, len(candidates), SYN_MAX_STRENGTH, _weigh, &choice)
        if index == SYN_CHOSE_NONE:
            choice.avoid = NULL
            index = syn_choose(&self._random, len(candidates), SYN_MAX_STRENGTH, _weigh, &choice)
        if index == SYN_CHOSE_NONE:
            raise InputError("there is no candidate to choose")
        return candidates[index]

    def strength(self, task_type, agent, double now):
        _check_time(now)
        return self._row(task_type).strength(_plain(agent), now)

    def snapshot(self, double now):
        cdef _Row row
        cdef syn_link link
        cdef list entries = []
        _check_time(now)
        for task_type in sorted(self._rows):
            row = self._row(task_type)
            for agent in sorted(row.agents):
                index = row.find(agent)
                if index >= 0:  # Building the entries may let in a thread that forgets an agent.
                    link, strength = row.links.link[index], syn_links_strength(&row.links, index, now)
                    entries.append({"type": task_type, "agent": agent, "strength": strength, **<dict>link})
        return entries

    def merge(self, entries):
        cdef _Row row
        cdef syn_link link
        for task_type, agent, link in [_read_link(entry) for entry in entries]:
            row = self._row(task_type)
            index = row.find(agent)
            if index < 0 or link.updated > row.links.link[index].updated:
                row = self._row_with(task_type, agent, link.updated)
                syn_links_set(&row.links, row.find(agent), &link)

    def forget(self, agent, task_type=None):
        cdef _Row row
        agent = _plain(agent)
        for name in list(self._rows) if task_type is None else [_plain(task_type)]:
            row = self._row(name)
            index = row.find(agent)
            if index >= 0:
                self._remove(name, row, index)

    cdef _Row _row(self, object task_type):
        return self._rows.get(_plain(task_type), _NO_LINKS)

    cdef _Row _row_with(self, str task_type, str agent, double now):
        cdef _Row row = self._row(task_type)
        if row is _NO_LINKS:
            row = self._rows.setdefault(task_type, _Row(self._half_life))
        if row.find(agent) < 0:
            row.add(agent, now)
            self._count += 1
        return row

    cdef int _remove(self, str task_type, _Row row, Py_ssize_t index) except -1:
        row.remove(index)
        self._count -= 1
        if not row.agents:
            del self._rows[task_type]
        return 0

    cdef int _sweep(self, double now) except -1:
        """Drops the links that have faded. It runs when their number has doubled, so its cost per link is flat."""
        cdef _Row row
        cdef Py_ssize_t index
        for task_type in list(self._rows):
            row = self._row(task_type)
            for index in range(len(row.agents) - 1, -1, -1):
                if syn_links_faded(&row.links, index, now):
                    self._remove(task_type, row, index)
        self._next_sweep = max(2 * self._count, _FIRST_SWEEP)
        return 0
