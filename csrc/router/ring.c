#include "router/ring.h"

#include <stdlib.h>

#define MIN_SLOTS 8

bool syn_ring_grow(syn_ring *ring) {
    size_t slot_count = ring->slot_count ? ring->slot_count * 2 : MIN_SLOTS;
    void **slots = calloc(slot_count, sizeof *slots);
    if (!slots) return false;
    for (size_t i = 0; i < ring->count; i++) slots[i] = syn_ring_at(ring, i);
    free(ring->slots);
    *ring = (syn_ring){slots, slot_count, 0, ring->count};
    return true;
}

void syn_ring_free(syn_ring *ring) {
    free(ring->slots);
    *ring = (syn_ring){NULL, 0, 0, 0};
}
