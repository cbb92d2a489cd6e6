/* What differs between compilers and processors, so that no other file has to ask. */
#ifndef SYNAPSE_PLATFORM_H
#define SYNAPSE_PLATFORM_H

#include <stdint.h>

/* Both are part of their architecture's baseline, so neither needs a run-time check. */
#if defined(__SSE2__) || defined(_M_X64)
#define SYN_SSE2 1
#include <emmintrin.h>
#elif defined(__aarch64__) || defined(_M_ARM64)
#define SYN_NEON 1
#include <arm_neon.h>
#endif

#if defined(_MSC_VER) && !defined(__clang__)
#include <intrin.h>
#define SYN_INLINE static __forceinline
#define SYN_LIKELY(condition) (condition)
#define SYN_UNLIKELY(condition) (condition)
#else
#define SYN_INLINE static inline __attribute__((always_inline))
#define SYN_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define SYN_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#endif

/* The index of the lowest set bit. `bits` must not be zero. */
SYN_INLINE unsigned syn_lowest_bit(uint64_t bits) {
#if defined(_MSC_VER) && !defined(__clang__)
    unsigned long index;
    _BitScanForward64(&index, bits);
    return (unsigned)index;
#else
    return (unsigned)__builtin_ctzll(bits);
#endif
}

/* Asks for memory that is about to be used, so that several cache misses overlap. */
SYN_INLINE void syn_prefetch(const void *address) {
#if defined(__GNUC__) || defined(__clang__)
    __builtin_prefetch(address);
#elif defined(SYN_SSE2)
    _mm_prefetch((const char *)address, _MM_HINT_T0);
#else
    (void)address;
#endif
}

/* "sse2", "neon" or "portable": the path that this build uses. The string is static. */
const char *syn_vector_path(void);

#endif
