#include "text/tokeniser.h"

#include "text/unicode.h"

enum {
    BLOCK = 64,
    /* The most that one step adds: a block of one-letter words, then a word with its parts. */
    STEP_TOKENS = BLOCK / 2 + 1 + SYN_TOKEN_MAX / 2,
    STEP_BYTES = BLOCK + SYN_TOKEN_MAX + SYN_TOKEN_PAD
};

SYN_INLINE void emit(syn_tokeniser *t, size_t start, size_t size) {
    t->tokens[t->count++] = (syn_token){(uint16_t)start, (uint16_t)size};
}

#if defined(SYN_SSE2) || defined(SYN_NEON)

/* A bit for each character of a block. */
typedef struct {
    uint64_t word, capital, wide;
} block_bits;

#if defined(SYN_SSE2)

/* 16 characters as bytes. Those past ASCII keep a top bit. */
SYN_INLINE __m128i narrowed(const void *data, int width) {
    const __m128i *in = data;
    __m128i first = _mm_loadu_si128(in);
    if (width == 1) return first;
    __m128i second = _mm_loadu_si128(in + 1);
    if (width == 4) {
        first = _mm_packs_epi32(first, second);
        second = _mm_packs_epi32(_mm_loadu_si128(in + 2), _mm_loadu_si128(in + 3));
    }
    /* The unsigned pack turns 0x8000 and up into 0; the signed one keeps their top bit. */
    __m128i tops = _mm_and_si128(_mm_packs_epi16(first, second), _mm_set1_epi8(-128));
    return _mm_or_si128(_mm_packus_epi16(first, second), tops);
}

SYN_INLINE __m128i between(__m128i bytes, char low, char high) {
    return _mm_and_si128(_mm_cmpgt_epi8(bytes, _mm_set1_epi8((char)(low - 1))),
                         _mm_cmplt_epi8(bytes, _mm_set1_epi8((char)(high + 1))));
}

SYN_INLINE block_bits fold_sixteen(const void *data, int width, uint8_t *out) {
    __m128i bytes = narrowed(data, width), small = _mm_or_si128(bytes, _mm_set1_epi8(0x20));
    _mm_storeu_si128((__m128i *)out, small);
    __m128i word = _mm_or_si128(between(small, 'a', 'z'), between(bytes, '0', '9'));
    return (block_bits){(uint64_t)_mm_movemask_epi8(word), (uint64_t)_mm_movemask_epi8(between(bytes, 'A', 'Z')),
                        (uint64_t)_mm_movemask_epi8(bytes)};
}

#else

/* 16 characters as bytes. Those past ASCII keep a top bit. */
SYN_INLINE uint8x16_t narrowed(const void *data, int width) {
    if (width == 1) return vld1q_u8(data);
    const uint16_t *halves = data;
    if (width == 2) return vcombine_u8(vqmovn_u16(vld1q_u16(halves)), vqmovn_u16(vld1q_u16(halves + 8)));
    const uint32_t *words = data;
    uint16x8_t first = vcombine_u16(vqmovn_u32(vld1q_u32(words)), vqmovn_u32(vld1q_u32(words + 4)));
    uint16x8_t second = vcombine_u16(vqmovn_u32(vld1q_u32(words + 8)), vqmovn_u32(vld1q_u32(words + 12)));
    return vcombine_u8(vqmovn_u16(first), vqmovn_u16(second));
}

SYN_INLINE uint8x16_t between(uint8x16_t bytes, uint8_t low, uint8_t high) {
    return vcleq_u8(vsubq_u8(bytes, vdupq_n_u8(low)), vdupq_n_u8((uint8_t)(high - low)));
}

SYN_INLINE uint64_t bits_of(uint8x16_t mask) {
    static const uint8_t PLACES[16] = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    uint8x16_t placed = vandq_u8(mask, vld1q_u8(PLACES));
    return vaddv_u8(vget_low_u8(placed)) | (uint64_t)vaddv_u8(vget_high_u8(placed)) << 8;
}

SYN_INLINE block_bits fold_sixteen(const void *data, int width, uint8_t *out) {
    uint8x16_t bytes = narrowed(data, width), small = vorrq_u8(bytes, vdupq_n_u8(0x20));
    vst1q_u8(out, small);
    return (block_bits){bits_of(vorrq_u8(between(small, 'a', 'z'), between(bytes, '0', '9'))),
                        bits_of(between(bytes, 'A', 'Z')), bits_of(between(bytes, 0x80, 0xFF))};
}

#endif

SYN_INLINE block_bits fold_block(const uint8_t *data, size_t length, int width, uint8_t *out) {
    uint32_t padded[BLOCK];
    if (length < BLOCK) {
        memset(padded, 0, (size_t)(BLOCK * width));
        data = memcpy(padded, data, length * (size_t)width);
    }
    block_bits all = {0, 0, 0};
    for (int at = 0; at < BLOCK; at += 16) {
        block_bits some = fold_sixteen(data + at * width, width, out + at);
        all.word |= some.word << at;
        all.capital |= some.capital << at;
        all.wide |= some.wide << at;
    }
    return all;
}

