#include "text/history.h"
#include "text/weights.h"

enum { LOOK_AHEAD = 8 };
static const double ROUNDING = 1e-4; /* added to upper bounds, which are summed in another order than scores */

typedef struct {
    uint32_t at;
    float count, share;
} use;

typedef struct {
    float own, first_mention, extra;
    float count; /* of the current word, in the turn's window */
} turn_match;

typedef struct {
    float score, best_own, best_window;
    bool has_extra;
} session_match;

typedef struct {
    const syn_history *history;
    const syn_query *query;
    turn_match *turns;
    float *windows; /* apart from `turns`, because whole sessions are scanned for them */
    session_match *sessions;
    float own_scale, window_scale, session_scale; /* first the best match of each kind, then what it is multiplied by */
} ranking;

SYN_INLINE float larger(float a, float b) { return a > b ? a : b; }

/* Merges the postings of a word's forms into `uses`, and returns where they end. */
static use *merge_forms(syn_query_word word, use *uses) {
    for (;; uses++) {
        use next = {UINT32_MAX, 0, 0};
        for (size_t i = 0; i < word.form_count; i++)
            if (word.forms[i].count && *word.forms[i].items >> SYN_COUNT_BITS < next.at)
                next.at = *word.forms[i].items >> SYN_COUNT_BITS;
        if (next.at == UINT32_MAX) return uses;
        for (size_t i = 0; i < word.form_count; i++) {
            syn_postings *form = &word.forms[i];
            if (!form->count || *form->items >> SYN_COUNT_BITS != next.at) continue;
            if (word.shares[i] > next.share)
                next = (use){next.at, (float)(*form->items & SYN_COUNT_MAX), word.shares[i]};
            form->items++;
            form->count--;
        }
        *uses = next;
    }
}

/* Adds one word's BM25 to a session, its turns and their windows. Returns the first use past the session. */
static const use *match_session(ranking *r, const use *first, const use *last, float weight) {
    static const float SHARES[] = WINDOW_SHARES;
    const syn_turn_shape *shapes = r->history->shapes;
    uint32_t number = shapes[first->at].session;
    const syn_session *session = &r->history->sessions[number];
    turn_match *turns = r->turns;
    float total = 0, best_own = r->sessions[number].best_own, best_window = r->sessions[number].best_window;

    const use *end = first;
    for (; end < last && end->at < session->end; end++) {
        size_t at = end->at;
        if (last - end > LOOK_AHEAD) {
            syn_prefetch(&shapes[end[LOOK_AHEAD].at]);
            syn_prefetch(&turns[end[LOOK_AHEAD].at]);
            syn_prefetch(&r->windows[end[LOOK_AHEAD].at]);
        }
        float score = weight * end->share * end->count / (end->count + shapes[at].damping);
        float count = end->share * end->share * end->count; /* Squared, since saturation gives much of it back. */
        total += count;
        turns[at].own += score;
        turns[at].first_mention += end == first ? score : 0;
        best_own = larger(best_own, turns[at].own);
        for (size_t near = at - shapes[at].before; near <= at + shapes[at].after; near++)
            turns[near].count += count * SHARES[NEIGHBOURS + near - at];
    }
    for (const use *each = first; each < end; each++) {
        size_t at = each->at;
        for (size_t near = at - shapes[at].before; near <= at + shapes[at].after; near++) {
            r->windows[near] += weight * turns[near].count / (turns[near].count + shapes[near].window_damping);
            turns[near].count = 0;
            best_window = larger(best_window, r->windows[near]);
        }
    }
    r->sessions[number].score += weight * total / (total + session->damping);
    r->sessions[number].best_window = best_window;
    r->sessions[number].best_own = best_own;
    r->own_scale = larger(r->own_scale, best_own);
    r->window_scale = larger(r->window_scale, best_window);
    r->session_scale = larger(r->session_scale, r->sessions[number].score);
    return end;
}

/* A match is measured partly against the best one and partly against a good one for this query, so that the best of
 * poor matches counts for less than the best of good ones. */
static float scale(const syn_query *query, float best, double squared_weights) {
    return best > 0 ? (float)(query->importance / sqrt(best * sqrt(squared_weights) / 2)) : 0;
}

static void match_words(ranking *r, use *uses) {
    const syn_query *query = r->query;
    double squared_weights = 0;
    for (const syn_query_word *word = query->words; word < query->words + query->word_count; word++) {
        const use *last = merge_forms(*word, uses);
        for (const use *next = uses; next < last;) next = match_session(r, next, last, (float)word->weight);
        squared_weights += word->weight * word->weight;
    }
    r->own_scale = scale(query, r->own_scale, squared_weights);
    r->window_scale = scale(query, r->window_scale, squared_weights);
    r->session_scale = scale(query, r->session_scale, squared_weights);
}

static float prior_share(const syn_query *query) { return query->is_sentence ? 1 : PRIORS_FOR_KEYWORDS; }

