/* Arrays that grow at their end. */
#ifndef SYNAPSE_FILTER_GROW_H
#define SYNAPSE_FILTER_GROW_H

#include <stdlib.h>

/* `items`, perhaps moved, with room for one more than `count`. NULL if memory is short; `items` is then still valid. */
static inline void *syn_with_room(void *items, size_t count, size_t *capacity, size_t item_size) {
    if (count < *capacity) return items;
    size_t larger = *capacity ? *capacity * 2 : 8;
    void *moved = realloc(items, larger * item_size);
    if (moved) *capacity = larger;
    return moved;
}

#endif
