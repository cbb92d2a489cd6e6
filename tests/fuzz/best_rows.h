/* Compares a sorted `syn_best` with the scores that an oracle gave every row. */
#ifndef SYNAPSE_FUZZ_BEST_ROWS_H
#define SYNAPSE_FUZZ_BEST_ROWS_H

#include "fuzz.h"
#include "text/best.h"

#define NOT_FOUND (-1.0)

static inline bool is_close(double a, double b, double error) { return fabs(a - b) <= error * fmax(a, b); }

/* Overwrites `scores`. Rows whose scores are within the relative `error` may change places. */
static inline void check_best(const syn_best *best, double *scores, size_t rows, double error) {
    for (size_t i = 0; i < best->count; i++) {
        syn_hit hit = best->hits[i];
        FUZZ_CHECK(hit.row < rows && scores[hit.row] != NOT_FOUND && is_close(hit.score, scores[hit.row], error));
        FUZZ_CHECK(!i || hit.score <= best->hits[i - 1].score);
        scores[hit.row] = NOT_FOUND;
    }
    for (size_t row = 0; row < rows; row++) {
        if (scores[row] == NOT_FOUND) continue;
        FUZZ_CHECK(best->count == best->limit && scores[row] <= best->hits[best->count - 1].score * (1 + error));
    }
}

#endif
