/* Finds a word's relatives: those that it begins and those that begin it, such as Garten and Gartentor. */
#ifndef SYNAPSE_PREFIXES_H
#define SYNAPSE_PREFIXES_H

#include "text/lexicon.h"

enum { SYN_RELATIVES_MAX = 6 };

/* Chains of the words with the same first letters. Starts zeroed, and owns its arrays. */
typedef struct {
    uint32_t *first, *next;
    size_t mask;
} syn_prefixes;

/* False when there is no memory. Words that join the lexicon later are not found. */
bool syn_prefixes_build(syn_prefixes *prefixes, const syn_lexicon *lexicon);

/* Writes the numbers of the oldest relatives in that lexicon to the caller's `ids`, and returns how many. */
size_t syn_prefixes_relatives(const syn_prefixes *prefixes, const syn_lexicon *lexicon, syn_word word,
                              uint32_t ids[SYN_RELATIVES_MAX]);

void syn_prefixes_free(syn_prefixes *prefixes);

#endif
