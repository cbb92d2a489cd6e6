/* An inverted index: for each word, the rows that hold it. Readers may run together; a writer must run alone. */
#ifndef SYNAPSE_INDEX_H
#define SYNAPSE_INDEX_H

#include <math.h>

#include "text/batch.h"

/* A posting is a row above four bits of count. BM25 hardly tells higher counts apart. */
enum { SYN_COUNT_BITS = 4, SYN_COUNT_MAX = (1 << SYN_COUNT_BITS) - 1, SYN_INDEX_ROWS_MAX = 1 << 28 };

typedef SYN_ARRAY(uint32_t) syn_postings; /* by rising row */

typedef struct {
    uint32_t length, distinct; /* in words */
} syn_row_size;

/* Starts zeroed, and owns its arrays. */
typedef struct {
    syn_lexicon words;
    SYN_ARRAY(syn_postings) postings;
    SYN_ARRAY(syn_row_size) rows;
    uint64_t total_length;
} syn_index;

/* Appends a row for each text, copying what it needs. False, with no row added, if memory or rows run out. */
bool syn_index_add(syn_index *index, const syn_batch *batch);

/* Borrowed until the next addition; empty for an unknown word. */
syn_postings syn_index_find(const syn_index *index, syn_word word);

void syn_index_free(syn_index *index);

/* BM25's weight for a word that `holders` of `rows` hold. It is never negative. */
SYN_INLINE double syn_rarity(double holders, double rows) { return log(1 + (rows - holders + 0.5) / (holders + 0.5)); }

#endif
