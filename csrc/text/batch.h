/* Many texts as lists of word numbers, without their stop words. Each thread can read a batch of its own. */
#ifndef SYNAPSE_BATCH_H
#define SYNAPSE_BATCH_H

#include "text/lexicon.h"

/* The languages that have a stemmer are the lowest bits of the traits. Bit 0 is English. */
enum { SYN_STEMMERS = 3, SYN_LANGUAGES = (1 << SYN_STEMMERS) - 1, SYN_GERMAN = 1 << 1 };

/* The letters of a German compound's first and last part, as in Gas-rechnung and Zahn-arzt. Shorter tails are mostly
 * chance: Kul-tur is no Tür. */
enum { SYN_SHORTEST_HEAD = 3, SYN_SHORTEST_TAIL = 4 };

#define SYN_TAIL_MARK "\xC2\xA7" /* a section sign, which is in no word */

/* Traits of a word. A text has those of all its words. */
enum {
    SYN_STOP = 1 << 3,
    SYN_FIRST_PERSON = 1 << 4,
    SYN_TIME_WORD = 1 << 5,
    SYN_QUESTION = 1 << 6, /* of texts only: it holds a question mark */
    SYN_NAME = 1 << 7,     /* of texts only: it has a capitalised word in mid-sentence */
    SYN_WEAK_SHIFT = 8     /* languages shifted by this: a stop word only in a text that shows that language */
};

/* The words that have traits. Starts zeroed, and owns its arrays. */
typedef struct {
    syn_lexicon words;
    SYN_ARRAY(uint16_t) traits;
} syn_vocabulary;

typedef struct {
    size_t end; /* in `ids` */
    uint16_t traits;
} syn_batch_text;

/* Starts zeroed, and owns its arrays. */
typedef struct {
    syn_lexicon words;
    SYN_ARRAY(uint32_t) ids;
    SYN_ARRAY(syn_batch_text) texts;
} syn_batch;

/* Functions that return a bool return false when there is no memory. None keeps a pointer to its arguments. */

/* Gives the word these traits too. */
bool syn_vocabulary_add(syn_vocabulary *vocabulary, syn_word word, uint16_t traits);
void syn_vocabulary_free(syn_vocabulary *vocabulary);

/* Fills an empty batch with the texts' keywords. `generous` adds what a query might also ask for: weak stop words
 * and the parts of names. */
bool syn_batch_read(syn_batch *batch, const syn_vocabulary *vocabulary, const syn_text *texts, size_t count,
                    bool generous);

/* Sets, in the caller's zeroed byte for each word, the languages whose stemmers must see it. */
void syn_batch_languages(const syn_batch *batch, uint8_t *languages);

/* Replaces each word by its distinct stems in its text's languages. `stem_ids[word * SYN_STEMMERS + language]` is a
 * number in `stems`. On success the batch takes over `stems`, which is left empty. */
bool syn_batch_stem(syn_batch *batch, syn_lexicon *stems, const uint32_t *stem_ids);

/* Writes a text's words with a space between them, and returns their size. `out` is the caller's, with room for
 * syn_batch_joined_bound bytes. With `tails`, the words that may be German compounds follow once more: backwards,
 * behind SYN_TAIL_MARK and without the shortest head. An index that finds words by their start then finds these by
 * their end. */
size_t syn_batch_join(const syn_batch *batch, size_t text, bool tails, uint8_t *out);
size_t syn_batch_joined_bound(const syn_batch *batch, size_t text, bool tails);

void syn_batch_free(syn_batch *batch);

SYN_INLINE size_t syn_batch_start(const syn_batch *batch, size_t text) {
    return text ? batch->texts.items[text - 1].end : 0;
}

/* Whether a text with these traits shows German, or no language at all. */
SYN_INLINE bool syn_may_be_german(unsigned traits) { return traits & SYN_GERMAN || !(traits & SYN_LANGUAGES); }

SYN_INLINE bool syn_may_be_compound(syn_word word) {
    return word.size >= SYN_SHORTEST_HEAD + SYN_SHORTEST_TAIL && syn_word_is_alphabetic(word);
}

#endif