static float match_score(const ranking *r, size_t at) {
    const syn_turn_shape *shape = &r->history->shapes[at];
    const turn_match *match = &r->turns[at];
    float near = (TURN + TURN_SQUARED * match->own * r->own_scale) * match->own + FIRST_MENTION * match->first_mention;
    if (r->query->is_sentence) {
        if (shape->answers) near += ANSWER * match[-1].own;
        if (shape->before >= 2) near += EARLIER_TURN * match[-2].own;
        if (shape->follows_four) near += EARLIER_TURN * match[-4].own;
    }
    return near * r->own_scale + WINDOW * r->windows[at] * r->window_scale + EXTRA * match->extra +
           prior_share(r->query) * shape->prior;
}

/* What `match_score` cannot exceed in a session without extra scores. */
static float most_from_matches(const ranking *r, const syn_session *session, session_match match) {
    float own = match.best_own * r->own_scale;
    float near = TURN + TURN_SQUARED * own + FIRST_MENTION + (r->query->is_sentence ? ANSWER + 2 * EARLIER_TURN : 0);
    return near * own + WINDOW * match.best_window * r->window_scale + prior_share(r->query) * session->best_prior;
}

/* Whether a named period, with `grace` seconds added to its end, overlaps this stretch of time. */
SYN_INLINE bool in_period(const syn_query *query, double earliest, double latest, double grace) {
    for (size_t i = 0; i < query->period_count; i++)
        if (query->periods[2 * i] <= latest && earliest < query->periods[2 * i + 1] + grace) return true;
    return false;
}

static double period_score(const syn_query *query, const syn_turn *turn) {
    if (in_period(query, turn->time, turn->time, 0)) return PERIOD;
    double closeness = 0;
    for (size_t i = 0; i < query->period_count; i++) {
        double late = (turn->time - query->periods[2 * i + 1]) / AFTER_PERIOD_SECONDS;
        if (late >= 0 && 1 - late > closeness) closeness = 1 - late;
    }
    return AFTER_PERIOD * closeness * (turn->traits & SYN_TIME_WORD ? 2 : 1);
}

static double recency_score(const syn_query *query, double time) {
    return RECENCY * RECENCY_SECONDS / (RECENCY_SECONDS + (query->now > time ? query->now - time : 0));
}

static double circumstance_score(const syn_query *query, const syn_turn *turn) {
    double score = period_score(query, turn) + recency_score(query, turn->time);
    for (size_t i = 0; i < query->speaker_count; i++)
        if (query->speakers[i] == turn->speaker) score += i ? SPEAKER : FIRST_SPEAKER;
    return score + (query->asks_when && turn->traits & SYN_TIME_WORD ? WHEN : 0);
}

static void offer_session(const ranking *r, size_t number, syn_best *best) {
    const syn_query *query = r->query;
    const syn_session *session = &r->history->sessions[number];
    session_match match = r->sessions[number];
    bool dated = in_period(query, session->earliest, session->latest, AFTER_PERIOD_SECONDS);
    if (match.score == 0 && !match.has_extra && !dated) return;

    double shared = SESSION * match.score * r->session_scale;
    double most_from_circumstance = ROUNDING + recency_score(query, session->latest) + (dated ? PERIOD : 0) +
                                    (query->speaker_count ? FIRST_SPEAKER : 0) + (query->asks_when ? WHEN : 0);
    if (!match.has_extra &&
        shared + most_from_matches(r, session, match) + most_from_circumstance < syn_best_floor(best))
        return;
    for (size_t at = session->first; at < session->end; at++) {
        const syn_turn *turn = &r->history->turns[at];
        if (r->windows[at] == 0 && !(match.has_extra && r->turns[at].extra > 0) &&
            !(dated && in_period(query, turn->time, turn->time, 0)))
            continue;
        double score = shared + match_score(r, at);
        if (score + most_from_circumstance < syn_best_floor(best)) continue;
        score += circumstance_score(query, turn);
        syn_best_offer(best, turn->row, turn->automated ? AUTOMATED * score : score);
    }
}

bool syn_history_rank(const syn_history *history, const syn_query *query, syn_best *best) {
    ranking r = {.history = history, .query = query};
    r.turns = calloc(history->count + 1, sizeof *r.turns);
    r.windows = calloc(history->count + 1, sizeof *r.windows);
    r.sessions = calloc(history->session_count + 1, sizeof *r.sessions);
    use *uses = malloc((history->count + 1) * sizeof *uses);
    bool ok = uses && r.turns && r.windows && r.sessions;
    if (ok) {
        match_words(&r, uses);
        for (size_t i = 0; i < query->extra_count; i++) {
            uint32_t at = history->places[query->extras[i].row];
            r.turns[at].extra = larger(query->extras[i].score, 0);
            r.sessions[history->turns[at].session].has_extra = true;
        }
        /* Later sessions first: they tend to score higher, which raises the floor sooner. */
        for (size_t number = history->session_count; number-- > 0;) offer_session(&r, number, best);
        syn_best_sort(best);
    }
    free(uses);
    free(r.turns);
    free(r.windows);
    free(r.sessions);
    return ok;
}
