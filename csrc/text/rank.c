#include "text/history.h"
#include "text/weights.h"

bool syn_history_rank(const syn_history *h, const syn_query *q, syn_best *best) {
    float *own = calloc(4 * h->count + 2 * h->session_count + 1, sizeof *own);
    if (!own) return false;
    float *window = own + h->count, *counts = window + h->count, *extra = counts + h->count;
    float *session = extra + h->count, *session_counts = session + h->session_count;
    float best_own = 1e-9f, best_window = 1e-9f, best_session = 1e-9f, importance = 0;
    for (const syn_query_term *t = q->terms; t < q->terms + q->term_count; t++) {
        float weight = (float)(t->importance * t->rarity);
        importance = fmaxf(importance, (float)t->importance);
        for (int pass = 0; pass < 2; pass++) {
            for (size_t i = 0; i < t->postings.count; i++) {
                size_t at = t->postings.items[i] >> SYN_COUNT_BITS, s = h->turns[at].session;
                float count = (float)(t->postings.items[i] & SYN_COUNT_MAX);
                if (pass) {
                    own[at] += weight * count / (count + h->shapes[at].damping);
                    session[s] += weight * session_counts[s] / (session_counts[s] + h->session_damping[s]);
                    best_own = fmaxf(best_own, own[at]);
                    best_session = fmaxf(best_session, session[s]);
                }
                session_counts[s] = pass ? 0 : session_counts[s] + count;
                for (size_t near = at - h->shapes[at].before; near <= at + h->shapes[at].after; near++) {
                    if (pass) window[near] += weight * counts[near] / (counts[near] + h->shapes[near].window_damping);
                    if (window[near] > best_window) best_window = window[near];
                    counts[near] = pass ? 0 : counts[near] + count;
                }
            }
        }
    }
    for (size_t i = 0; i < q->extra_count; i++) extra[h->places[q->extras[i].row]] = q->extras[i].score;
    for (size_t at = 0; at < h->count; at++) {
        const syn_turn *turn = h->turns + at;
        bool dated = false;
        for (size_t i = 0; i < q->period_count; i++)
            dated |= q->periods[2 * i] <= turn->time && turn->time < q->periods[2 * i + 1];
        if (window[at] == 0 && extra[at] <= 0 && !dated) continue;
        float near = TURN * own[at], priors = h->shapes[at].prior;
        if (q->is_sentence && h->shapes[at].before && turn[-1].traits & SYN_QUESTION) near += ANSWER * own[at - 1];
        if (h->shapes[at].before > 1) near += TWO_BACK * own[at - 2];
        if (q->asks_when && turn->traits & SYN_TIME_WORD) priors += WHEN;
        double score = importance * (near / best_own + WINDOW * window[at] / best_window +
                                     SESSION * session[turn->session] / best_session);
        score += EXTRA * extra[at] + PERIOD * dated + (q->is_sentence ? 1 : 0.1) * priors;
        score += RECENCY * RECENCY_SECONDS / (RECENCY_SECONDS + fabs(q->now - turn->time));
        for (size_t i = 0; i < q->speaker_count; i++) score += q->speakers[i] == turn->speaker ? SPEAKER : 0;
        if (turn->automated) score *= AUTOMATED;
        if (score >= syn_best_floor(best)) syn_best_offer(best, turn->row, score);
    }
    syn_best_sort(best);
    free(own);
    return true;
}
