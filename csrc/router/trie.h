/* Finds the subscriptions whose pattern matches a topic.
 *
 * Adding, removing and matching cost the same however many other patterns there are, and only the latest topic is kept.
 * The caller serialises all calls on one trie. No call runs the caller's code. */
#ifndef SYNAPSE_ROUTER_TRIE_H
#define SYNAPSE_ROUTER_TRIE_H

#include "router/topic.h"

typedef struct syn_trie syn_trie;
typedef struct syn_entry syn_entry;

typedef struct {
    uint64_t rank;
    void *value; /* borrowed: the trie neither reads nor frees it */
} syn_hit;

#define SYN_HITS_INLINE 64

/* A copy of what matched, which stays valid while the trie changes. It points into itself, so it must not be moved. */
typedef struct {
    syn_hit *hit;
    size_t count, capacity;
    syn_hit first[SYN_HITS_INLINE];
} syn_hits;

/* The caller owns the result, which is NULL without memory. A random `seed` keeps collisions unpredictable. */
syn_trie *syn_trie_new(uint64_t seed);

/* Frees the entries too. Takes NULL. */
void syn_trie_free(syn_trie *trie);

/* Copies what it needs of `pattern`. The trie owns `*entry`, which is set on success and valid until it is removed. */
syn_topic_status syn_trie_add(syn_trie *trie, const char *pattern, size_t size, syn_hit hit, syn_entry **entry);

/* Frees `entry`, and the nodes that only it needed. */
void syn_trie_remove(syn_trie *trie, syn_entry *entry);

/* Fills `hits` by rising rank. On success the caller must pass them to syn_hits_free. */
syn_topic_status syn_trie_match(syn_trie *trie, const char *topic, size_t size, syn_hits *hits);

void syn_hits_free(syn_hits *hits);

#endif
