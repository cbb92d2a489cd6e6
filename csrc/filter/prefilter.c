#include "filter/prefilter.h"

#include <stdbool.h>
#include <string.h>

#include "platform.h"

#define LAG (SYN_PREFILTER_DEPTH - 1)

/* Where the entries of sixteen pairs are, in words. Those of small letters lie together, which suits the cache. */
SYN_INLINE void portable_offsets(const uint8_t *symbols, uint16_t *offsets) {
    for (unsigned i = 0; i < 16; i++) offsets[i] = (uint16_t)(symbols[i] << 6 | (symbols[i + 1] & 31) << 1);
}

/* Bit i is set if byte i is not zero. */
SYN_INLINE uint64_t nonzero_bytes(uint64_t bytes) {
    const uint64_t low_bits = 0x7F7F7F7F7F7F7F7Fu;
    return ((((bytes & low_bits) + low_bits) | bytes) & ~low_bits) * 0x0002040810204081u >> 56;
}

/* A step reads sixteen pairs. Bit i of its result is set if some bucket allows a start at i - LAG; what it learns about
 * later starts goes to `carry`. */
SYN_INLINE uint64_t portable_step(const uint64_t *table, const uint16_t *offsets, uint64_t *carry) {
    uint64_t open = 0;
    for (unsigned first = 0; first < 16; first += 8) {
        uint64_t closed = UINT64_MAX;
        for (unsigned half = 0; half < 2; half++) {
            uint64_t low = carry[half] | table[offsets[first] + half], high = 0;
            for (unsigned i = 1; i < 8; i++) {
                uint64_t bits = table[offsets[first + i] + half];
                low |= bits << 8 * i;
                high |= bits >> (64 - 8 * i);
            }
            carry[half] = high;
            closed &= low;
        }
        open |= nonzero_bytes(~closed) << first;
    }
    return open;
}

#if defined(SYN_SSE2)
typedef __m128i halves;
#define LOAD(address) _mm_loadu_si128((const __m128i *)(address))
#define STORE(address, value) _mm_storeu_si128((__m128i *)(address), value)
#define EITHER _mm_or_si128
#define LEFT _mm_slli_epi64
#define RIGHT _mm_srli_epi64
SYN_INLINE void vector_offsets(const uint8_t *symbols, uint16_t *offsets) {
    __m128i firsts = LOAD(symbols), seconds = _mm_slli_epi16(_mm_and_si128(LOAD(symbols + 1), _mm_set1_epi8(31)), 3);
    STORE(offsets, _mm_srli_epi16(_mm_unpacklo_epi8(seconds, firsts), 2));
    STORE(offsets + 8, _mm_srli_epi16(_mm_unpackhi_epi8(seconds, firsts), 2));
}
SYN_INLINE uint64_t open_starts(halves first, halves second) {
    __m128i closed = _mm_and_si128(_mm_unpacklo_epi64(first, second), _mm_unpackhi_epi64(first, second));
    return (uint64_t)_mm_movemask_epi8(_mm_cmpeq_epi8(closed, _mm_set1_epi8(-1))) ^ 0xFFFF;
}
#elif defined(SYN_NEON)
typedef uint64x2_t halves;
#define LOAD vld1q_u64
#define STORE vst1q_u64
#define EITHER vorrq_u64
#define LEFT vshlq_n_u64
#define RIGHT vshrq_n_u64
SYN_INLINE void vector_offsets(const uint8_t *symbols, uint16_t *offsets) {
    uint8x16_t firsts = vld1q_u8(symbols), seconds = vshlq_n_u8(vld1q_u8(symbols + 1), 3);
    vst1q_u16(offsets, vshrq_n_u16(vreinterpretq_u16_u8(vzip1q_u8(seconds, firsts)), 2));
    vst1q_u16(offsets + 8, vshrq_n_u16(vreinterpretq_u16_u8(vzip2q_u8(seconds, firsts)), 2));
}
SYN_INLINE uint64_t open_starts(halves first, halves second) {
    uint64x2_t closed = vandq_u64(vzip1q_u64(first, second), vzip2q_u64(first, second));
    return nonzero_bytes(~vgetq_lane_u64(closed, 0)) | nonzero_bytes(~vgetq_lane_u64(closed, 1)) << 8;
}
#endif

