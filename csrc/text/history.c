#include "text/history.h"

#include "text/weights.h"

bool syn_history_start(syn_history *history, const syn_turn *turns, size_t count, size_t session_count,
                       bool has_positions) {
    if (count > SYN_INDEX_ROWS_MAX) return false;
    history->turns = calloc(count + 1, sizeof *history->turns);
    history->places = calloc(count + 1, sizeof *history->places);
    uint32_t *next = calloc(session_count + 1, sizeof *next);
    bool ok = history->turns && history->places && next;
    if (ok) {
        history->count = count;
        history->session_count = session_count;
        for (size_t row = 0; row < count; row++) next[turns[row].session + 1]++;
        for (size_t session = 1; session < session_count; session++) next[session] += next[session - 1];
        for (size_t row = 0; row < count; row++) {
            history->places[row] = next[turns[row].session]++;
            history->turns[history->places[row]] = turns[row];
        }
        for (syn_turn *turn = history->turns; !has_positions && turn < history->turns + count; turn++)
            turn->position = turn > history->turns && turn[-1].session == turn->session ? turn[-1].position + 1 : 0;
    }
    free(next);
    return ok;
}

bool syn_history_read(syn_history *history, const syn_batch *batch) {
    syn_turn *turns = history->turns + history->index.rows.count;
    for (size_t i = 0; i < batch->texts.count; i++) turns[i].traits = batch->texts.items[i].traits;
    return syn_index_add(&history->index, batch);
}

static bool follows(const syn_turn *turn) {
    return turn[-1].session == turn->session && turn[-1].position + 1 == turn->position;
}

static float damping(float length, float mean) {
    return SATURATION * (1 - LENGTH_EFFECT + LENGTH_EFFECT * length / mean);
}

static float prior(const syn_turn *turn, float rare_words) {
    return RARE_WORDS * log1pf(rare_words < RARE_WORDS_MAX ? rare_words : RARE_WORDS_MAX) +
           (turn->traits & SYN_QUESTION ? 0 : STATEMENT) + (turn->traits & SYN_TIME_WORD ? TIME_WORD : 0) +
           (turn->traits & SYN_FIRST_PERSON ? FIRST_PERSON : 0) + (turn->traits & SYN_NAME ? NAME : 0) +
           (turn->position < 2 ? OPENING : 0);
}

static void set_priors(syn_history *history) {
    /* `prior` first counts the turn's rare words. */
    for (size_t word = 0; word < history->index.postings.count; word++) {
        syn_postings postings = history->index.postings.items[word];
        for (size_t i = 0; postings.count <= RARE_HOLDERS && i < postings.count; i++)
            history->shapes[postings.items[i] >> SYN_COUNT_BITS].prior++;
    }
    for (size_t at = 0; at < history->count; at++)
        history->shapes[at].prior = prior(&history->turns[at], history->shapes[at].prior);
}

static uint8_t at_most_neighbours(size_t run) { return (uint8_t)(run < NEIGHBOURS ? run : NEIGHBOURS); }

static void set_windows(syn_history *history, float mean_length) {
    const syn_turn *turns = history->turns;
    const syn_row_size *sizes = history->index.rows.items;
    for (size_t first = 0, end; first < history->count; first = end) {
        for (end = first + 1; end < history->count && follows(turns + end);) end++;
        for (size_t at = first; at < end; at++) {
            syn_turn_shape *shape = &history->shapes[at];
            shape->before = at_most_neighbours(at - first);
            shape->after = at_most_neighbours(end - 1 - at);
            shape->answers = at > first && turns[at - 1].traits & SYN_QUESTION;
            shape->follows_four = at - first >= 4;
            float window = 0;
            for (size_t near = at - shape->before; near <= at + shape->after; near++)
                window += (float)sizes[near].length;
            shape->damping = damping((float)sizes[at].length, mean_length);
            /* By the mean length of its turns, so that having fewer neighbours is no advantage. */
            shape->window_damping = damping(window / (float)(1 + shape->before + shape->after), mean_length);
        }
    }
}

static void set_sessions(syn_history *history, float mean_length) {
    for (size_t at = 0; at < history->count;) {
        uint32_t number = history->turns[at].session;
        syn_session session = {at, at, HUGE_VAL, -HUGE_VAL, 0, 0};
        uint64_t length = 0;
        for (; at < history->count && history->turns[at].session == number; session.end = ++at) {
            double time = history->turns[at].time;
            session.earliest = time < session.earliest ? time : session.earliest;
            session.latest = time > session.latest ? time : session.latest;
            history->shapes[at].session = number;
            if (history->shapes[at].prior > session.best_prior) session.best_prior = history->shapes[at].prior;
            length += history->index.rows.items[at].length;
        }
        session.damping = damping((float)length, mean_length);
        history->sessions[number] = session;
    }
}

/* By most of its first holders, so that one stray turn does not make `support` a kind of `port`. */
static bool is_german(const syn_history *history, syn_postings holders) {
    size_t asked = holders.count < 8 ? holders.count : 8, votes = 0;
    for (size_t i = 0; i < asked; i++)
        votes += syn_may_be_german(history->turns[holders.items[i] >> SYN_COUNT_BITS].traits);
    return 2 * votes >= asked;
}

static bool find_relatives(syn_history *history) {
    const syn_index *index = &history->index;
    bool *german = calloc(index->postings.count + 1, sizeof *german);
    if (!german) return false;
    for (size_t word = 0; word < index->postings.count; word++)
        german[word] = is_german(history, index->postings.items[word]);
    bool ok = syn_relatives_build(&history->relatives, &index->words, german);
    free(german);
    return ok;
}

bool syn_history_finish(syn_history *history) {
    history->shapes = calloc(history->count + 1, sizeof *history->shapes);
    history->sessions = calloc(history->session_count + 1, sizeof *history->sessions);
    if (!history->shapes || !history->sessions) return false;
    if (history->count) {
        float total = (float)history->index.total_length + 1;
        set_priors(history);
        set_windows(history, total / (float)history->count);
        set_sessions(history, total / (float)history->session_count);
    }
    return find_relatives(history);
}

void syn_history_free(syn_history *history) {
    syn_index_free(&history->index);
    free(history->turns);
    free(history->places);
    free(history->shapes);
    free(history->sessions);
    syn_relatives_free(&history->relatives);
    memset(history, 0, sizeof *history);
}
