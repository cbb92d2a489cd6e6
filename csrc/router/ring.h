/* A first-in, first-out queue of pointers. Its storage grows with its content, so a large bound costs nothing unused.
 *
 * The ring owns its slots and never what they point to. All zeros is an empty ring. The caller serialises all calls. */
#ifndef SYNAPSE_ROUTER_RING_H
#define SYNAPSE_ROUTER_RING_H

#include <stdbool.h>
#include <stddef.h>

#include "platform.h"

typedef struct {
    void **slots;
    size_t slot_count; /* zero or a power of two */
    size_t head, count;
} syn_ring;

/* Doubles the storage. False without memory, and then nothing has changed. */
bool syn_ring_grow(syn_ring *ring);

/* Frees the storage and leaves an empty ring. The caller first takes out the items that it must release. */
void syn_ring_free(syn_ring *ring);

/* The item `index` places from the oldest. `index` must be below the count. */
SYN_INLINE void *syn_ring_at(const syn_ring *ring, size_t index) {
    return ring->slots[(ring->head + index) & (ring->slot_count - 1)];
}

/* False without memory, and then nothing has changed. */
SYN_INLINE bool syn_ring_push(syn_ring *ring, void *item) {
    if (SYN_UNLIKELY(ring->count == ring->slot_count) && !syn_ring_grow(ring)) return false;
    size_t tail = ring->head + ring->count++, mask = ring->slot_count - 1;
    ring->slots[tail & mask] = item;
    /* A publish writes to more rings in turn than the processor can follow by itself. */
    syn_prefetch(&ring->slots[(tail + 16) & mask]);
    return true;
}

/* Takes out the oldest item. The ring must not be empty. */
SYN_INLINE void *syn_ring_pop(syn_ring *ring) {
    void *item = ring->slots[ring->head];
    ring->head = (ring->head + 1) & (ring->slot_count - 1);
    ring->count--;
    return item;
}

#endif
