/* Handlers that publish at random, against what the limit on nesting promises. */
#include "router/nesting.h"

#include "fuzz.h"

typedef struct {
    unsigned ends_at; /* the depth at which the handlers stop by themselves */
    unsigned handlers;
    bool refused;     /* since the outermost handler last published */
    unsigned long calls;
} chain;

static void publish(chain *state, unsigned depth) {
    syn_nesting *nesting = syn_thread_nesting();
    if (depth <= 1) state->refused = false;
    if (depth > SYN_MAX_NESTING) state->refused = true;
    FUZZ_CHECK(syn_nesting_enter(nesting) == !state->refused);
    if (state->refused) return;
    state->calls++;
    for (unsigned i = 0; depth < state->ends_at && i < state->handlers; i++) {
        publish(state, depth + 1);
        FUZZ_CHECK(nesting->depth == depth + 1);
    }
    syn_nesting_leave(nesting);
}

int main(int argc, char **argv) {
    fuzz_run run = fuzz_start(argc, argv);
    for (long round = 0; round < run.rounds; round++) {
        chain state = {.ends_at = SYN_MAX_NESTING - 3 + fuzz_below(&run, 8), .handlers = 1};
        bool runs_away = state.ends_at > SYN_MAX_NESTING;
        if (runs_away) state.handlers += fuzz_below(&run, 4);
        publish(&state, 0);
        /* Each publish of the outermost handlers goes down once, however many handlers loop. */
        FUZZ_CHECK(state.calls == 1 + (runs_away ? state.handlers * SYN_MAX_NESTING : state.ends_at));
        FUZZ_CHECK(syn_thread_nesting()->depth == 0);
    }
    return 0;
}
