"""Chooses the messages of a large store that are worth ranking."""

from cpython.mem cimport PyMem_Free
from libc.stdint cimport int64_t

from hermes_synapse._core.text_c cimport syn_best, syn_hit
from hermes_synapse._core.words cimport checked, zeroed


cdef extern from "search/shortlist.h" nogil:
    enum:
        SYN_KEY_SIZE
        SYN_KEY_AUTOMATED
        SYN_KEY_SPEAKER
        SYN_KEY_TAG_BITS
        SYN_SHORTLIST_MATCHES_MAX
        SYN_SHORTLIST_SPEAKERS

    ctypedef struct syn_shortlist_match:
        const int64_t *keys
        size_t count
        float weight

    ctypedef struct syn_shortlist_query:
        syn_shortlist_match *matches
        int64_t *speakers
        const float *head_starts
        size_t match_count, speaker_count, head_start_count

    bint syn_shortlist(const syn_shortlist_query *query, syn_best *best)


cdef extern from "text/weights.h":
    const float PERIOD, AUTOMATED, EXTRA


PERIOD_WEIGHT = PERIOD
AUTOMATED_FACTOR = AUTOMATED
EXTRA_WEIGHT = EXTRA
KEY_SIZE = SYN_KEY_SIZE
KEY_AUTOMATED = SYN_KEY_AUTOMATED
KEY_SPEAKER = SYN_KEY_SPEAKER
KEY_TAG_BITS = SYN_KEY_TAG_BITS


def shortlist(matches, speakers, const float[::1] head_starts, size_t limit):
    cdef syn_shortlist_query query
    cdef syn_best best = syn_best(NULL, 0, limit)
    cdef const int64_t[::1] keys
    cdef list borrowed = []  # Keeps each buffer in place while the GIL is released.
    cdef bint ok
    query.match_count = query.speaker_count = query.head_start_count = 0
    for keys, weight in matches:
        if query.match_count == SYN_SHORTLIST_MATCHES_MAX:
            raise ValueError(f"a shortlist takes at most {SYN_SHORTLIST_MATCHES_MAX} matches")
        if len(keys):
            borrowed.append(keys)
            query.matches[query.match_count] = syn_shortlist_match(&keys[0], len(keys), weight)
            query.match_count += 1
    for speaker in tuple(speakers)[:SYN_SHORTLIST_SPEAKERS]:
        query.speakers[query.speaker_count] = speaker
        query.speaker_count += 1
    if head_starts is not None and len(head_starts):
        query.head_starts, query.head_start_count = &head_starts[0], len(head_starts)
    if not limit:
        return []
    best.hits = <syn_hit *>zeroed(limit, sizeof(syn_hit))
    try:
        with nogil:
            ok = syn_shortlist(&query, &best)
        checked(ok)
        return [best.hits[i].row for i in range(best.count)]
    finally:
        PyMem_Free(best.hits)
