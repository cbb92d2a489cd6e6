#include "filter/memo.h"

#include <stdlib.h>

static syn_visit *slot_for(syn_visit *visits, size_t capacity, uint64_t key) {
    size_t slot = (size_t)((key * 0x9E3779B97F4A7C15u) >> 32) & (capacity - 1);
    while (visits[slot].key && visits[slot].key != key) slot = (slot + 1) & (capacity - 1);
    return &visits[slot];
}

static bool make_room(syn_memo *memo, size_t oldest) {
    size_t live = 0, capacity = 64;
    for (size_t i = 0; i < memo->visit_capacity; i++) live += memo->visits[i].key >> 16 > oldest;
    while (capacity < live * 3) capacity *= 2;
    syn_visit *visits = calloc(capacity, sizeof *visits);
    if (!visits) return false;
    for (size_t i = 0; i < memo->visit_capacity; i++)
        if (memo->visits[i].key >> 16 > oldest) *slot_for(visits, capacity, memo->visits[i].key) = memo->visits[i];
    free(memo->visits);
    memo->visits = visits;
    memo->visit_count = live;
    memo->visit_capacity = capacity;
    return true;
}

bool syn_memo_visit(syn_memo *memo, size_t position, uint16_t state, size_t oldest, const syn_match **earlier) {
    if (memo->visit_count * 3 >= memo->visit_capacity * 2 && !make_room(memo, oldest)) return false;
    uint64_t key = (uint64_t)position << 16 | state;
    syn_visit *visit = slot_for(memo->visits, memo->visit_capacity, key);
    *earlier = visit->key ? &memo->outcomes[visit->run] : NULL;
    if (!visit->key) {
        *visit = (syn_visit){key, memo->run_count};
        memo->visit_count++;
    }
    return true;
}

bool syn_memo_finish(syn_memo *memo, syn_match outcome) {
    if (memo->run_count == memo->run_capacity) {
        size_t capacity = memo->run_capacity ? memo->run_capacity * 2 : 16;
        syn_match *outcomes = realloc(memo->outcomes, capacity * sizeof *outcomes);
        if (!outcomes) return false;
        memo->outcomes = outcomes;
        memo->run_capacity = capacity;
    }
    memo->outcomes[memo->run_count++] = outcome;
    return true;
}

void syn_memo_clear(syn_memo *memo) {
    if (!memo->visits) return;
    free(memo->visits);
    free(memo->outcomes);
    *memo = (syn_memo){0};
}
