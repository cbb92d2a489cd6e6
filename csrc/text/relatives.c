#include "text/relatives.h"

enum {
    KEY = 4,            /* letters */
    LONGEST_WALK = 8192 /* Only generated names fill a chain so far, and they have no meaning to share. */
};

_Static_assert((int)SYN_SHORTEST_TAIL >= (int)KEY, "a tail must hold a whole key");

static bool has_relatives(syn_word word) { return word.size >= KEY && syn_word_is_alphabetic(word); }

static uint32_t *chain_of(const syn_chains *chains, const uint8_t *letters) {
    uint32_t key;
    memcpy(&key, letters, sizeof key);
    return &chains->first[(size_t)(key * UINT64_C(0x9E3779B97F4A7C15) >> 32) & chains->mask];
}

static bool start_chains(syn_chains *chains, const syn_lexicon *lexicon) {
    chains->mask = lexicon->mask / 2;
    chains->first = malloc((chains->mask + 1) * sizeof *chains->first);
    chains->next = malloc((lexicon->ends.count + 1) * sizeof *chains->next);
    if (!chains->first || !chains->next) return false;
    for (size_t chain = 0; chain <= chains->mask; chain++) chains->first[chain] = SYN_NO_WORD;
    return true;
}

static void link_word(syn_chains *chains, const uint8_t *letters, size_t id) {
    uint32_t *first = chain_of(chains, letters);
    chains->next[id] = *first;
    *first = (uint32_t)id;
}

bool syn_relatives_build(syn_relatives *relatives, const syn_lexicon *lexicon, const bool *is_german) {
    if (!start_chains(&relatives->by_start, lexicon) || !start_chains(&relatives->by_end, lexicon)) return false;
    for (size_t id = lexicon->ends.count; id-- > 0;) {
        syn_word word = syn_lexicon_word(lexicon, id);
        if (has_relatives(word)) link_word(&relatives->by_start, word.bytes, id);
        if (is_german[id] && syn_may_be_compound(word)) link_word(&relatives->by_end, word.bytes + word.size - KEY, id);
    }
    return true;
}

size_t syn_relatives_by_start(const syn_relatives *relatives, const syn_lexicon *lexicon, syn_word word,
                              uint32_t ids[SYN_BY_START_MAX]) {
    size_t count = 0;
    uint32_t id = has_relatives(word) ? *chain_of(&relatives->by_start, word.bytes) : SYN_NO_WORD;
    for (int step = 0; id != SYN_NO_WORD && step < LONGEST_WALK && count < SYN_BY_START_MAX; step++) {
        syn_word other = syn_lexicon_word(lexicon, id);
        size_t shared = other.size < word.size ? other.size : word.size;
        if (other.size != word.size && !memcmp(other.bytes, word.bytes, shared)) ids[count++] = id;
        id = relatives->by_start.next[id];
    }
    return count;
}

size_t syn_relatives_by_end(const syn_relatives *relatives, const syn_lexicon *lexicon, syn_word tail,
                            uint32_t ids[SYN_BY_END_MAX]) {
    if (tail.size < SYN_SHORTEST_TAIL) return 0;
    size_t count = 0;
    uint32_t id = *chain_of(&relatives->by_end, tail.bytes + tail.size - KEY);
    for (int step = 0; id != SYN_NO_WORD && step < LONGEST_WALK && count < SYN_BY_END_MAX; step++) {
        syn_word other = syn_lexicon_word(lexicon, id);
        if (other.size >= SYN_SHORTEST_HEAD + tail.size &&
            !memcmp(other.bytes + other.size - tail.size, tail.bytes, tail.size))
            ids[count++] = id;
        id = relatives->by_end.next[id];
    }
    return count;
}

void syn_relatives_free(syn_relatives *relatives) {
    free(relatives->by_start.first);
    free(relatives->by_start.next);
    free(relatives->by_end.first);
    free(relatives->by_end.next);
    memset(relatives, 0, sizeof *relatives);
}
