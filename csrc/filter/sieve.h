/* Drops the starts at which an attempt would find nothing, which is nearly all that pass the prefilter.
 *
 * There are too many chains (see chain.h) to list ahead of time, but text meets few. A sieve keeps the steps that it
 * has met in a plain matrix of bounded size. What it remembers changes the speed, never the findings. */
#ifndef SYNAPSE_FILTER_SIEVE_H
#define SYNAPSE_FILTER_SIEVE_H

#include <stddef.h>
#include <stdint.h>

#include "filter/automaton.h"

/* All zeros is an empty sieve. It serves one automaton and one thread at a time, and owns memory until
 * syn_sieve_clear. */
typedef struct {
    void *memory;
    struct syn_sieve_table *table;
} syn_sieve;

/* What the prefilter found in a span of at most SYN_PREFILTER_SPAN symbols. Every pointer is borrowed. */
typedef struct {
    const uint8_t *symbols;
    size_t span, length;   /* `length` symbols may be read */
    uint16_t *offsets;     /* ascending, and below `span` */
    const uint8_t *before; /* the class of the character before each */
    size_t count;
} syn_starts;

/* Keeps in `offsets` the starts that may lead to a finding, and those whose match may hide a kept one or reach past the
 * span. Returns how many. If memory is short, it keeps all. */
size_t syn_sieve_starts(syn_sieve *sieve, const syn_automaton *automaton, const syn_starts *starts);

void syn_sieve_clear(syn_sieve *sieve);

#endif
