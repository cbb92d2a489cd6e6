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

static float prior(const syn_turn *turn, uint32_t length) {
    return LENGTH * logf(1 + (float)(length < 30 ? length : 30)) + (turn->traits & SYN_QUESTION ? 0 : STATEMENT) +
           (turn->traits & SYN_TIME_WORD ? TIME_WORD : 0) + (turn->traits & SYN_FIRST_PERSON ? FIRST_PERSON : 0) +
           (turn->position < 2 ? OPENING : 0);
}

bool syn_history_finish(syn_history *history) {
    size_t count = history->count;
    const syn_turn *turns = history->turns;
    const syn_row_size *sizes = history->index.rows.items;
    syn_turn_shape *shapes = history->shapes = calloc(count + 1, sizeof *shapes);
    float *sessions = history->session_damping = calloc(history->session_count + 1, sizeof *sessions);
    if (!shapes || !sessions) return false;

    for (size_t at = 1; at < count; at++)
        if (follows(turns + at))
            shapes[at].before = (uint8_t)(shapes[at - 1].before + (shapes[at - 1].before < NEIGHBOURS));
    for (size_t at = count; at-- > 1;)
        if (follows(turns + at)) shapes[at - 1].after = (uint8_t)(shapes[at].after + (shapes[at].after < NEIGHBOURS));

    float total = (float)history->index.total_length + 1, mean = total / (float)(count + !count);
    history->earliest = HUGE_VAL;
    history->latest = -HUGE_VAL;
    for (size_t at = 0; at < count; at++) {
        syn_turn_shape *shape = &shapes[at];
        float window = 0;
        for (size_t near = at - shape->before; near <= at + shape->after; near++) window += (float)sizes[near].length;
        shape->damping = damping((float)sizes[at].length, mean);
        shape->window_damping = damping(window / (float)(1 + shape->before + shape->after), mean);
        shape->prior = prior(turns + at, sizes[at].length);
        sessions[turns[at].session] += (float)sizes[at].length;
        if (turns[at].time < history->earliest) history->earliest = turns[at].time;
        if (turns[at].time > history->latest) history->latest = turns[at].time;
    }
    for (size_t session = 0; session < history->session_count; session++)
        sessions[session] = damping(sessions[session], total / (float)history->session_count);
    return true;
}

void syn_history_free(syn_history *history) {
    syn_index_free(&history->index);
    free(history->turns);
    free(history->places);
    free(history->shapes);
    free(history->session_damping);
    memset(history, 0, sizeof *history);
}
