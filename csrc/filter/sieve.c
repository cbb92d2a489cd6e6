#include "filter/sieve.h"

#include <stdlib.h>
#include <string.h>

#include "filter/chain.h"
#include "filter/prefilter.h"
#include "platform.h"

#define FIRST_STRIDE 8
#define STRIDE 4
#define DEPTH 96 /* a start that is undecided after so many symbols is kept, so that the time stays linear */
#define KEPT UINT16_MAX

#define BUILT_IN_ROWS 4096
#define PATTERN_ROWS 256
#define BUCKETS 2048
#define PATIENCE (1 << 18) /* a full table is emptied after so many starts, which pay for filling it again */

/* A row is named by its place in cache lines. Their number is odd, so that rows spread over all of the cache's sets. */
#define LINE 64
#define ROW_LINES 9
typedef uint16_t row_name;

/* The first three rows lead only to themselves, so a stride needs no test on the way. */
enum { UNKNOWN = 0, NOTHING = ROW_LINES, POSSIBLE = 2 * ROW_LINES };

typedef struct {
    row_name next[256];
    syn_chain chain;
    row_name same_bucket;
} row;

typedef struct syn_sieve_table {
    row_name first[256]; /* by the class before a start */
    row_name buckets[BUCKETS];
    /* For the starts of one span. They would take much of a small stack. */
    row_name names[SYN_PREFILTER_SPAN];
    uint16_t alive[SYN_PREFILTER_SPAN], ends[SYN_PREFILTER_SPAN];
    size_t row_count, capacity, starts_when_full;
    uint8_t padding[LINE - 3 * sizeof(size_t)]; /* so that the rows begin with a cache line */
    uint8_t lines[];
} table;

_Static_assert(sizeof(row) <= ROW_LINES * LINE && BUILT_IN_ROWS * ROW_LINES <= UINT16_MAX, "a row_name names any row");

SYN_INLINE row *row_at(table *t, size_t name) { return (row *)(t->lines + name * LINE); }

static row_name add_row(table *t) {
    row_name name = (row_name)(t->row_count++ * ROW_LINES);
    for (size_t symbol = 0; symbol < 256; symbol++) row_at(t, name)->next[symbol] = name <= POSSIBLE ? name : UNKNOWN;
    return name;
}

static void empty(table *t, size_t capacity) {
    memset(t, 0, sizeof *t);
    t->capacity = capacity;
    while (add_row(t) != POSSIBLE) continue;
}

static bool make_table(syn_sieve *sieve, size_t capacity) {
    sieve->memory = malloc(LINE + sizeof(table) + capacity * ROW_LINES * LINE);
    if (!sieve->memory) return false;
    sieve->table = (table *)((uint8_t *)sieve->memory + LINE - (uintptr_t)sieve->memory % LINE);
    empty(sieve->table, capacity);
    return true;
}

static row_name row_for(table *t, const syn_chain *chain) {
    if (!chain->count) return NOTHING;
    uint64_t hash = chain->before;
    for (size_t i = 0; i < chain->count; i++)
        hash = (hash + chain->states[i] + ((uint64_t)chain->plain[i] << 32)) * 0x9E3779B97F4A7C15u;
    row_name *bucket = &t->buckets[(hash >> 48) % BUCKETS];
    for (row_name name = *bucket; name; name = row_at(t, name)->same_bucket)
        if (!memcmp(&row_at(t, name)->chain, chain, sizeof *chain)) return name;
    if (t->row_count == t->capacity) return POSSIBLE;
    row_name name = add_row(t);
    row_at(t, name)->chain = *chain;
    row_at(t, name)->same_bucket = *bucket;
    return *bucket = name;
}

/* Follows a start step by step, filling in what is unknown. Returns how far it read, or KEPT. */
static uint16_t learn(table *t, const syn_automaton *a, const uint8_t *symbols, size_t at, size_t limit,
                      uint8_t before) {
    if (t->first[before] == UNKNOWN) {
        syn_chain chain = syn_chain_start(a, before);
        t->first[before] = row_for(t, &chain);
    }
    row_name name = t->first[before];
    for (; name > POSSIBLE && at < limit; at++) {
        row *from = row_at(t, name);
        if (from->next[symbols[at]] == UNKNOWN) {
            syn_chain chain;
            bool harmless = syn_chain_read(a, &from->chain, symbols[at], &chain);
            from->next[symbols[at]] = harmless ? row_for(t, &chain) : POSSIBLE;
        }
        name = from->next[symbols[at]];
    }
    return name == NOTHING ? (uint16_t)at : KEPT;
}

