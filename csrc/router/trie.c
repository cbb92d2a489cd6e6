#include "router/trie.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define MIN_BUCKETS 16
#define REMEMBERED_NODES 8

/* The bytes of a node's part follow it in the same allocation. */
typedef struct node {
    uint64_t hash;      /* of the whole path from the root */
    struct node *chain; /* the next in its bucket */
    struct node *parent, *any, *rest;
    syn_entry *last;
    syn_hit *sorted; /* NULL until a match needs it */
    size_t entries, literal_children;
    uint32_t size;
    syn_part_kind kind;
} node;

struct syn_entry {
    syn_hit hit;
    syn_entry *previous, *next;
    node *owner;
};

/* The latest topic and the nodes that it matched, since a publisher tends to repeat its topic. */
typedef struct {
    size_t size; /* 0 if nothing is remembered */
    size_t count;
    node *matched[REMEMBERED_NODES];
    char text[SYN_TOPIC_MAX_BYTES];
} latest_match;

/* One table holds the nodes of all levels, so a node costs the same with one child or with a million. */
struct syn_trie {
    node root;
    node **buckets;
    size_t bucket_count, node_count;
    latest_match latest;
};

static uint64_t hash_child(const node *parent, const syn_part *part) {
    uint64_t hash = parent->hash + (uint64_t)part->kind;
    for (uint32_t i = 0; i < part->size; i++) hash = (hash ^ (unsigned char)part->text[i]) * 0x100000001b3u;
    hash = (hash ^ (hash >> 29)) * 0x9e3779b97f4a7c15u + 1;
    return hash ^ (hash >> 32);
}

static node **bucket(const syn_trie *trie, uint64_t hash) { return &trie->buckets[hash & (trie->bucket_count - 1)]; }

static node *find_child(const syn_trie *trie, const node *parent, const syn_part *part) {
    uint64_t hash = hash_child(parent, part);
    node *child = *bucket(trie, hash);
    while (child && !(child->hash == hash && child->parent == parent && child->kind == part->kind &&
                      child->size == part->size && memcmp(child + 1, part->text, part->size) == 0))
        child = child->chain;
    return child;
}

static void put_in_bucket(syn_trie *trie, node *child) {
    node **head = bucket(trie, child->hash);
    child->chain = *head;
    *head = child;
}

/* Without memory the old table stays, which is slower and still right. */
static void resize(syn_trie *trie, size_t bucket_count) {
    node **old = trie->buckets, **fresh = calloc(bucket_count, sizeof *fresh);
    size_t old_count = trie->bucket_count;
    if (!fresh) return;
    trie->buckets = fresh;
    trie->bucket_count = bucket_count;
    for (size_t i = 0; i < old_count; i++) {
        for (node *child = old[i], *next; child; child = next) {
            next = child->chain;
            put_in_bucket(trie, child);
        }
    }
    free(old);
}

static node *add_child(syn_trie *trie, node *parent, const syn_part *part) {
    node *child = malloc(sizeof *child + part->size);
    if (!child) return NULL;
    *child = (node){.hash = hash_child(parent, part), .parent = parent, .size = part->size, .kind = part->kind};
    memcpy(child + 1, part->text, part->size);
    if (part->kind == SYN_PART_ANY) parent->any = child;
    else if (part->kind == SYN_PART_REST) parent->rest = child;
    else parent->literal_children++;
    put_in_bucket(trie, child);
    if (++trie->node_count > trie->bucket_count / 2) resize(trie, trie->bucket_count * 2);
    return child;
}

/* Frees `at` and its ancestors for as long as nothing needs them. */
static void prune(syn_trie *trie, node *at) {
    while (at->parent && !at->entries && !at->literal_children && !at->any && !at->rest) {
        node *parent = at->parent, **link = bucket(trie, at->hash);
        while (*link != at) link = &(*link)->chain;
        *link = at->chain;
        if (at->kind == SYN_PART_ANY) parent->any = NULL;
        else if (at->kind == SYN_PART_REST) parent->rest = NULL;
        else parent->literal_children--;
        free(at);
        trie->node_count--;
        at = parent;
    }
    if (trie->bucket_count > MIN_BUCKETS && trie->node_count < trie->bucket_count / 16)
        resize(trie, trie->bucket_count / 2);
}

syn_trie *syn_trie_new(uint64_t seed) {
    syn_trie *trie = malloc(sizeof *trie);
    if (!trie) return NULL;
    *trie = (syn_trie){.root = {.hash = seed}};
    resize(trie, MIN_BUCKETS);
    if (trie->buckets) return trie;
    free(trie);
    return NULL;
}

void syn_trie_free(syn_trie *trie) {
    if (!trie) return;
    for (size_t i = 0; i < trie->bucket_count; i++) {
        for (node *at = trie->buckets[i], *next; at; at = next) {
            for (syn_entry *entry = at->last, *previous; entry; entry = previous) {
                previous = entry->previous;
                free(entry);
            }
            next = at->chain;
            free(at->sorted);
            free(at);
        }
    }
    free(trie->buckets);
    free(trie);
}

static void forget_matches(syn_trie *trie, node *at) {
    trie->latest.size = 0;
    free(at->sorted);
    at->sorted = NULL;
}

