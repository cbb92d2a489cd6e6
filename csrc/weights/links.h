/* The links from one task type to its agents. A link strengthens with success and speed, weakens with failure, and
 * fades towards neutral with time. Times are in seconds and finite. The caller serialises all calls on one set. */
#ifndef SYNAPSE_WEIGHTS_LINKS_H
#define SYNAPSE_WEIGHTS_LINKS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* An agent with no record has strength 1. The floor keeps work flowing to a weak agent, so that its recovery shows. */
#define SYN_MIN_STRENGTH 0.1
#define SYN_MAX_STRENGTH 5.0

typedef struct {
    double reliability; /* the recent share of successes, 0 to 1 */
    double slowness;    /* the recent mean of log(1 + duration / noise), over successes */
    double evidence;    /* how much is behind `slowness`, 0 to 1 */
    double updated;     /* when these three were true */
    uint64_t successes, failures;
} syn_link;

/* Start with all zeros and a positive `half_life`. The set owns `link`; adding or removing may move its items. */
typedef struct {
    syn_link *link;
    size_t count, capacity;
    double half_life;
    /* A summary of all links. It is renewed when an eighth of them could have changed, so its cost per call is flat. */
    double usual_slowness, summarised;
    size_t changes;
} syn_links;

void syn_links_free(syn_links *links);

/* Appends a neutral link. False without memory, and then nothing has changed. */
bool syn_links_add(syn_links *links, double now);

/* The last link takes the place of the one removed. */
void syn_links_remove(syn_links *links, size_t index);

/* Copies `link` over the one at `index`. It must be valid. */
void syn_links_set(syn_links *links, size_t index, const syn_link *link);

/* Whether every number of a link that came from outside is in its range. */
bool syn_link_valid(const syn_link *link);

/* `seconds` must not be negative. It counts only for a success: failing fast earns nothing. */
void syn_links_record(syn_links *links, size_t index, bool success, double seconds, double now);

/* From SYN_MIN_STRENGTH to SYN_MAX_STRENGTH. */
double syn_links_strength(syn_links *links, size_t index, double now);

/* Whether the link is so old that it cannot be told from a neutral one. */
bool syn_links_faded(const syn_links *links, size_t index, double now);

#endif
