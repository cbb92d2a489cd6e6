#include "filter/automaton.h"

#include <stdlib.h>
#include <string.h>

#include "filter/prefilter.h"
#include "platform.h"

#define MAGIC 0x32414644u /* "DFA2", which also refuses a big-endian machine */

typedef struct {
    uint32_t magic, body_size, built_in, stopping, accepting;
    uint32_t rule_count, kind_count, mode_count, range_count, target_count, grouping_count;
    uint32_t padding; /* keeps the prefilter's entries from straddling cache lines */
} header;

static void locate_tables(syn_automaton *a, const header *h) {
    a->prefilter = (const void *)(h + 1);
    a->ranges = (const void *)(a->prefilter + 2 * SYN_PREFILTER_SIZE);
    a->targets = a->ranges + h->range_count;
    a->starts = a->targets + h->target_count;
    a->rules = (const void *)(a->starts + h->mode_count * 256);
    a->class_of = (const void *)(a->rules + h->rule_count);
    a->stand_ins = a->class_of + 256;
    a->groupings = a->stand_ins + 256;
    for (unsigned symbol = 0; symbol < 256; symbol++)
        a->columns[symbol] = a->groupings + a->class_of[symbol] * a->grouping_count;
}

static void fill_symbols(syn_automaton *a) {
    for (unsigned c = 0; c < 0x80; c++) a->symbol_of[c] = (uint8_t)c;
    for (uint32_t i = 0; i < a->range_count && a->ranges[i] >> 8 < 0x10000; i++) {
        uint32_t first = a->ranges[i] >> 8, end = i + 1 < a->range_count ? a->ranges[i + 1] >> 8 : 0x10000;
        memset(a->symbol_of + first, (uint8_t)a->ranges[i], (end < 0x10000 ? end : 0x10000) - first);
    }
}

syn_automaton *syn_automaton_load(const void *tables, size_t size) {
    const header *h = tables;
    if (size < sizeof *h || (uintptr_t)tables % 8 || h->magic != MAGIC || h->body_size > size - sizeof *h) return NULL;
    syn_automaton *a = malloc(sizeof *a + h->rule_count * sizeof(syn_check));
    if (!a) return NULL;
    a->stopping = h->stopping;
    a->accepting = h->accepting;
    a->built_in = h->built_in;
    a->kind_count = h->kind_count;
    a->grouping_count = h->grouping_count;
    a->range_count = h->range_count;
    locate_tables(a, h);
    fill_symbols(a);
    for (uint32_t i = 0; i < h->rule_count; i++) {
        a->checks[i] = syn_check_named(a->rules[i].check);
        if (a->rules[i].check[0] && !a->checks[i]) {
            free(a);
            return NULL;
        }
    }
    return a;
}

static uint8_t astral_symbol(const syn_automaton *a, uint32_t character) {
    uint32_t low = 0, high = a->range_count;
    while (high - low > 1) {
        uint32_t middle = (low + high) / 2;
        if (a->ranges[middle] >> 8 <= character) low = middle;
        else high = middle;
    }
    return (uint8_t)a->ranges[low];
}

#define BLOCK 16

/* Copies BLOCK characters to one byte each if they are all ASCII. Otherwise `symbols` is left unspecified. */
SYN_INLINE bool narrow_ascii(const uint8_t *text, unsigned width, uint8_t *symbols) {
#if defined(SYN_SSE2)
    const __m128i *in = (const __m128i *)text;
    __m128i bytes = _mm_loadu_si128(in);
    if (width == 2) {
        /* Packing saturates signed values, so U+8000 and above would become 0 without the first test. */
        __m128i second = _mm_loadu_si128(in + 1);
        if (_mm_movemask_epi8(_mm_or_si128(bytes, second))) return false;
        bytes = _mm_packus_epi16(bytes, second);
    } else if (width == 4) {
        bytes = _mm_packus_epi16(_mm_packs_epi32(bytes, _mm_loadu_si128(in + 1)),
                                 _mm_packs_epi32(_mm_loadu_si128(in + 2), _mm_loadu_si128(in + 3)));
    }
    _mm_storeu_si128((__m128i *)symbols, bytes);
    return !_mm_movemask_epi8(bytes);
#elif defined(SYN_NEON)
    uint8x16_t bytes;
    if (width == 1) {
        bytes = vld1q_u8(text);
    } else if (width == 2) {
        const uint16_t *in = (const uint16_t *)text;
        bytes = vcombine_u8(vqmovn_u16(vld1q_u16(in)), vqmovn_u16(vld1q_u16(in + 8)));
    } else {
        const uint32_t *in = (const uint32_t *)text;
        uint16x8_t first = vcombine_u16(vqmovn_u32(vld1q_u32(in)), vqmovn_u32(vld1q_u32(in + 4)));
        uint16x8_t second = vcombine_u16(vqmovn_u32(vld1q_u32(in + 8)), vqmovn_u32(vld1q_u32(in + 12)));
        bytes = vcombine_u8(vqmovn_u16(first), vqmovn_u16(second));
    }
    vst1q_u8(symbols, bytes);
    return vmaxvq_u8(bytes) < 0x80;
#else
    (void)text, (void)width, (void)symbols;
    return false;
#endif
}

SYN_INLINE uint8_t symbol_at(const syn_automaton *a, const void *text, unsigned width, size_t i) {
    if (width == 1) return a->symbol_of[((const uint8_t *)text)[i]];
    if (width == 2) return a->symbol_of[((const uint16_t *)text)[i]];
    uint32_t character = ((const uint32_t *)text)[i];
    return character < 0x10000 ? a->symbol_of[character] : astral_symbol(a, character);
}

SYN_INLINE void translate(const syn_automaton *a, const void *text, unsigned width, size_t length, uint8_t *symbols) {
    size_t i = 0;
    for (; i + BLOCK <= length; i += BLOCK) {
        if (narrow_ascii((const uint8_t *)text + i * width, width, symbols + i)) continue;
        for (size_t j = 0; j < BLOCK; j++) symbols[i + j] = symbol_at(a, text, width, i + j);
    }
    for (; i < length; i++) symbols[i] = symbol_at(a, text, width, i);
}

void syn_automaton_symbols(const syn_automaton *automaton, const void *text, unsigned width, size_t length,
                           uint8_t *symbols) {
    /* A constant width gives each loop its own code. */
    if (width == 1) translate(automaton, text, 1, length, symbols);
    else if (width == 2) translate(automaton, text, 2, length, symbols);
    else translate(automaton, text, 4, length, symbols);
}
