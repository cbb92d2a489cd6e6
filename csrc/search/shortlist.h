/* Chooses, from postings alone, the messages of a large store that are worth reading and ranking.
 *
 * It is a rough copy of the ranker's signals, in which rows that arrived together stand in for neighbours and
 * sessions. */
#ifndef SYNAPSE_SHORTLIST_H
#define SYNAPSE_SHORTLIST_H

#include "text/best.h"

/* A key is a message's row above these bits. */
enum {
    SYN_KEY_SIZE = 0x7,      /* 0 for terms of under 16 characters in all, and one more for each doubling */
    SYN_KEY_AUTOMATED = 0x8, /* cron output and the like */
    SYN_KEY_SPEAKER = 0x7F0, /* a hash of the speaker's name */
    SYN_KEY_TAG_BITS = 11
};

enum { SYN_SHORTLIST_MATCHES_MAX = 64, SYN_SHORTLIST_SPEAKERS = 2 };

/* The messages that hold one word. */
typedef struct {
    const int64_t *keys; /* rising */
    size_t count;
    float weight; /* positive */
} syn_shortlist_match;

/* Its arrays are borrowed for the call. */
typedef struct {
    syn_shortlist_match matches[SYN_SHORTLIST_MATCHES_MAX];
    int64_t speakers[SYN_SHORTLIST_SPEAKERS]; /* the SYN_KEY_SPEAKER bits of those whom the query names */
    const float *head_starts;                 /* by row; a positive one also enters a row that matches nothing */
    size_t match_count, speaker_count, head_start_count;
} syn_shortlist_query;

/* Fills `best`, sorted. Of equals, the later row goes first. False when there is no memory. */
bool syn_shortlist(const syn_shortlist_query *query, syn_best *best);

#endif