/* Takes the plain ASCII words at the start of the next block. False if it stopped at one that needs `read_word`. */
static bool read_block(syn_tokeniser *t) {
    size_t left = t->text.length - t->position, used = t->used, count = t->count;
    const uint8_t *data = (const uint8_t *)t->text.data + t->position * (size_t)t->text.width;
    block_bits bits = t->text.width == 1   ? fold_block(data, left, 1, t->bytes + used)
                      : t->text.width == 2 ? fold_block(data, left, 2, t->bytes + used)
                                           : fold_block(data, left, 4, t->bytes + used);
    uint64_t hard = bits.wide | (bits.capital & (bits.word & ~bits.capital) << 1);
    unsigned limit = hard ? syn_lowest_bit(hard) : BLOCK;
    uint64_t plain = hard ? (UINT64_C(1) << limit) - 1 : UINT64_MAX;
    uint64_t starts = bits.word & ~(bits.word << 1) & plain, ends = ~bits.word & bits.word << 1 & plain;
    for (; ends; starts &= starts - 1, ends &= ends - 1) {
        unsigned start = syn_lowest_bit(starts);
        t->tokens[count++] = (syn_token){(uint16_t)(used + start), (uint16_t)(syn_lowest_bit(ends) - start)};
    }
    unsigned taken = starts ? syn_lowest_bit(starts) : limit;
    t->count = count;
    t->used += taken;
    t->position += taken < left ? taken : left;
    if (taken) t->sign_size = 0;
    return taken && !hard;
}

#endif

SYN_INLINE bool is_small(syn_text text, size_t position) {
    return position < text.length && syn_text_at(text, position) - 'a' < 26;
}

/* A hump is a capital with a small letter before it and two after it: getUser, but not macOS or PhD. */
SYN_INLINE bool is_hump(syn_text text, size_t position) {
    return syn_text_at(text, position) - 'A' < 26 && is_small(text, position - 1) && is_small(text, position + 1) &&
           is_small(text, position + 2);
}

static void read_word(syn_tokeniser *t) {
    uint8_t humps[SYN_TOKEN_MAX / 2];
    size_t size = 0, hump_count = 0;
    bool full = false, capitalised = !is_small(t->text, t->position);
    for (; t->position < t->text.length; t->position++) {
        syn_folded_char c = syn_fold_char(syn_text_at(t->text, t->position));
        if (c.kind == SYN_CHAR_SKIP) continue;
        if (c.kind != SYN_CHAR_LETTER) break;
        full = full || size + c.size > SYN_TOKEN_MAX;
        if (full) continue;
        if (size > 1 && is_hump(t->text, t->position)) humps[hump_count++] = (uint8_t)size;
        memcpy(t->bytes + t->used + size, c.bytes, sizeof c.bytes);
        size += c.size;
    }
    emit(t, t->used, size);
    bool is_name = hump_count == 1 && capitalised;
    if (hump_count && (!is_name || t->options & SYN_SPLIT_NAMES)) {
        humps[hump_count++] = (uint8_t)size;
        for (size_t i = 0, start = 0; i < hump_count; start = humps[i++]) emit(t, t->used + start, humps[i] - start);
    }
    t->used += size;
}

/* Gives the pair that the sign ends, then the sign alone. */
static void take_sign(syn_tokeniser *t, syn_folded_char c) {
    size_t before = t->sign_size;
    memcpy(t->bytes + t->used, t->sign, sizeof t->sign);
    memcpy(t->bytes + t->used + before, c.bytes, sizeof c.bytes);
    if (before) emit(t, t->used, before + c.size);
    emit(t, t->used + before, c.size);
    t->used += before + c.size;
    memcpy(t->sign, c.bytes, sizeof c.bytes);
    t->sign_size = c.size;
}

/* Takes one word, or one character that is not in a word. */
static void step(syn_tokeniser *t) {
    syn_folded_char c = syn_fold_char(syn_text_at(t->text, t->position));
    if (c.kind == SYN_CHAR_SIGN)
        take_sign(t, c);
    else if (c.kind != SYN_CHAR_SKIP)
        t->sign_size = 0;
    if (c.kind == SYN_CHAR_LETTER)
        read_word(t);
    else
        t->position++;
}

void syn_tokeniser_start(syn_tokeniser *t, syn_text text, unsigned options) {
    t->text = text;
    t->position = 0;
    t->options = options;
    memset(t->sign, 0, sizeof t->sign);
    t->sign_size = 0;
}

size_t syn_tokeniser_next(syn_tokeniser *t) {
    t->count = t->used = 0;
    while (t->position < t->text.length && t->count + STEP_TOKENS <= SYN_TOKENS_AT_ONCE) {
        if (t->count == 0) t->used = 0; /* Nothing but gaps so far. */
        if (t->used + STEP_BYTES > SYN_TOKEN_BYTES_AT_ONCE) break;
#if defined(SYN_SSE2) || defined(SYN_NEON)
        if (!(t->options & SYN_TOKENISE_PORTABLY) && syn_text_at(t->text, t->position) < 0x80 && read_block(t))
            continue;
#endif
        step(t);
    }
    memset(t->bytes + t->used, 0, SYN_TOKEN_PAD);
    return t->count;
}
