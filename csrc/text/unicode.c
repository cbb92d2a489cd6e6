#include "text/unicode.h"

#include <stddef.h>

/* How a range folds. SHIFT and SIGN add `value`; FIXED becomes `value`; MANY becomes the ASCII letters packed in
 * `value`; PAIRS alternates capital and small letters, and `value` is the lowest bit of the small ones. */
enum { GAP, SKIP, SHIFT, SIGN, FIXED, MANY, PAIRS };

typedef struct {
    uint32_t first;
    int32_t rule, value;
} range;

static const range RANGES[] = {
#include "text/unicode_ranges.inc"
};

enum { FIRST_HAN = 0x4E00, HAN_COUNT = 0xA000 - FIRST_HAN };

/* 0 for a character that has no simplified form. */
static const uint16_t SIMPLIFIED[HAN_COUNT] = {
#include "text/simplified.inc"
};

uint32_t syn_simplified(uint32_t point) {
    return point - FIRST_HAN < HAN_COUNT && SIMPLIFIED[point - FIRST_HAN] ? SIMPLIFIED[point - FIRST_HAN] : point;
}

static const range *range_of(uint32_t point) {
    const range *base = RANGES;
    for (size_t count = sizeof RANGES / sizeof *RANGES; count > 1; count -= count / 2)
        base += base[count / 2].first <= point ? count / 2 : 0;
    return base;
}

static syn_folded_char encoded(uint32_t point, syn_char_kind kind) {
    static const uint8_t LEADS[] = {0, 0, 0xC0, 0xE0, 0xF0};
    syn_folded_char out = {{0}, (uint8_t)(1 + (point >= 0x80) + (point >= 0x800) + (point >= 0x10000)), (uint8_t)kind};
    for (int i = 3; i > 0; i--) {
        if (i >= out.size) continue;
        out.bytes[i] = (uint8_t)(0x80 | (point & 0x3F));
        point >>= 6;
    }
    out.bytes[0] = (uint8_t)(LEADS[out.size] | point);
    return out;
}

syn_folded_char syn_fold_char(uint32_t point) {
    /* Common Chinese and plain letters need no search. */
    if (point - FIRST_HAN < HAN_COUNT) return encoded(syn_simplified(point), SYN_CHAR_SIGN);
    if ((point | 0x20) - 'a' < 26) return encoded(point | 0x20, SYN_CHAR_LETTER);

    const range *found = range_of(point);
    uint32_t value = (uint32_t)found->value;
    syn_folded_char out = {{0}, 0, SYN_CHAR_GAP};
    switch (found->rule) {
    case SHIFT: return encoded(point + value, SYN_CHAR_LETTER);
    case SIGN: return encoded(syn_simplified(point + value), SYN_CHAR_SIGN);
    case FIXED: return encoded(value, SYN_CHAR_LETTER);
    case PAIRS: return encoded(point + ((point ^ value) & 1), SYN_CHAR_LETTER);
    case MANY:
        for (out.kind = SYN_CHAR_LETTER; value; value >>= 8) out.bytes[out.size++] = (uint8_t)value;
        break;
    case SKIP: out.kind = SYN_CHAR_SKIP; break;
    }
    return out;
}
