/* The tests that a rule can name for what a regular expression cannot say: checksums, and how a value looks. */
#ifndef SYNAPSE_FILTER_CHECKS_H
#define SYNAPSE_FILTER_CHECKS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Nothing but the automaton reads further than this from the start of a match, so a rejection costs constant time. */
#define SYN_REACH 256

/* Returns how many of the `length` symbols at `match` to remove: 0 rejects the match. The `before` symbols that precede
 * it may be read too. `match` is borrowed. */
typedef size_t (*syn_check)(const uint8_t *match, size_t length, size_t before);

/* NULL if there is no such check. */
syn_check syn_check_named(const char *name);

/* A plain word has at most SYN_PLAIN_WORD symbols, all plain. The sieve uses this to foresee that a check will fail. */
#define SYN_PLAIN_WORD 7
bool syn_is_plain(uint8_t symbol);
bool syn_refuses_plain_words(syn_check check);

#endif
