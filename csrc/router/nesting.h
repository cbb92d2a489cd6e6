/* Stops handlers that publish to each other without end. The state is per thread and spans all routers. */
#ifndef SYNAPSE_ROUTER_NESTING_H
#define SYNAPSE_ROUTER_NESTING_H

#include <stdbool.h>

#include "platform.h"

#define SYN_MAX_NESTING 100

typedef struct {
    unsigned depth; /* publishes in progress */
    bool runaway;
} syn_nesting;

/* The calling thread's state, which the thread owns. */
syn_nesting *syn_thread_nesting(void);

/* False if the publish must be refused. After one refusal the whole chain is refused until it has unwound to the
 * outermost handler: refusing only at the limit would let two looping handlers make 2^100 calls. */
SYN_INLINE bool syn_nesting_enter(syn_nesting *nesting) {
    if (nesting->depth <= 1) nesting->runaway = false;
    else if (nesting->depth > SYN_MAX_NESTING) nesting->runaway = true;
    if (nesting->runaway) return false;
    nesting->depth++;
    return true;
}

SYN_INLINE void syn_nesting_leave(syn_nesting *nesting) { nesting->depth--; }

#endif
