/* Ranks the turns of conversations against a query. docs/reference/search.md explains the signals. */
#ifndef SYNAPSE_HISTORY_H
#define SYNAPSE_HISTORY_H

#include "text/best.h"
#include "text/index.h"
#include "text/relatives.h"

typedef struct {
    double time;
    uint32_t session, speaker; /* numbers from 0 */
    uint32_t position;         /* in its session */
    uint32_t row;              /* what the caller knows it by */
    uint16_t traits;           /* of its text; set by syn_history_read */
    bool automated;
} syn_turn;

/* What scoring needs of a turn, worked out once. */
typedef struct {
    float damping, window_damping; /* BM25's length terms */
    float prior;
    uint32_t session;
    uint8_t before, after; /* how many neighbours are at hand */
    bool answers;          /* the turn before it asks a question */
    bool follows_four;     /* the four turns before it are at hand */
} syn_turn_shape;

typedef struct {
    size_t first, end; /* its turns */
    double earliest, latest;
    float damping, best_prior;
} syn_session;

/* Starts zeroed, and owns its arrays. Once finished it never changes, so threads may rank at the same time. */
typedef struct {
    syn_index index;
    size_t count, session_count;
    syn_turn *turns;  /* in the order of the index, in which each session's turns lie together */
    uint32_t *places; /* of each row, in that order */
    syn_turn_shape *shapes;
    syn_session *sessions;
    syn_relatives relatives;
} syn_history;

enum { SYN_FORMS_MAX = SYN_STEMMERS + SYN_BY_START_MAX + SYN_BY_END_MAX };

/* One word of a query. A turn that holds several of its forms counts for the best of them only. */
typedef struct {
    syn_postings forms[SYN_FORMS_MAX];
    float shares[SYN_FORMS_MAX]; /* of a full match, above 0 */
    size_t form_count;
    double weight;
} syn_query_word;

typedef struct {
    uint32_t row;
    float score;
} syn_extra_score;

/* Its arrays are borrowed for the call. */
typedef struct {
    const syn_query_word *words;
    const uint32_t *speakers;
    const double *periods; /* the start and end of each */
    const syn_extra_score *extras;
    size_t word_count, speaker_count, period_count, extra_count;
    double now;
    double importance; /* of the words as a whole, against the other signals: up to 1 */
    bool is_sentence, asks_when;
} syn_query;

/* These return false when there is no memory. */

/* First: copies the turns, whose rows are their indexes and whose sessions are below `session_count`. Unless
 * `has_positions`, it numbers them. */
bool syn_history_start(syn_history *history, const syn_turn *turns, size_t count, size_t session_count,
                       bool has_positions);

/* Then: takes the terms of the next texts, in the order of `history->turns`, until every turn has had its text. */
bool syn_history_read(syn_history *history, const syn_batch *batch);

/* Last. */
bool syn_history_finish(syn_history *history);

/* Fills `best`, sorted, with the callers' rows. */
bool syn_history_rank(const syn_history *history, const syn_query *query, syn_best *best);

void syn_history_free(syn_history *history);

#endif
