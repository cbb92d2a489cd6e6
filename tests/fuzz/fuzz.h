/* Shared by the seeded fuzz programs. Each is run as: PROGRAM SEED ROUNDS PACKAGE_DIR */
#ifndef SYNAPSE_FUZZ_H
#define SYNAPSE_FUZZ_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    uint64_t state;
    long rounds;
    const char *package_dir; /* the built package, for programs that load its data; borrowed from argv */
} fuzz_run;

#define FUZZ_CHECK(condition)                                                        \
    do {                                                                             \
        if (!(condition)) {                                                          \
            fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #condition); \
            exit(1);                                                                 \
        }                                                                            \
    } while (0)

static inline fuzz_run fuzz_start(int argc, char **argv) {
    FUZZ_CHECK(argc == 4);
    fuzz_run run = {strtoull(argv[1], NULL, 10), strtol(argv[2], NULL, 10), argv[3]};
    FUZZ_CHECK(run.rounds > 0);
    return run;
}

/* A number from 0 to bound - 1. The high bits of a linear congruential generator are the good ones. */
static inline uint32_t fuzz_below(fuzz_run *run, uint32_t bound) {
    run->state = run->state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(((run->state >> 32) * bound) >> 32);
}

#endif
