/* An estimate of the tokens that a language model spends on a text. Texts are borrowed for the call. */
#ifndef SYNAPSE_BUDGET_H
#define SYNAPSE_BUDGET_H

#include "text/text.h"

/* Each character has a cost of its own, so joining two texts never costs more than the two did. */
uint64_t syn_budget_count(syn_text text);

/* The length of the longest start of `text` that counts as at most `tokens`. */
size_t syn_budget_fit(syn_text text, uint64_t tokens);

#endif
