/* The k best of a stream of scored rows. Of two equal scores, the lower row is the better. */
#ifndef SYNAPSE_BEST_H
#define SYNAPSE_BEST_H

#include <math.h>

#include "text/text.h"

typedef struct {
    double score;
    uint32_t row;
} syn_hit;

/* `hits` is the caller's, with room for `limit` of them, which is at least 1. `count` starts at 0. */
typedef struct {
    syn_hit *hits;
    size_t count, limit;
} syn_best;

/* No lower score can get in. */
SYN_INLINE double syn_best_floor(const syn_best *best) {
    return best->count < best->limit ? -HUGE_VAL : best->hits[0].score;
}

void syn_best_offer(syn_best *best, uint32_t row, double score);

/* Puts the best hit first. Nothing may be offered afterwards. */
void syn_best_sort(syn_best *best);

#endif
