/* A borrowed text, and the growable arrays that the files of this folder share. */
#ifndef SYNAPSE_TEXT_H
#define SYNAPSE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include "platform.h"

/* Code points of 1, 2 or 4 bytes each, as Python keeps them. The caller owns `data`. */
typedef struct {
    const void *data;
    size_t length;
    int width;
} syn_text;

SYN_INLINE uint32_t syn_text_at(syn_text text, size_t position) {
    if (text.width == 1) return ((const uint8_t *)text.data)[position];
    if (text.width == 2) return ((const uint16_t *)text.data)[position];
    return ((const uint32_t *)text.data)[position];
}

/* `items`, moved if need be to hold `needed` items of `size` bytes. Without memory, `items` and `*capacity` stay. */
static inline void *syn_grown(void *items, size_t *capacity, size_t needed, size_t size) {
    if (needed > SIZE_MAX / 2 / size) return items;
    size_t wanted = *capacity + *capacity / 2 + 4;
    if (wanted < needed) wanted = needed;
    void *moved = realloc(items, wanted * size);
    if (!moved) return items;
    *capacity = wanted;
    return moved;
}

/* Starts zeroed. Its holder frees `items`. */
#define SYN_ARRAY(type)         \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

/* Makes room for `extra` more items; false when there is no memory. Evaluates its arguments more than once. */
#define SYN_RESERVE(array, extra)                                                                                  \
    ((array).count + (extra) <= (array).capacity ||                                                                \
     ((array).items = syn_grown((array).items, &(array).capacity, (array).count + (extra), sizeof *(array).items), \
      (array).count + (extra) <= (array).capacity))

#endif
