/* A whole attempt, from mode to mode, as an automaton that never steps back.
 *
 * An attempt takes the longest match and goes on after it. So its state here is a chain of runs: the current one, the
 * one that would follow its latest match, and so on. Guards are left out, and most of what checks know: they can only
 * prevent a finding. A chain therefore tells when nothing can be found, but not that something will be. */
#ifndef SYNAPSE_FILTER_CHAIN_H
#define SYNAPSE_FILTER_CHAIN_H

#include <stdbool.h>
#include <stdint.h>

#include "filter/automaton.h"

#define SYN_CHAIN_RUNS 6

/* It has no padding, and what is unused is zero, so chains compare as bytes. */
typedef struct {
    syn_state states[SYN_CHAIN_RUNS];
    uint8_t plain[SYN_CHAIN_RUNS]; /* how many more plain symbols would leave each run's text a plain word, plus one */
    uint8_t count;                 /* 0 once nothing can be found */
    uint8_t before;                /* the stand-in of the last symbol */
} syn_chain;

/* The chain of an attempt that starts after a character of this class. */
syn_chain syn_chain_start(const syn_automaton *automaton, unsigned class_before);

/* Sets `next` to what `symbol` makes of `chain`. False instead if something may have been found. */
bool syn_chain_read(const syn_automaton *automaton, const syn_chain *chain, uint8_t symbol, syn_chain *next);

#endif