SYN_INLINE size_t stride(table *t, size_t name, const uint8_t *symbols, size_t count) {
    for (size_t i = 0; i < count; i++) name = row_at(t, name)->next[symbols[i]];
    return name;
}

/* Takes a start on from `at`, one symbol at a time. Returns how far it read, or KEPT. */
static uint16_t finish(table *t, const syn_automaton *a, const syn_starts *s, size_t i, size_t name, size_t at) {
    size_t start = s->offsets[i], limit = s->length - start < DEPTH ? s->length : start + DEPTH;
    for (; name > POSSIBLE && at < limit; at++) name = stride(t, name, s->symbols + at, 1);
    if (name == UNKNOWN) return learn(t, a, s->symbols, start, limit, s->before[i]);
    return name == NOTHING ? (uint16_t)at : KEPT;
}

/* Sets `t->ends` to how far an attempt at each start reads before it is known to find nothing, or to KEPT.
 *
 * The starts advance together, a stride in each round. No branch depends on where a stride leads, so the cache misses
 * of several starts overlap. */
SYN_INLINE void follow_all(table *t, const syn_automaton *a, const syn_starts *s) {
    const uint8_t *symbols = s->symbols;
    row_name *names = t->names;
    uint16_t *alive = t->alive, *ends = t->ends;
    size_t count = s->count, alive_count = 0;
    for (; count && (size_t)s->offsets[count - 1] + FIRST_STRIDE > s->length; count--)
        ends[count - 1] = finish(t, a, s, count - 1, t->first[s->before[count - 1]], s->offsets[count - 1]);
    for (size_t i = 0; i < count; i++) {
        size_t at = s->offsets[i], name = stride(t, t->first[s->before[i]], symbols + at, FIRST_STRIDE);
        names[i] = (row_name)name;
        ends[i] = (uint16_t)(at + FIRST_STRIDE);
        alive[alive_count] = (uint16_t)i;
        alive_count += name != NOTHING;
    }
    for (size_t depth = FIRST_STRIDE; alive_count; depth += STRIDE) {
        size_t left = 0, last = depth < DEPTH ? s->length - STRIDE : 0;
        for (size_t n = 0; n < alive_count; n++) {
            size_t i = alive[n], name = names[i], at = ends[i];
            if (SYN_UNLIKELY(name <= POSSIBLE || at > last)) {
                ends[i] = finish(t, a, s, i, name, at);
                continue;
            }
            name = stride(t, name, symbols + at, STRIDE);
            names[i] = (row_name)name;
            ends[i] = (uint16_t)(at + STRIDE);
            alive[left] = (uint16_t)i;
            left += name != NOTHING;
        }
        alive_count = left;
    }
}

size_t syn_sieve_starts(syn_sieve *sieve, const syn_automaton *automaton, const syn_starts *starts) {
    if (!sieve->table && !make_table(sieve, automaton->built_in ? BUILT_IN_ROWS : PATTERN_ROWS)) return starts->count;
    table *t = sieve->table;
    if (t->row_count == t->capacity && (t->starts_when_full += starts->count) > PATIENCE) empty(t, t->capacity);
    follow_all(t, automaton, starts);

    /* An attempt that finds nothing still hides the starts inside its first match. */
    size_t first = starts->count, next_kept = starts->span;
    for (size_t i = starts->count; i--;)
        if (SYN_UNLIKELY(t->ends[i] > next_kept)) next_kept = starts->offsets[--first] = starts->offsets[i];
    for (size_t i = first; i < starts->count; i++) starts->offsets[i - first] = starts->offsets[i];
    return starts->count - first;
}

void syn_sieve_clear(syn_sieve *sieve) {
    free(sieve->memory);
    *sieve = (syn_sieve){0};
}
