#include "weights/choose.h"

/* From 0 up to but not including 1, by the SplitMix64 generator. */
static double uniform(uint64_t *state) {
    uint64_t bits = *state += 0x9e3779b97f4a7c15u;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9u;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebu;
    return (double)((bits ^ (bits >> 31)) >> 11) / 9007199254740992.0;
}

ptrdiff_t syn_choose(uint64_t *random, size_t count, double bound, syn_weigh weigh, void *context) {
    /* Draw a candidate, and keep it with a chance of its weight over the bound. */
    for (size_t tries = count / 2; tries; tries--) {
        size_t index = (size_t)(uniform(random) * (double)count);
        double weight = weigh(context, index);
        if (weight < 0) return SYN_CHOICE_FAILED;
        if (uniform(random) * bound < weight) return (ptrdiff_t)index;
    }
    /* With few candidates or only light ones, one pass over all is quicker. It gives the same proportions. */
    ptrdiff_t chosen = SYN_CHOSE_NONE;
    double total = 0;
    for (size_t index = 0; index < count; index++) {
        double weight = weigh(context, index);
        if (weight < 0) return SYN_CHOICE_FAILED;
        total += weight;
        if (uniform(random) * total < weight) chosen = (ptrdiff_t)index;
    }
    return chosen;
}
