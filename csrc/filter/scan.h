/* Finds secrets in a text or a stream, in time linear in its length. Any number of threads may share a filter. */
#ifndef SYNAPSE_FILTER_SCAN_H
#define SYNAPSE_FILTER_SCAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "filter/automaton.h"
#include "filter/findings.h"
#include "filter/sieve.h"

/* An attempt sees at least this many characters, and fewer than twice as many. A match that fills them is followed to
 * its end; what has not matched by then is no match. */
#define SYN_MATCH_LIMIT 65536

/* How many characters a piece of a stream must repeat from before the `settled` position of the last piece. */
#define SYN_CONTEXT (2 * SYN_REACH)

typedef struct {
    const syn_automaton *automaton;
    uint32_t first_kind; /* the filter's number for the automaton's kind 0 */
} syn_layer;

/* Every pointer is borrowed. */
typedef struct {
    const syn_layer *layers;
    size_t layer_count;
    const char *kinds;     /* each name, followed by a line feed */
    const uint8_t *spared; /* [kind]: nonzero if it is left in the text */
} syn_filter;

typedef struct {
    const void *characters; /* borrowed */
    size_t length;
    unsigned width; /* bytes in a character: 1, 2 or 4 */
    bool ascii;     /* a promise that the width is 1 and every character is below 128 */
} syn_text;

/* How far one layer has come in a stream. All zeros at the start. */
typedef struct {
    uint64_t position;
    uint64_t covered; /* the furthest end of a finding */
    uint32_t kind;
    syn_state following; /* the state of an over-long match that has reached `position`, or 0 */
} syn_cursor;

/* A piece of a stream. */
typedef struct {
    uint64_t offset;     /* in: where the text begins in the stream */
    bool last;           /* in: nothing follows */
    syn_cursor *cursors; /* in and out: one for each layer; borrowed */
    uint64_t settled;    /* out: no later piece adds a finding that starts before this, save to prolong one */
} syn_piece;

/* Merges the findings of `text` into the caller's `findings`. `piece` is NULL for a whole text; a stream gives the same
 * findings wherever it is cut. `sieves` has one for each layer, which no other thread may be using; with NULL the
 * findings are the same, but come slower. False if memory is short. */
bool syn_scan(const syn_filter *filter, syn_sieve *sieves, syn_text text, syn_piece *piece, syn_findings *findings);

#endif
