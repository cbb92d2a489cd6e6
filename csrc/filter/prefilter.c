#include "filter/prefilter.h"

#include <stdbool.h>
#include <string.h>

#include "platform.h"

SYN_INLINE const uint64_t *entry(const uint64_t *table, const uint8_t *symbols) {
    uint16_t pair;
    memcpy(&pair, symbols, sizeof pair);
    return &table[pair & (SYN_PREFILTER_SIZE - 1)];
}

/* Bit i is set if byte i is not zero. */
SYN_INLINE uint64_t nonzero_bytes(uint64_t bytes) {
    const uint64_t low_bits = 0x7F7F7F7F7F7F7F7Fu;
    return ((((bytes & low_bits) + low_bits) | bytes) & ~low_bits) * 0x0002040810204081u >> 56;
}

/* A step reads nine symbols. Bit i of its result is set if some bucket allows a start at i - 7; what it learns about
 * later starts goes to `carry`. */
SYN_INLINE uint64_t portable_step(const uint64_t *table, const uint8_t *symbols, uint64_t *carry) {
    uint64_t low = *carry | *entry(table, symbols), high = 0;
    for (unsigned i = 1; i < 8; i++) {
        uint64_t bits = *entry(table, symbols + i);
        low |= bits << 8 * i;
        high |= bits >> (64 - 8 * i);
    }
    *carry = high;
    return nonzero_bytes(~low);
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
#if defined(SYN_SSE2)
    __m128i bits = EITHER(EITHER(FOUR(0, 1, 2, 3), FOUR(4, 5, 6, 7)), _mm_loadl_epi64((const __m128i *)carry));
    _mm_storel_epi64((__m128i *)carry, _mm_srli_si128(bits, 8));
    return (uint8_t)~_mm_movemask_epi8(_mm_cmpeq_epi8(bits, _mm_set1_epi8(-1)));
#elif defined(SYN_NEON)
    uint64x2_t bits = vreinterpretq_u64_u8(EITHER(FOUR(0, 1, 2, 3), FOUR(4, 5, 6, 7)));
    uint64_t low = *carry | vgetq_lane_u64(bits, 0);
    *carry = vgetq_lane_u64(bits, 1);
    return nonzero_bytes(~low);
#else
    return portable_step(table, symbols, carry);
#endif
}

SYN_INLINE size_t search(const uint64_t *table, const uint8_t *symbols, size_t count, size_t length, uint16_t *starts,
                         bool vector) {
    /* The last steps read from a copy padded with NULs, which the table allows wherever a match may end. */
    uint8_t tail[32] = {0};
    size_t tail_at = length ? (length - 1) & ~(size_t)7 : 0, found = 0;
    if (tail_at < count + 7) memcpy(tail, symbols + tail_at, length - tail_at);

    uint64_t carry = UINT64_MAX >> 8;
    for (size_t block = 0; block < count + 7; block += 64) {
        /* Gathering 64 answers before looking at any leaves one unpredictable branch for all of them. */
        uint64_t open = 0;
        for (size_t at = block; at < block + 64 && at < count + 7; at += 8) {
            const uint8_t *next = at < tail_at ? symbols + at : tail + (at - tail_at);
            open |= (vector ? vector_step(table, next, &carry) : portable_step(table, next, &carry)) << (at - block);
        }
        if (count + 7 - block < 64) open &= ((uint64_t)1 << (count + 7 - block)) - 1;
        for (; open; open &= open - 1) starts[found++] = (uint16_t)(block + syn_lowest_bit(open) - 7);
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
