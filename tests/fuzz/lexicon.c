/* The lexicon, a word's relatives and the reversed tails of compounds, against searches through a list. */
#include "fuzz.h"
#include "text/relatives.h"

enum { WORDS = 600, ROOM = 32 };

typedef struct {
    char letters[ROOM];
} spelling;

static spelling known[WORDS];
static bool is_german[WORDS];

/* Few letters, so that words often begin and end alike. What lies behind a word must not count, so it is random. */
static spelling random_spelling(fuzz_run *run) {
    spelling word;
    for (size_t i = 0; i < ROOM; i++) word.letters[i] = fuzz_below(run, 100) ? "aaab"[fuzz_below(run, 4)] : '7';
    word.letters[1 + fuzz_below(run, 20)] = '\0';
    return word;
}

static syn_word as_word(const char *letters) { return (syn_word){(const uint8_t *)letters, strlen(letters)}; }

static uint32_t number_of(const char *word, size_t count) {
    for (uint32_t id = 0; id < count; id++)
        if (!strcmp(known[id].letters, word)) return id;
    return SYN_NO_WORD;
}

static bool begins(const char *start, const char *word) {
    return strlen(start) >= 4 && strlen(start) < strlen(word) && !strncmp(start, word, strlen(start)) &&
           !strchr(word, '7');
}

static bool ends(const char *tail, const char *word) {
    return strlen(tail) >= SYN_SHORTEST_TAIL && strlen(tail) + SYN_SHORTEST_HEAD <= strlen(word) &&
           !strcmp(tail, word + strlen(word) - strlen(tail)) && !strchr(word, '7');
}

static void check_relatives(const syn_relatives *relatives, const syn_lexicon *lexicon, const char *word) {
    uint32_t by_start[SYN_BY_START_MAX], by_end[SYN_BY_END_MAX];
    size_t starts = syn_relatives_by_start(relatives, lexicon, as_word(word), by_start), start = 0;
    size_t tails = syn_relatives_by_end(relatives, lexicon, as_word(word), by_end), tail = 0;
    for (uint32_t id = 0; id < lexicon->ends.count; id++) {
        const char *other = known[id].letters;
        if (start < SYN_BY_START_MAX && (begins(word, other) || begins(other, word)))
            FUZZ_CHECK(start < starts && by_start[start++] == id);
        if (tail < SYN_BY_END_MAX && is_german[id] && ends(word, other))
            FUZZ_CHECK(tail < tails && by_end[tail++] == id);
    }
    FUZZ_CHECK(start == starts && tail == tails);
}

/* The index of a store must find a compound by just the tails that the ranker finds it by. */
static void check_tails(const char *compound, const char *tail) {
    static const syn_vocabulary no_words = {0};
    syn_batch batch = {0};
    FUZZ_CHECK(syn_batch_read(&batch, &no_words, &(syn_text){compound, strlen(compound), 1}, 1, true));
    char *joined = malloc(syn_batch_joined_bound(&batch, 0, true)), sought[2 * ROOM] = " " SYN_TAIL_MARK;
    FUZZ_CHECK(joined);
    joined[syn_batch_join(&batch, 0, true, (uint8_t *)joined)] = '\0';
    for (size_t at = strlen(tail); at-- > 0;) sought[strlen(sought)] = tail[at];
    FUZZ_CHECK(!strncmp(joined, compound, strlen(compound)));
    FUZZ_CHECK(strlen(tail) < SYN_SHORTEST_TAIL || (strstr(joined, sought) != NULL) == ends(tail, compound));
    free(joined);
    syn_batch_free(&batch);
}

int main(int argc, char **argv) {
    fuzz_run run = fuzz_start(argc, argv);
    for (long round = 0; round < run.rounds;) {
        syn_lexicon lexicon = {0};
        syn_relatives relatives = {0};
        size_t count = 0;
        for (uint32_t left = fuzz_below(&run, 1 + fuzz_below(&run, WORDS)); left; left--, round++) {
            spelling word = random_spelling(&run);
            uint32_t id = number_of(word.letters, count);
            FUZZ_CHECK(syn_lexicon_find(&lexicon, as_word(word.letters)) == id);
            if (id == SYN_NO_WORD) {
                is_german[count] = fuzz_below(&run, 4);
                known[id = (uint32_t)count++] = word;
            }
            FUZZ_CHECK(syn_lexicon_add(&lexicon, as_word(word.letters)) == id && lexicon.ends.count == count);
        }
        FUZZ_CHECK(syn_relatives_build(&relatives, &lexicon, is_german));
        for (int asked = 0; asked < 20; asked++, round++) {
            spelling word = random_spelling(&run), compound = random_spelling(&run);
            check_relatives(&relatives, &lexicon, word.letters);
            check_tails(compound.letters, word.letters);
        }
        for (size_t id = 0; id < count; id++) {
            syn_word word = syn_lexicon_word(&lexicon, id);
            FUZZ_CHECK(word.size == strlen(known[id].letters) && !memcmp(word.bytes, known[id].letters, word.size));
        }
        syn_relatives_free(&relatives);
        syn_lexicon_free(&lexicon);
    }
    return 0;
}
