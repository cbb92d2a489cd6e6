#include "filter/prefilter.h"

#include <stdbool.h>
#include <string.h>

#include "platform.h"

SYN_INLINE const uint64_t *entry(const uint64_t *table, const uint8_t *symbols) {
    uint16_t pair;
    memcpy(&pair, symbols, sizeof pair);
    return &table[pair & (SYN_PREFILTER_SIZE - 1)];
}

/* A step reads nine symbols. Byte i of its result holds the buckets ruled out for the start at i - 7; what it learns
 * about later starts goes to `carry`. */
SYN_INLINE uint64_t portable_step(const uint64_t *table, const uint8_t *symbols, uint64_t *carry) {
    uint64_t low = *carry | *entry(table, symbols), high = 0;
    for (unsigned i = 1; i < 8; i++) {
        uint64_t bits = *entry(table, symbols + i);
        low |= bits << 8 * i;
        high |= bits >> (64 - 8 * i);
    }
    *carry = high;
    return low;
}

#if defined(SYN_SSE2)
#define SHIFTED(i) _mm_slli_si128(_mm_loadl_epi64((const __m128i *)entry(table, symbols + i)), i)
#define EITHER _mm_or_si128
#elif defined(SYN_NEON)
#define WIDENED(i) vcombine_u8(vld1_u8((const uint8_t *)entry(table, symbols + i)), vdup_n_u8(0))
#define SHIFTED(i) vextq_u8(WIDENED(i), WIDENED(i), (16 - i) % 16)
#define EITHER vorrq_u8
#endif
#define FOUR(a, b, c, d) EITHER(EITHER(SHIFTED(a), SHIFTED(b)), EITHER(SHIFTED(c), SHIFTED(d)))

SYN_INLINE uint64_t vector_step(const uint64_t *table, const uint8_t *symbols, uint64_t *carry) {
#ifdef EITHER
    uint64_t halves[2];
#if defined(SYN_SSE2)
    _mm_storeu_si128((__m128i *)halves, EITHER(FOUR(0, 1, 2, 3), FOUR(4, 5, 6, 7)));
#else
    vst1q_u8((uint8_t *)halves, EITHER(FOUR(0, 1, 2, 3), FOUR(4, 5, 6, 7)));
#endif
    uint64_t low = *carry | halves[0];
    *carry = halves[1];
    return low;
#else
    return portable_step(table, symbols, carry);
#endif
}

SYN_INLINE size_t search(const uint64_t *table, const uint8_t *symbols, size_t count, size_t length, uint16_t *starts,
                         bool vector) {
    /* The last steps read from a padded copy. A match lies inside the text, so the padding cannot rule it out. */
    uint8_t tail[32] = {0};
    size_t tail_at = length ? (length - 1) & ~(size_t)7 : 0, found = 0;
    if (tail_at < count + 7) memcpy(tail, symbols + tail_at, length - tail_at);

    uint64_t carry = UINT64_MAX >> 8;
    for (size_t at = 0; at < count + 7; at += 8) {
        const uint8_t *next = at < tail_at ? symbols + at : tail + (at - tail_at);
        uint64_t open = ~(vector ? vector_step(table, next, &carry) : portable_step(table, next, &carry));
        while (SYN_UNLIKELY(open)) {
            unsigned byte = syn_lowest_bit(open) / 8;
            open &= ~((uint64_t)0xFF << 8 * byte);
            if (at + byte - 7 < count) starts[found++] = (uint16_t)(at + byte - 7);
        }
    }
    return found;
}

size_t syn_prefilter(const uint64_t *table, const uint8_t *symbols, size_t count, size_t length, uint16_t *starts) {
    return search(table, symbols, count, length, starts, true);
}

size_t syn_prefilter_portable(const uint64_t *table, const uint8_t *symbols, size_t count, size_t length,
                              uint16_t *starts) {
    return search(table, symbols, count, length, starts, false);
}
