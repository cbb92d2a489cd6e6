#include "filter/memo.h"

#include <stdlib.h>

#include "filter/grow.h"

static syn_visit *slot_for(syn_visit *visits, size_t capacity, size_t position, syn_state state) {
    uint64_t hash = (((uint64_t)position << 26) + state) * 0x9E3779B97F4A7C15u;
    for (size_t slot = (size_t)(hash >> 32);; slot++) {
        syn_visit *visit = &visits[slot & (capacity - 1)];
        if (!visit->position || (visit->position == position && visit->state == state)) return visit;
    }
}

static bool make_room(syn_memo *memo, size_t oldest) {
    size_t live = 0, capacity = 64;
    for (size_t i = 0; i < memo->visit_capacity; i++) live += memo->visits[i].position > oldest;
    while (capacity < live * 3) capacity *= 2;
    syn_visit *visits = calloc(capacity, sizeof *visits);
    if (!visits) return false;
    for (size_t i = 0; i < memo->visit_capacity; i++) {
        syn_visit visit = memo->visits[i];
        if (visit.position > oldest) *slot_for(visits, capacity, visit.position, visit.state) = visit;
    }
    free(memo->visits);
    memo->visits = visits;
    memo->visit_count = live;
    memo->visit_capacity = capacity;
    return true;
}

bool syn_memo_visit(syn_memo *memo, size_t position, syn_state state, size_t oldest, const syn_match **earlier) {
    if (memo->visit_count * 3 >= memo->visit_capacity * 2 && !make_room(memo, oldest)) return false;
    syn_visit *visit = slot_for(memo->visits, memo->visit_capacity, position, state);
    *earlier = visit->position ? &memo->outcomes[visit->run] : NULL;
    if (!visit->position) {
        *visit = (syn_visit){position, state, (uint32_t)memo->run_count};
        memo->visit_count++;
    }
    return true;
}

bool syn_memo_finish(syn_memo *memo, syn_match outcome) {
    syn_match *outcomes = syn_with_room(memo->outcomes, memo->run_count, &memo->run_capacity, sizeof *outcomes);
    if (!outcomes) return false;
    memo->outcomes = outcomes;
    memo->outcomes[memo->run_count++] = outcome;
    return true;
}

void syn_memo_clear(syn_memo *memo) {
    if (!memo->visits) return;
    free(memo->visits);
    free(memo->outcomes);
    *memo = (syn_memo){0};
}
