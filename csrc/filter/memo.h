/* What keeps scanning linear. A run that comes to a checkpoint in the state that an earlier run had there must end as
 * that one did, so it stops and takes over the outcome. No entry that a later run could reach is ever dropped, so each
 * stretch between checkpoints is walked at most once in each state. */
#ifndef SYNAPSE_FILTER_MEMO_H
#define SYNAPSE_FILTER_MEMO_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "filter/automaton.h"

/* The longest match of a run. */
typedef struct {
    size_t end;
    syn_state state;    /* the state at `end` */
    syn_state accepted; /* the accepting state after it; 0 if there is no match */
    bool met_marker;    /* the run was still alive when a marker stopped it */
} syn_match;

typedef struct {
    size_t position; /* 0 in a free slot */
    syn_state state;
    uint32_t run;
} syn_visit;

/* All zeros is an empty memo. It owns both arrays until syn_memo_clear. */
typedef struct {
    syn_visit *visits;
    size_t visit_count, visit_capacity;
    syn_match *outcomes; /* [run] */
    size_t run_count, run_capacity;
} syn_memo;

/* Notes that the current run is at `position` in `state`, and sets `*earlier` to NULL or to the outcome of a run that
 * was there before, valid until the next call. No run will start before `oldest` again. False if memory is short. */
bool syn_memo_visit(syn_memo *memo, size_t position, syn_state state, size_t oldest, const syn_match **earlier);

/* Ends a run that made visits. False if memory is short. */
bool syn_memo_finish(syn_memo *memo, syn_match outcome);

void syn_memo_clear(syn_memo *memo);

#endif
