from libc.stdint cimport uint64_t


cdef extern from "weights/links.h":
    const double SYN_MAX_STRENGTH

    ctypedef struct syn_link:
        double reliability, slowness, evidence, updated
        uint64_t successes, failures

    ctypedef struct syn_links:
        syn_link *link
        size_t count
        double half_life

    void syn_links_free(syn_links *links)
    bint syn_links_add(syn_links *links, double now)
    void syn_links_remove(syn_links *links, size_t index)
    void syn_links_set(syn_links *links, size_t index, const syn_link *link)
    bint syn_link_valid(const syn_link *link)
    void syn_links_record(syn_links *links, size_t index, bint success, double seconds, double now)
    double syn_links_strength(syn_links *links, size_t index, double now)
    bint syn_links_faded(const syn_links *links, size_t index, double now)


cdef extern from "weights/choose.h":
    enum:
        SYN_CHOSE_NONE
        SYN_CHOICE_FAILED

    ctypedef double (*syn_weigh)(void *context, size_t index) except -1
    Py_ssize_t syn_choose(
        uint64_t *random, size_t count, double bound, syn_weigh weigh, void *context
    ) except SYN_CHOICE_FAILED
