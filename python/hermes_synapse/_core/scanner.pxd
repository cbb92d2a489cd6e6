from libc.stdint cimport uint8_t, uint32_t, uint64_t


cdef extern from "filter/scan.h" nogil:
    enum:
        SYN_CONTEXT

    ctypedef struct syn_automaton:
        uint32_t kind_count
        uint32_t range_count
        const uint32_t *ranges

    ctypedef struct syn_layer:
        const syn_automaton *automaton
        uint32_t first_kind

    ctypedef struct syn_filter:
        const syn_layer *layers
        size_t layer_count
        const char *kinds
        const uint8_t *spared

    ctypedef struct syn_text:
        const void *characters
        size_t length
        unsigned width
        bint ascii

    ctypedef struct syn_sieve:
        pass

    ctypedef struct syn_cursor:
        pass

    ctypedef struct syn_piece:
        uint64_t offset
        bint last
        syn_cursor *cursors
        uint64_t settled

    ctypedef struct syn_finding:
        uint64_t start
        uint64_t end
        uint32_t kind
        uint8_t quoting

    ctypedef struct syn_findings:
        syn_finding *items
        size_t count
        size_t capacity

    syn_automaton *syn_automaton_load(const void *tables, size_t size)
    void syn_sieve_clear(syn_sieve *sieve)
    bint syn_scan(const syn_filter *filter, syn_sieve *sieves, syn_text text, syn_piece *piece, syn_findings *findings)
    void syn_findings_drop_first(syn_findings *findings, size_t count)
    void syn_findings_clear(syn_findings *findings)
