/* Finds a word's relatives: Garten and Gartentor by their start, Versicherung and Krankenversicherung by their end. */
#ifndef SYNAPSE_RELATIVES_H
#define SYNAPSE_RELATIVES_H

#include "text/batch.h"

enum { SYN_BY_START_MAX = 6, SYN_BY_END_MAX = 12 };

/* Chains of the words with the same four letters at one end. */
typedef struct {
    uint32_t *first, *next;
    size_t mask;
} syn_chains;

/* Starts zeroed, and owns its arrays. */
typedef struct {
    syn_chains by_start, by_end;
} syn_relatives;

/* `is_german` is borrowed for the call, and has an item for each word: only those are read as compounds. False when
 * there is no memory. Words that join the lexicon later are not found. */
bool syn_relatives_build(syn_relatives *relatives, const syn_lexicon *lexicon, const bool *is_german);

/* These write the numbers of the oldest relatives in that lexicon to the caller's `ids`, and return how many. */

/* The words that `word` begins, and those that begin it. */
size_t syn_relatives_by_start(const syn_relatives *relatives, const syn_lexicon *lexicon, syn_word word,
                              uint32_t ids[SYN_BY_START_MAX]);

/* The compounds that end in `tail`. */
size_t syn_relatives_by_end(const syn_relatives *relatives, const syn_lexicon *lexicon, syn_word tail,
                            uint32_t ids[SYN_BY_END_MAX]);

void syn_relatives_free(syn_relatives *relatives);

#endif