syn_topic_status syn_trie_add(syn_trie *trie, const char *pattern, size_t size, syn_hit hit, syn_entry **entry) {
    syn_parts parts;
    syn_topic_status status = syn_split_pattern(pattern, size, &parts);
    if (status != SYN_TOPIC_OK) return status;
    node *at = &trie->root;
    size_t depth = 0;
    for (; depth < parts.count; depth++) {
        node *child = find_child(trie, at, &parts.part[depth]);
        if (!child) child = add_child(trie, at, &parts.part[depth]);
        if (!child) break;
        at = child;
    }
    syn_entry *added = depth == parts.count ? malloc(sizeof *added) : NULL;
    if (!added) {
        prune(trie, at);
        return SYN_TOPIC_NO_MEMORY;
    }
    *added = (syn_entry){.hit = hit, .previous = at->last, .owner = at};
    if (at->last) at->last->next = added;
    at->last = added;
    at->entries++;
    forget_matches(trie, at);
    *entry = added;
    return SYN_TOPIC_OK;
}

void syn_trie_remove(syn_trie *trie, syn_entry *entry) {
    node *at = entry->owner;
    if (entry->previous) entry->previous->next = entry->next;
    if (entry->next) entry->next->previous = entry->previous;
    else at->last = entry->previous;
    at->entries--;
    forget_matches(trie, at);
    free(entry);
    prune(trie, at);
}

static int by_rank(const void *a, const void *b) {
    uint64_t left = ((const syn_hit *)a)->rank, right = ((const syn_hit *)b)->rank;
    return (left > right) - (left < right);
}

/* The node's hits by rank, or NULL without memory. The list makes a change cheap, and this copy of it a match. */
static const syn_hit *sorted_hits(node *at) {
    if (at->entries == 1) return &at->last->hit;
    if (at->sorted) return at->sorted;
    at->sorted = malloc(at->entries * sizeof *at->sorted);
    if (!at->sorted) return NULL;
    size_t index = at->entries;
    bool in_order = true;
    for (const syn_entry *entry = at->last; entry; entry = entry->previous) {
        at->sorted[--index] = entry->hit;
        in_order &= !entry->next || entry->hit.rank <= entry->next->hit.rank;
    }
    if (!in_order) qsort(at->sorted, at->entries, sizeof *at->sorted, by_rank);
    return at->sorted;
}

static bool grow(syn_hits *hits, size_t needed) {
    size_t capacity = needed > hits->capacity * 2 ? needed : hits->capacity * 2;
    syn_hit *larger = malloc(capacity * sizeof *larger);
    if (!larger) return false;
    memcpy(larger, hits->hit, hits->count * sizeof *larger);
    syn_hits_free(hits);
    hits->hit = larger;
    hits->capacity = capacity;
    return true;
}

/* Merges from the back, which needs no second buffer. */
static bool merge(syn_hits *hits, node *at) {
    size_t old = hits->count, fresh = at->entries;
    const syn_hit *from = sorted_hits(at);
    if (!from || (old + fresh > hits->capacity && !grow(hits, old + fresh))) return false;
    hits->count = old + fresh;
    syn_hit *hit = hits->hit;
    for (syn_hit *to = hit + old + fresh; old && fresh;)
        *--to = hit[old - 1].rank > from[fresh - 1].rank ? hit[--old] : from[--fresh];
    if (fresh == 1) *hit = *from; /* The usual case, which is not worth a call. */
    else memcpy(hit, from, fresh * sizeof *hit);
    return true;
}

static bool take(syn_trie *trie, node *at, syn_hits *hits) {
    if (!at->entries) return true;
    if (trie->latest.count < REMEMBERED_NODES) trie->latest.matched[trie->latest.count] = at;
    trie->latest.count++;
    return merge(hits, at);
}

static bool collect(syn_trie *trie, node *at, const syn_part *part, const syn_part *end, syn_hits *hits) {
    for (; part < end; part++) {
        if (at->rest && !take(trie, at->rest, hits)) return false;
        if (at->any && !collect(trie, at->any, part + 1, end, hits)) return false;
        at = at->literal_children ? find_child(trie, at, part) : NULL;
        if (!at) return true;
    }
    return take(trie, at, hits);
}

syn_topic_status syn_trie_match(syn_trie *trie, const char *topic, size_t size, syn_hits *hits) {
    latest_match *latest = &trie->latest;
    bool complete = true;
    hits->hit = hits->first;
    hits->count = 0;
    hits->capacity = SYN_HITS_INLINE;
    if (size && size == latest->size && memcmp(topic, latest->text, size) == 0) {
        for (size_t i = 0; complete && i < latest->count; i++) complete = merge(hits, latest->matched[i]);
    } else {
        syn_parts parts;
        syn_topic_status status = syn_split_topic(topic, size, &parts);
        if (status != SYN_TOPIC_OK) return status;
        latest->count = 0;
        complete = collect(trie, &trie->root, parts.part, parts.part + parts.count, hits);
        latest->size = complete && latest->count <= REMEMBERED_NODES ? size : 0;
        memcpy(latest->text, topic, size);
    }
    if (complete) return SYN_TOPIC_OK;
    syn_hits_free(hits);
    return SYN_TOPIC_NO_MEMORY;
}

void syn_hits_free(syn_hits *hits) {
    if (hits->hit != hits->first) free(hits->hit);
}
