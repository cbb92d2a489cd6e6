#include "filter/chain.h"

#define MAX_EMPTY_MATCHES 8

syn_chain syn_chain_start(const syn_automaton *automaton, unsigned class_before) {
    syn_state state = automaton->starts[class_before];
    return (syn_chain){.states = {state}, .count = state != 0};
}

/* False if there is no room. */
static bool append(syn_chain *chain, syn_state state, unsigned plain) {
    /* A run in the same state as an earlier one would be replaced whenever it matched. */
    for (unsigned i = 0; i < chain->count; i++)
        if (chain->states[i] == state) return true;
    if (chain->count == SYN_CHAIN_RUNS) return false;
    chain->states[chain->count] = state;
    chain->plain[chain->count++] = (uint8_t)plain;
    return true;
}

static bool may_remove(const syn_automaton *a, unsigned rule, bool plain_word) {
    if (a->rules[rule].removes == SYN_REMOVES_MATCH && plain_word) return !syn_refuses_plain_words(a->checks[rule]);
    return a->rules[rule].removes != SYN_REMOVES_NOTHING;
}

bool syn_chain_read(const syn_automaton *a, const syn_chain *chain, uint8_t symbol, syn_chain *next) {
    *next = (syn_chain){.before = a->stand_ins[symbol]};
    syn_chain left = *chain;
    for (unsigned i = 0, matches = 0; i < left.count;) {
        syn_state state = syn_automaton_read(a, left.states[i], symbol);
        unsigned plain = left.plain[i++];
        if (state >= a->stopping && !append(next, state, plain && syn_is_plain(symbol) ? plain - 1 : 0)) return false;
        if (!state || state >= a->accepting) continue;

        /* The run matched before this symbol. What followed its earlier match gives way to what follows this one. */
        unsigned rule = syn_automaton_rule(a, state), then = a->rules[rule].then;
        if (may_remove(a, rule, plain != 0) || matches++ > MAX_EMPTY_MATCHES) return false;
        if (then == SYN_NONE) break;
        left = (syn_chain){{a->starts[then * 256 + chain->before]}, {SYN_PLAIN_WORD + 1}, 1, 0};
        i = 0;
    }
    return true;
}
