/* Random texts over a small vocabulary, with the table of their word counts that the oracles work from. */
#ifndef SYNAPSE_FUZZ_CORPUS_H
#define SYNAPSE_FUZZ_CORPUS_H

#include "fuzz.h"
#include "text/best.h"
#include "text/index.h"

enum { WORDS = 12, LONGEST_TEXT = 24 };

/* Each is padded with the bytes that may be read past a word's end. */
static const char SPELLINGS[WORDS][32] = {"a",  "oak",      "ferns",    "moss",      "heron",     "x9",
                                          "elm", "eightchr", "eightchs", "ninechars", "ninechart", "averylongwordindeed"};

typedef struct {
    unsigned counts[WORDS], length;
    char letters[LONGEST_TEXT * 20 + 2];
} sample;

static inline syn_word word_of(size_t word) {
    return (syn_word){(const uint8_t *)SPELLINGS[word], strlen(SPELLINGS[word])};
}

static inline void *allocated(size_t count, size_t size) {
    void *memory = calloc(count + !count, size);
    FUZZ_CHECK(memory);
    return memory;
}

/* Early words are common and late ones rare. Some texts repeat one word more often than a posting can count. */
static inline void fill_sample(fuzz_run *run, sample *text) {
    bool repeats = !fuzz_below(run, 30);
    memset(text, 0, sizeof *text);
    text->length = fuzz_below(run, repeats ? LONGEST_TEXT + 1 : 5);
    for (unsigned i = 0; i < text->length; i++) {
        size_t word = repeats ? 1 : fuzz_below(run, 1 + fuzz_below(run, WORDS));
        text->counts[word]++;
        strcat(strcat(text->letters, SPELLINGS[word]), " ");
    }
    if (!fuzz_below(run, 3)) strcat(text->letters, "?");
}

static inline syn_batch batch_of(const syn_vocabulary *vocabulary, const sample *texts, size_t count) {
    syn_batch batch = {0};
    syn_text *views = allocated(count, sizeof *views);
    for (size_t i = 0; i < count; i++) views[i] = (syn_text){texts[i].letters, strlen(texts[i].letters), 1};
    FUZZ_CHECK(syn_batch_read(&batch, vocabulary, views, count, false));
    free(views);
    return batch;
}

static inline unsigned counted(const sample *text, size_t word) {
    return text->counts[word] < SYN_COUNT_MAX ? text->counts[word] : SYN_COUNT_MAX;
}

#endif
