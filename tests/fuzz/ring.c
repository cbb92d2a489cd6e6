/* The ring against two counters. */
#include "router/ring.h"

#include "fuzz.h"

int main(int argc, char **argv) {
    fuzz_run run = fuzz_start(argc, argv);
    syn_ring ring = {0};
    uintptr_t pushed = 0, popped = 0;
    size_t fullest = 0;
    for (long round = 0; round < run.rounds; round++) {
        for (uint32_t left = fuzz_below(&run, 12); left; left--) FUZZ_CHECK(syn_ring_push(&ring, (void *)pushed++));
        if (ring.count > fullest) fullest = ring.count;
        FUZZ_CHECK(ring.slot_count <= 8 || ring.slot_count < 2 * fullest);
        for (uint32_t left = fuzz_below(&run, 11); left && ring.count; left--)
            FUZZ_CHECK(syn_ring_pop(&ring) == (void *)popped++);
        FUZZ_CHECK(ring.count == pushed - popped);
        size_t index = fuzz_below(&run, (uint32_t)ring.count);
        FUZZ_CHECK(!ring.count || syn_ring_at(&ring, index) == (void *)(popped + index));
        if (fuzz_below(&run, 300) == 0) {
            syn_ring_free(&ring);
            popped = pushed;
            fullest = 0;
        }
    }
    syn_ring_free(&ring);
    return 0;
}
