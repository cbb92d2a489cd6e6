/* Finds the few places where a rule could start: shift-or over eight pairs of symbols, for sixteen buckets of rules.
 *
 * A table entry belongs to a symbol and the low five bits of the next, and has a word for each eight buckets.
 * Bit b of the word's byte 7 - d is set if no rule of bucket b has that pair at distance d from its start. */
#ifndef SYNAPSE_FILTER_PREFILTER_H
#define SYNAPSE_FILTER_PREFILTER_H

#include <stddef.h>
#include <stdint.h>

#define SYN_PREFILTER_SIZE (256 * 32)
#define SYN_PREFILTER_DEPTH 8
#define SYN_PREFILTER_SPAN 4096

/* Writes to the caller's `starts`, in order, each offset below `count` where a match could start, and returns how many.
 * `count` is at most SYN_PREFILTER_SPAN and at most `length`, the number of symbols that may be read. `starts` needs
 * room for `count` + 1. */
size_t syn_prefilter(const uint64_t *table, const uint8_t *symbols, size_t count, size_t length, uint16_t *starts);

/* The same without vector instructions. */
size_t syn_prefilter_portable(const uint64_t *table, const uint8_t *symbols, size_t count, size_t length,
                              uint16_t *starts);

#endif
