from libc.stdint cimport uint32_t, uint64_t


cdef extern from "router/trie.h":
    enum:
        SYN_TOPIC_MAX_BYTES
        SYN_TOPIC_MAX_PARTS

    ctypedef enum syn_topic_status:
        SYN_TOPIC_OK
        SYN_TOPIC_EMPTY
        SYN_TOPIC_TOO_LONG
        SYN_TOPIC_TOO_MANY_PARTS
        SYN_TOPIC_REST_NOT_LAST

    ctypedef struct syn_trie
    ctypedef struct syn_entry

    ctypedef struct syn_hit:
        uint64_t rank
        void *value

    ctypedef struct syn_hits:
        syn_hit *hit
        size_t count

    syn_trie *syn_trie_new(uint64_t seed)
    void syn_trie_free(syn_trie *trie)
    syn_topic_status syn_trie_add(syn_trie *trie, const char *pattern, size_t size, syn_hit hit, syn_entry **entry)
    void syn_trie_remove(syn_trie *trie, syn_entry *entry)
    syn_topic_status syn_trie_match(syn_trie *trie, const char *topic, size_t size, syn_hits *hits)
    void syn_hits_free(syn_hits *hits)


cdef extern from "router/ring.h":
    ctypedef struct syn_ring:
        size_t count

    void syn_ring_free(syn_ring *ring)
    void *syn_ring_at(const syn_ring *ring, size_t index)
    bint syn_ring_push(syn_ring *ring, void *item)
    void *syn_ring_pop(syn_ring *ring)


cdef extern from "router/nesting.h":
    enum:
        SYN_MAX_NESTING

    ctypedef struct syn_nesting:
        bint runaway

    syn_nesting *syn_thread_nesting()
    bint syn_nesting_enter(syn_nesting *nesting)
    void syn_nesting_leave(syn_nesting *nesting)


cdef extern from "router/callback.h":
    enum:
        SYN_MESSAGE_VERSION

    ctypedef struct syn_bytes:
        const char *data
        size_t size

    ctypedef struct syn_message:
        uint32_t version
        uint32_t size
        double sent_at
        syn_bytes topic, sender, session_id, trace_id, payload
        void *payload_object

    ctypedef int (*syn_handler)(const syn_message *message, void *context) noexcept
