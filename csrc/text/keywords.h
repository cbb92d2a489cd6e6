/* Texts with times, scored against a query by Jaccard or BM25, times a decay. A writer must run alone. */
#ifndef SYNAPSE_KEYWORDS_H
#define SYNAPSE_KEYWORDS_H

#include "text/best.h"
#include "text/index.h"

/* Starts zeroed, and owns its arrays. */
typedef struct {
    syn_index index;
    SYN_ARRAY(double) times;
    SYN_ARRAY(double) block_times; /* the latest time in each block of rows */
} syn_keywords;

typedef struct {
    const syn_batch *words; /* of one text; borrowed for the call */
    bool bm25;
    double now, half_life; /* an infinite half-life means no decay */
} syn_keyword_query;

/* These return false when there is no memory, and keep no pointer to their arguments. */

/* `times` has an item for each text of the batch. */
bool syn_keywords_add(syn_keywords *keywords, const syn_batch *batch, const double *times);

/* Fills `best`, sorted, from the rows that share a word with the query. */
bool syn_keywords_top(const syn_keywords *keywords, syn_keyword_query query, syn_best *best);

/* Writes the scores of those rows into the caller's zeroed array, which has an item for each row. */
bool syn_keywords_scores(const syn_keywords *keywords, syn_keyword_query query, double *scores);

void syn_keywords_free(syn_keywords *keywords);

/* Of the two texts of `pair`; 0 when neither has a word, and -1 when there is no memory. */
double syn_jaccard(const syn_batch *pair);

#endif
