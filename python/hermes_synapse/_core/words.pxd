from cpython.mem cimport PyMem_Calloc

from hermes_synapse._core.text_c cimport syn_batch, syn_best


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