#ifdef LOAD
SYN_INLINE halves eight_pairs(const uint64_t *table, const uint16_t *offsets, halves *carry) {
    halves bits[8];
    for (unsigned i = 0; i < 8; i++) bits[i] = LOAD(table + offsets[i]);
    halves low = bits[7], high = bits[1];
    for (unsigned i = 7; i--;) low = EITHER(LEFT(low, 8), bits[i]);
    for (unsigned i = 2; i < 8; i++) high = EITHER(RIGHT(high, 8), bits[i]);
    low = EITHER(low, *carry);
    *carry = RIGHT(high, 8);
    return low;
}

SYN_INLINE uint64_t vector_step(const uint64_t *table, const uint16_t *offsets, uint64_t *carry) {
    halves carried = LOAD(carry), first = eight_pairs(table, offsets, &carried);
    halves second = eight_pairs(table, offsets + 8, &carried);
    STORE(carry, carried);
    return open_starts(first, second);
}
#else
#define vector_offsets portable_offsets
#define vector_step portable_step
#endif

/* Takes four starts at a time from 64 answers, and counts those that were there: a loop over each would end in a
 * mispredicted branch. */
SYN_INLINE size_t list_starts(const uint16_t *open, size_t steps, uint16_t *starts) {
    size_t found = 0;
    for (size_t step = 0; step < steps; step += 4) {
        const uint16_t *four = open + step;
        uint64_t bits = four[0] | (uint64_t)four[1] << 16 | (uint64_t)four[2] << 32 | (uint64_t)four[3] << 48;
        do {
            for (unsigned i = 0; i < 4; i++, bits &= bits - 1) {
                starts[found] = (uint16_t)(16 * step + syn_lowest_bit(bits | (uint64_t)1 << 63) - LAG);
                found += bits != 0;
            }
        } while (bits);
    }
    return found;
}

SYN_INLINE size_t search(const uint64_t *table, const uint8_t *symbols, size_t count, size_t length, uint16_t *starts,
                         bool vector) {
    uint16_t offsets[SYN_PREFILTER_SPAN + 32];
    size_t pairs = count + LAG, at = 0;
    for (; at < pairs && at + 17 <= length; at += 16) {
        if (vector) vector_offsets(symbols + at, offsets + at);
        else portable_offsets(symbols + at, offsets + at);
    }
    if (at < pairs) {
        /* The end is read from a copy padded with NULs, which the table allows wherever a match may end. */
        uint8_t padded[48] = {0};
        memcpy(padded, symbols + at, length - at);
        for (size_t i = 0; i < 32; i += 16) {
            if (vector) vector_offsets(padded + i, offsets + at + i);
            else portable_offsets(padded + i, offsets + at + i);
        }
    }

    uint64_t carry[2] = {UINT64_MAX >> (64 - 8 * LAG), UINT64_MAX >> (64 - 8 * LAG)};
    uint16_t open[SYN_PREFILTER_SPAN / 16 + 4];
    size_t steps = 0;
    for (at = 0; at < pairs; at += 16)
        open[steps++] = (uint16_t)(vector ? vector_step(table, offsets + at, carry)
                                          : portable_step(table, offsets + at, carry));
    open[steps - 1] &= (uint16_t)(0xFFFF >> (at - pairs));
    open[steps] = open[steps + 1] = open[steps + 2] = 0;
    return list_starts(open, steps, starts);
}

size_t syn_prefilter(const uint64_t *table, const uint8_t *symbols, size_t count, size_t length, uint16_t *starts) {
    return search(table, symbols, count, length, starts, true);
}

size_t syn_prefilter_portable(const uint64_t *table, const uint8_t *symbols, size_t count, size_t length,
                              uint16_t *starts) {
    return search(table, symbols, count, length, starts, false);
}
