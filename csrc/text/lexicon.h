/* A set of words, numbered from 0 in the order of their arrival. */
#ifndef SYNAPSE_LEXICON_H
#define SYNAPSE_LEXICON_H

#include "text/tokeniser.h"

#define SYN_NO_WORD UINT32_MAX

/* Borrowed. It is not empty, and SYN_TOKEN_PAD bytes past its end may be read. */
typedef struct {
    const uint8_t *bytes;
    size_t size;
} syn_word;

/* Most words fit in `head`, so that finding them touches nothing but their slot. */
typedef struct {
    uint64_t head;
    uint32_t size, id; /* a free slot has size 0 */
} syn_lexicon_slot;

/* Starts zeroed, and owns its arrays. */
typedef struct {
    syn_lexicon_slot *slots;
    size_t mask;
    SYN_ARRAY(uint8_t) bytes;
    SYN_ARRAY(size_t) ends;
} syn_lexicon;

void syn_lexicon_free(syn_lexicon *lexicon);

/* Copies a word that the lexicon lacks, and returns its number; SYN_NO_WORD when there is no memory. */
uint32_t syn_lexicon_insert(syn_lexicon *lexicon, syn_word word);

/* Valid until the next insertion. */
SYN_INLINE syn_word syn_lexicon_word(const syn_lexicon *lexicon, size_t id) {
    size_t start = id ? lexicon->ends.items[id - 1] : 0;
    return (syn_word){lexicon->bytes.items + start, lexicon->ends.items[id] - start};
}

/* Whether it is all ASCII letters, as the words of the stemmed languages are once they are folded. */
SYN_INLINE bool syn_word_is_alphabetic(syn_word word) {
    for (size_t i = 0; i < word.size; i++)
        if (word.bytes[i] < 'a' || word.bytes[i] > 'z') return false;
    return true;
}

/* Up to eight bytes, with zeros after `size`. */
SYN_INLINE uint64_t syn_word_chunk(const uint8_t *bytes, size_t size) {
    static const uint8_t KEEP[16] = {255, 255, 255, 255, 255, 255, 255, 255};
    uint64_t chunk, keep;
    memcpy(&chunk, bytes, 8);
    memcpy(&keep, KEEP + 8 - (size < 8 ? size : 8), 8);
    return chunk & keep;
}

/* Where the search for a word starts. */
SYN_INLINE size_t syn_lexicon_home(const syn_lexicon *lexicon, syn_word word) {
    const uint64_t odd = UINT64_C(0x9E3779B97F4A7C15);
    /* The table's address seeds the hash, so that a text cannot be prepared to collide. */
    uint64_t hash = (syn_word_chunk(word.bytes, word.size) ^ (uintptr_t)lexicon->slots) * odd;
    for (size_t at = 8; at < word.size; at += 8)
        hash = (hash ^ hash >> 32 ^ syn_word_chunk(word.bytes + at, word.size - at)) * odd;
    return (size_t)((hash ^ hash >> 32) * odd >> 32) & lexicon->mask;
}

/* The slot that holds the word, or the free one where it belongs. `slots` must not be NULL. */
SYN_INLINE syn_lexicon_slot *syn_lexicon_probe(const syn_lexicon *lexicon, syn_word word) {
    uint64_t head = syn_word_chunk(word.bytes, word.size);
    for (size_t at = syn_lexicon_home(lexicon, word);; at++) {
        syn_lexicon_slot *slot = &lexicon->slots[at & lexicon->mask];
        if (SYN_LIKELY(slot->head == head && slot->size == word.size)) {
            if (word.size <= 8 || !memcmp(syn_lexicon_word(lexicon, slot->id).bytes, word.bytes, word.size))
                return slot;
        } else if (!slot->size) {
            return slot;
        }
    }
}

SYN_INLINE uint32_t syn_lexicon_find(const syn_lexicon *lexicon, syn_word word) {
    if (!lexicon->slots) return SYN_NO_WORD;
    const syn_lexicon_slot *slot = syn_lexicon_probe(lexicon, word);
    return slot->size ? slot->id : SYN_NO_WORD;
}

/* The word's number, which is new if need be; SYN_NO_WORD when there is no memory. */
SYN_INLINE uint32_t syn_lexicon_add(syn_lexicon *lexicon, syn_word word) {
    uint32_t id = syn_lexicon_find(lexicon, word);
    return id != SYN_NO_WORD ? id : syn_lexicon_insert(lexicon, word);
}

#endif
