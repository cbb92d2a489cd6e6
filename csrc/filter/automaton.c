#include "filter/automaton.h"

#include <stdlib.h>
#include <string.h>

#include "filter/prefilter.h"
#include "platform.h"

#define MAGIC 0x31414644u /* "DFA1", which also refuses a big-endian machine */
#define HEADER_WORDS 12

static bool all_below(const uint16_t *values, size_t count, uint32_t bound) {
    uint16_t highest = 0;
    for (size_t i = 0; i < count; i++) highest = values[i] > highest ? values[i] : highest;
    return highest < bound;
}

static bool locate_tables(syn_automaton *a, const uint8_t *tables, size_t size) {
    uint64_t prefilter = HEADER_WORDS * sizeof(uint32_t);
    uint64_t ranges = prefilter + SYN_PREFILTER_SIZE * sizeof(uint64_t);
    uint64_t rows = ranges + (uint64_t)a->range_count * sizeof(uint32_t);
    uint64_t targets = rows + (uint64_t)a->states * sizeof(syn_row);
    uint64_t start = targets + (uint64_t)a->target_count * sizeof(uint16_t);
    uint64_t rule_of = start + (uint64_t)a->modes * a->classes * sizeof(uint16_t);
    uint64_t rules = rule_of + (uint64_t)a->accepting * sizeof(uint16_t);
    uint64_t class_of = rules + (uint64_t)a->rule_count * sizeof(syn_rule);
    if (class_of + 256 + a->grouping_size > size) return false;
    a->prefilter = (const void *)(tables + prefilter);
    a->ranges = (const void *)(tables + ranges);
    a->rows = (const void *)(tables + rows);
    a->targets = (const void *)(tables + targets);
    a->start = (const void *)(tables + start);
    a->rule_of = (const void *)(tables + rule_of);
    a->rules = (const void *)(tables + rules);
    a->class_of = tables + class_of;
    a->groupings = a->class_of + 256;
    return true;
}

static bool indices_are_sound(const syn_automaton *a) {
    for (unsigned symbol = 0; symbol < 256; symbol++)
        if (a->class_of[symbol] >= a->classes) return false;
    for (const syn_row *row = a->rows; row < a->rows + a->states; row++)
        if ((uint64_t)row->grouping + a->classes > a->grouping_size || (uint64_t)row->targets + 256 > a->target_count)
            return false;
    return a->classes > SYN_CLASS_MARKER && a->modes > 0 && a->stopping > 0 && a->stopping <= a->accepting &&
           all_below(a->targets, a->target_count, a->states) &&
           all_below(a->start, (size_t)a->modes * a->classes, a->states) &&
           all_below(a->rule_of, a->accepting, a->rule_count);
}

static bool link_rules(syn_automaton *a) {
    for (uint32_t i = 0; i < a->rule_count; i++) {
        const syn_rule *rule = &a->rules[i];
        if (rule->kind != SYN_NONE && rule->kind >= a->kind_count) return false;
        if (rule->then != SYN_NONE && rule->then >= a->modes) return false;
        if (!all_below(rule->unless, SYN_MAX_GUARDS, a->modes)) return false;
        if (rule->check[sizeof rule->check - 1]) return false;
        a->checks[i] = syn_check_named(rule->check);
        if (rule->check[0] && !a->checks[i]) return false;
    }
    return true;
}

static bool fill_symbols(syn_automaton *a) {
    if (!a->range_count || a->ranges[0] >> 8 != 0x80) return false;
    for (unsigned c = 0; c < 0x80; c++) a->symbol_of[c] = (uint8_t)c;
    for (uint32_t i = 0; i < a->range_count; i++) {
        uint32_t first = a->ranges[i] >> 8, end = i + 1 < a->range_count ? a->ranges[i + 1] >> 8 : 0x110000;
        if (end <= first) return false;
        if (end > 0x10000) end = 0x10000;
        if (first < end) memset(a->symbol_of + first, (uint8_t)a->ranges[i], end - first);
    }
    return true;
}

syn_automaton *syn_automaton_load(const void *tables, size_t size) {
    const uint32_t *header = tables;
    if (size < HEADER_WORDS * sizeof *header || (uintptr_t)tables % 8 || header[0] != MAGIC) return NULL;
    for (unsigned i = 1; i <= 8; i++)
        if (header[i] > SYN_NONE) return NULL;
    syn_automaton *a = malloc(sizeof *a + header[7] * sizeof(syn_check));
    if (!a) return NULL;
    a->reads_escapes = header[1];
    a->states = header[2];
    a->classes = header[3];
    a->stopping = header[4];
    a->accepting = header[5];
    a->modes = header[6];
    a->rule_count = header[7];
    a->kind_count = header[8];
    a->range_count = header[9];
    a->target_count = header[10];
    a->grouping_size = header[11];
    if (locate_tables(a, tables, size) && indices_are_sound(a) && link_rules(a) && fill_symbols(a)) return a;
    free(a);
    return NULL;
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
