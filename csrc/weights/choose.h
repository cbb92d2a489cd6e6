/* A seeded random choice in proportion to weights, which need not look at every candidate. */
#ifndef SYNAPSE_WEIGHTS_CHOOSE_H
#define SYNAPSE_WEIGHTS_CHOOSE_H

#include <stddef.h>
#include <stdint.h>

#define SYN_CHOSE_NONE (-1)
#define SYN_CHOICE_FAILED (-2)

/* A candidate's weight, from 0 to the bound, or a negative number to give up. `context` is the caller's. */
typedef double (*syn_weigh)(void *context, size_t index);

/* An index below `count`; SYN_CHOSE_NONE if every weight is 0; SYN_CHOICE_FAILED if `weigh` gave up. It weighs about
 * (bound / mean weight) candidates, however many there are. `random` is the generator's state: any value seeds it. */
ptrdiff_t syn_choose(uint64_t *random, size_t count, double bound, syn_weigh weigh, void *context);

#endif
