#include "text/prefixes.h"

enum {
    SHORTEST = 4,
    LONGEST_WALK = 1024 /* Only generated names fill a chain so far, and they have no meaning to share. */
};

static bool has_relatives(syn_word word) { return word.size >= SHORTEST && syn_word_is_alphabetic(word); }

static size_t chain_of(const syn_prefixes *prefixes, syn_word word) {
    uint32_t start;
    memcpy(&start, word.bytes, sizeof start);
    return (size_t)(start * UINT64_C(0x9E3779B97F4A7C15) >> 32) & prefixes->mask;
}

bool syn_prefixes_build(syn_prefixes *prefixes, const syn_lexicon *lexicon) {
    prefixes->mask = lexicon->mask / 2;
    prefixes->first = malloc((prefixes->mask + 1) * sizeof *prefixes->first);
    prefixes->next = malloc((lexicon->ends.count + 1) * sizeof *prefixes->next);
    if (!prefixes->first || !prefixes->next) return false;
    for (size_t chain = 0; chain <= prefixes->mask; chain++) prefixes->first[chain] = SYN_NO_WORD;
    for (size_t id = lexicon->ends.count; id-- > 0;) {
        syn_word word = syn_lexicon_word(lexicon, id);
        if (!has_relatives(word)) continue;
        uint32_t *first = &prefixes->first[chain_of(prefixes, word)];
        prefixes->next[id] = *first;
        *first = (uint32_t)id;
    }
    return true;
}

size_t syn_prefixes_relatives(const syn_prefixes *prefixes, const syn_lexicon *lexicon, syn_word word,
                              uint32_t ids[SYN_RELATIVES_MAX]) {
    size_t count = 0;
    uint32_t id = has_relatives(word) ? prefixes->first[chain_of(prefixes, word)] : SYN_NO_WORD;
    for (int step = 0; id != SYN_NO_WORD && step < LONGEST_WALK && count < SYN_RELATIVES_MAX; step++) {
        syn_word other = syn_lexicon_word(lexicon, id);
        size_t shared = other.size < word.size ? other.size : word.size;
        if (other.size != word.size && !memcmp(other.bytes, word.bytes, shared)) ids[count++] = id;
        id = prefixes->next[id];
    }
    return count;
}

void syn_prefixes_free(syn_prefixes *prefixes) {
    free(prefixes->first);
    free(prefixes->next);
    memset(prefixes, 0, sizeof *prefixes);
}
