/* The random choice against the proportions of its weights. */
#include "weights/choose.h"

#include <math.h>
#include <stdbool.h>

#include "fuzz.h"

#define MOST 40
#define DRAWS 2000
#define BOUND 5.0

typedef struct {
    double weight[MOST];
    size_t count;
    bool gave_up;
} candidates;

static double weigh(void *context, size_t index) {
    candidates *all = context;
    FUZZ_CHECK(index < all->count && !all->gave_up);
    all->gave_up = all->weight[index] < 0;
    return all->weight[index];
}

int main(int argc, char **argv) {
    fuzz_run run = fuzz_start(argc, argv);
    for (long round = 0; round < run.rounds / 100 + 1; round++) {
        candidates all = {.count = fuzz_below(&run, MOST + 1)};
        /* Light weights are mostly chosen by the pass over all, and heavy ones by drawing. */
        double total = 0, scale = fuzz_below(&run, 2) ? BOUND : 0.1;
        uint32_t zeros = fuzz_below(&run, 11);
        for (size_t i = 0; i < all.count; i++)
            total += all.weight[i] = fuzz_below(&run, 10) < zeros ? 0 : scale * (1 + fuzz_below(&run, 10)) / 10;

        uint64_t random = run.state;
        long chosen[MOST] = {0};
        for (int draw = 0; draw < DRAWS; draw++) {
            ptrdiff_t index = syn_choose(&random, all.count, BOUND, weigh, &all);
            FUZZ_CHECK(total > 0 ? index >= 0 && (size_t)index < all.count : index == SYN_CHOSE_NONE);
            if (index >= 0) chosen[index]++;
        }
        for (size_t i = 0; total > 0 && i < all.count; i++) {
            double expected = DRAWS * all.weight[i] / total;
            FUZZ_CHECK(expected > 0 ? fabs((double)chosen[i] - expected) < 6 * sqrt(expected) + 6 : !chosen[i]);
        }

        if (!all.count) continue;
        all.weight[fuzz_below(&run, (uint32_t)all.count)] = -1;
        ptrdiff_t index = syn_choose(&random, all.count, BOUND, weigh, &all);
        FUZZ_CHECK((index == SYN_CHOICE_FAILED) == all.gave_up);
    }
    return 0;
}
