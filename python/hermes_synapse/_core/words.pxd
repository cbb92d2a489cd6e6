from cpython.mem cimport PyMem_Calloc
from cpython.unicode cimport PyUnicode_AsUTF8AndSize, PyUnicode_DecodeUTF8
from libc.stdint cimport uint8_t
from libc.string cimport memcpy, memset

from hermes_synapse._core.text_c cimport SYN_TOKEN_PAD, syn_batch, syn_best, syn_word


cdef enum:
    WORD_ROOM = 128


cdef class Batch:
    cdef syn_batch batch

    cdef _stem(self, stem)


cdef inline void *zeroed(size_t count, size_t size) except NULL:
    """Memory that the caller gives to PyMem_Free."""
    cdef void *memory = PyMem_Calloc(count + 1, size)
    if memory == NULL:
        raise MemoryError
    return memory


cdef inline int checked(bint had_memory) except -1:
    if not had_memory:
        raise MemoryError
    return 0


cdef inline list hits_of(const syn_best *best):
    return [(best.hits[i].row, best.hits[i].score) for i in range(best.count)]


cdef inline str decoded(syn_word word):
    return PyUnicode_DecodeUTF8(<const char *>word.bytes, word.size, NULL)


cdef inline syn_word padded(str word, uint8_t *room) except *:
    """`word` in the WORD_ROOM bytes at `room`, where it may be read past its end."""
    cdef Py_ssize_t size
    cdef const char *utf8 = PyUnicode_AsUTF8AndSize(word, &size)
    if not 0 < size <= WORD_ROOM - SYN_TOKEN_PAD:
        raise ValueError(f"not a word: {word!r}")
    memcpy(room, utf8, size)
    memset(room + size, 0, SYN_TOKEN_PAD)
    return syn_word(room, size)
