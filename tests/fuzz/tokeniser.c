/* Random texts through both paths of the tokeniser, then through batches and token budgets. */
#include "text/tokeniser.h"

#include "fuzz.h"
#include "text/batch.h"
#include "text/budget.h"

enum { TEXTS = 8 };

typedef SYN_ARRAY(uint8_t) byte_array;

static uint32_t random_point(fuzz_run *run, uint32_t style) {
    static const uint32_t ODD[] = {0, '?', 0xDF, 0xE9, 0x301, 0x141, 0x676D, 0x96FB, 0x8041, 0xD800, 0xFB03, 0x10041, 0x20000};
    uint32_t roll = fuzz_below(run, 32);
    if (roll >= style) return 'a' + fuzz_below(run, 3);
    switch (roll % 8) {
    case 0: return 'A' + fuzz_below(run, 26);
    case 1: return ' ';
    case 2: return fuzz_below(run, 0x80);
    case 3: return fuzz_below(run, 4) ? ' ' : ODD[fuzz_below(run, sizeof ODD / sizeof *ODD)];
    case 4: return fuzz_below(run, 16) ? '.' : fuzz_below(run, 0x110000);
    default: return ' ';
    }
}

/* Allocated to the byte, so that the sanitizer sees any read past its end. */
static syn_text random_text(fuzz_run *run) {
    int width = 1 << fuzz_below(run, 3);
    size_t length = fuzz_below(run, fuzz_below(run, 100) ? 140 : 9000);
    uint32_t style = fuzz_below(run, 33);
    void *data = malloc(length * (size_t)width + !length);
    FUZZ_CHECK(data);
    for (size_t i = 0; i < length; i++) {
        uint32_t point = random_point(run, style);
        if (width == 1) ((uint8_t *)data)[i] = (uint8_t)point;
        if (width == 2) ((uint16_t *)data)[i] = (uint16_t)point;
        if (width == 4) ((uint32_t *)data)[i] = point;
    }
    return (syn_text){data, length, width};
}

static byte_array tokens_of(syn_text text, unsigned options) {
    static syn_tokeniser t;
    byte_array joined = {0};
    syn_tokeniser_start(&t, text, options);
    for (size_t count; (count = syn_tokeniser_next(&t)) != 0;) {
        FUZZ_CHECK(count <= SYN_TOKENS_AT_ONCE);
        for (syn_token *token = t.tokens; token < t.tokens + count; token++) {
            FUZZ_CHECK(token->size > 0 && token->size <= SYN_TOKEN_MAX);
            FUZZ_CHECK(token->start + token->size + SYN_TOKEN_PAD <= SYN_TOKEN_BYTES_AT_ONCE);
            FUZZ_CHECK(SYN_RESERVE(joined, token->size + 1u));
            memcpy(joined.items + joined.count, t.bytes + token->start, token->size);
            joined.count += token->size;
            joined.items[joined.count++] = ' ';
        }
    }
    return joined;
}

/* With no stop words, a batch must give back exactly the tokens. */
static void check_text(syn_text text, const syn_batch *batch, size_t number, unsigned options) {
    byte_array fast = tokens_of(text, options), portable = tokens_of(text, options | SYN_TOKENISE_PORTABLY);
    FUZZ_CHECK(fast.count == portable.count && (!fast.count || !memcmp(fast.items, portable.items, fast.count)));
    uint8_t *joined = malloc(syn_batch_joined_bound(batch, number, false));
    FUZZ_CHECK(joined);
    size_t size = syn_batch_join(batch, number, false, joined);
    FUZZ_CHECK(size + (size > 0) == fast.count && (!size || !memcmp(joined, fast.items, size)));
    free(joined);
    free(fast.items);
    free(portable.items);
}

/* A text costs the same at each width, and what fits a budget is its longest start that counts as no more. */
static void check_budget(fuzz_run *run, syn_text text) {
    uint32_t *points = malloc(text.length * sizeof *points + 1);
    FUZZ_CHECK(points);
    for (size_t i = 0; i < text.length; i++) points[i] = syn_text_at(text, i);
    uint64_t whole = syn_budget_count(text), tokens = fuzz_below(run, (uint32_t)whole + 2);
    FUZZ_CHECK(whole == syn_budget_count((syn_text){points, text.length, 4}));
    FUZZ_CHECK(4 * whole >= text.length && whole <= 3 * text.length && syn_budget_fit(text, UINT64_MAX) == text.length);
    size_t fit = syn_budget_fit(text, tokens);
    FUZZ_CHECK(fit <= text.length && syn_budget_count((syn_text){points, fit, 4}) <= tokens);
    FUZZ_CHECK(fit == text.length || syn_budget_count((syn_text){points, fit + 1, 4}) > tokens);
    free(points);
}

int main(int argc, char **argv) {
    fuzz_run run = fuzz_start(argc, argv);
    const syn_vocabulary no_words = {0};
    for (long round = 0; round < run.rounds; round += TEXTS) {
        syn_text texts[TEXTS];
        syn_batch batch = {0};
        bool generous = fuzz_below(&run, 2);
        for (size_t i = 0; i < TEXTS; i++) texts[i] = random_text(&run);
        FUZZ_CHECK(syn_batch_read(&batch, &no_words, texts, TEXTS, generous));
        for (size_t i = 0; i < TEXTS; i++) check_text(texts[i], &batch, i, generous ? SYN_SPLIT_NAMES : 0);
        for (size_t i = 0; i < TEXTS; i++) check_budget(&run, texts[i]);
        syn_batch_free(&batch);
        for (size_t i = 0; i < TEXTS; i++) free((void *)texts[i].data);
    }
    return 0;
}
