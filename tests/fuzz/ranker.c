/* The ranker against its formula, worked out for every turn with no index, no regrouping and no pruning. */
#include "best_rows.h"
#include "corpus.h"
#include "text/history.h"
#include "text/weights.h"

enum { TURNS = 60, SESSIONS = 8, SPEAKERS = 3, ASKED = 3, FORMS = 3, DAY = 86400, NONE = -1 };
enum { FIRST_PERSON_WORD = 2, TIME_WORD_NUMBER = 3 };

typedef struct {
    int count;
    size_t session_count;
    sample texts[TURNS];
    syn_turn turns[TURNS];

    syn_query query;
    syn_query_word words[ASKED];
    size_t forms[ASKED][FORMS];
    uint32_t speakers[2];
    double periods[4];
    syn_extra_score extras[2];
} trial;

typedef struct {
    double own[TURNS], first_mention[TURNS], window[TURNS], session[TURNS];
} matches;

/* The row of the turn `steps` later in the same session, if all turns up to it are at hand. */
static int near(const trial *t, int row, int steps) {
    for (int step = steps < 0 ? -1 : 1; steps && row != NONE; steps -= step) {
        int found = NONE;
        for (int other = 0; other < t->count; other++)
            if (t->turns[other].session == t->turns[row].session &&
                (int)t->turns[other].position == (int)t->turns[row].position + step)
                found = other;
        row = found;
    }
    return row;
}

static double saturated(double uses, double length, double mean) {
    return uses / (uses + SATURATION * (1 - LENGTH_EFFECT + LENGTH_EFFECT * length / mean));
}

static void match_word(const trial *t, size_t asked, matches *m) {
    static const double SHARES[] = WINDOW_SHARES;
    const syn_query_word *word = &t->words[asked];
    double share[TURNS] = {0}, uses[TURNS] = {0}, total = 1;
    for (int row = 0; row < t->count; row++) {
        total += t->texts[row].length;
        for (size_t i = 0; i < word->form_count; i++) {
            if (!t->texts[row].counts[t->forms[asked][i]] || word->shares[i] <= share[row]) continue;
            share[row] = word->shares[i];
            uses[row] = counted(&t->texts[row], t->forms[asked][i]);
        }
    }
    for (int row = 0; row < t->count; row++) {
        double own = word->weight * share[row] * saturated(uses[row], t->texts[row].length, total / t->count);
        double found = 0, length = 0, members = 0;
        for (int step = -NEIGHBOURS; step <= NEIGHBOURS; step++) {
            int other = near(t, row, step);
            if (other == NONE) continue;
            found += share[other] * share[other] * uses[other] * SHARES[NEIGHBOURS - step];
            length += t->texts[other].length;
            members++;
        }
        m->window[row] += word->weight * saturated(found, length / members, total / t->count);
        bool is_first = true;
        found = length = 0;
        for (int other = 0; other < t->count; other++) {
            if (t->turns[other].session != t->turns[row].session) continue;
            found += share[other] * share[other] * uses[other];
            length += t->texts[other].length;
            is_first = is_first && !(other < row && uses[other]);
        }
        m->session[row] += word->weight * saturated(found, length, total / (double)t->session_count);
        m->own[row] += own;
        m->first_mention[row] += is_first ? own : 0;
    }
}

static double scale(const trial *t, const double *scores) {
    double best = 0, squares = 0;
    for (int row = 0; row < t->count; row++) best = fmax(best, scores[row]);
    for (size_t i = 0; i < t->query.word_count; i++) squares += t->words[i].weight * t->words[i].weight;
    return best ? t->query.importance / sqrt(best * sqrt(squares) / 2) : 0;
}

static bool asks(const trial *t, int row) { return strchr(t->texts[row].letters, '?'); }

static double prior(const trial *t, int row) {
    const sample *text = &t->texts[row];
    double rare = 0;
    for (size_t word = 0; word < WORDS; word++) {
        int holders = 0;
        for (int other = 0; other < t->count; other++) holders += t->texts[other].counts[word] > 0;
        rare += text->counts[word] && holders <= RARE_HOLDERS;
    }
    return RARE_WORDS * log(1 + fmin(rare, RARE_WORDS_MAX)) + (asks(t, row) ? 0 : STATEMENT) +
           (text->counts[TIME_WORD_NUMBER] ? TIME_WORD : 0) + (text->counts[FIRST_PERSON_WORD] ? FIRST_PERSON : 0) +
           (t->turns[row].position < 2 ? OPENING : 0);
}

static double score_of(const trial *t, const matches *m, int row) {
    const syn_query *query = &t->query;
    const syn_turn *turn = &t->turns[row];
    bool tells_time = t->texts[row].counts[TIME_WORD_NUMBER], within = false;
    double extra = 0, after = 0;
    for (size_t i = 0; i < query->extra_count; i++)
        if (t->extras[i].row == turn->row) extra = fmax(t->extras[i].score, 0);
    for (size_t i = 0; i < query->period_count; i++) {
        double late = turn->time - t->periods[2 * i + 1];
        within = within || (t->periods[2 * i] <= turn->time && late < 0);
        if (late >= 0) after = fmax(after, 1 - late / AFTER_PERIOD_SECONDS);
    }
    if (!m->window[row] && !extra && !within) return NOT_FOUND;

    double by = scale(t, m->own), own = by * m->own[row];
    double score = TURN * own + TURN_SQUARED * own * own + FIRST_MENTION * by * m->first_mention[row] + EXTRA * extra;
    score += WINDOW * scale(t, m->window) * m->window[row] + SESSION * scale(t, m->session) * m->session[row];
    for (int back = 1; query->is_sentence && back <= 4; back++) {
        int other = near(t, row, -back);
        if (other != NONE && back == 1 && asks(t, other)) score += ANSWER * by * m->own[other];
        if (other != NONE && back % 2 == 0) score += EARLIER_TURN * by * m->own[other];
    }
    score += (query->is_sentence ? 1 : PRIORS_FOR_KEYWORDS) * prior(t, row);
    score += within ? PERIOD : AFTER_PERIOD * after * (tells_time ? 2 : 1);
    score += RECENCY / (1 + fmax(query->now - turn->time, 0) / RECENCY_SECONDS);
    for (size_t i = 0; i < query->speaker_count; i++)
        if (t->speakers[i] == turn->speaker) score += i ? SPEAKER : FIRST_SPEAKER;
    score += query->asks_when && tells_time ? WHEN : 0;
    return turn->automated ? AUTOMATED * score : score;
}

/* The sessions are interleaved, and with `has_positions` some of their turns are missing. */
static void make_turns(fuzz_run *run, trial *t, bool has_positions) {
    uint32_t next[SESSIONS] = {0};
    t->count = (int)fuzz_below(run, TURNS + 1);
    t->session_count = 0;
    for (int row = 0; row < t->count; row++) {
        syn_turn *turn = &t->turns[row];
        *turn = (syn_turn){.row = (uint32_t)row, .session = fuzz_below(run, (uint32_t)t->session_count + 1) % SESSIONS};
        t->session_count += turn->session == t->session_count;
        next[turn->session] += has_positions && !fuzz_below(run, 5);
        turn->position = next[turn->session]++;
        turn->time = (double)DAY * (10 * turn->session + fuzz_below(run, 12));
        turn->speaker = fuzz_below(run, SPEAKERS);
        turn->automated = !fuzz_below(run, 6);
        fill_sample(run, &t->texts[row]);
    }
}

static void make_query(fuzz_run *run, trial *t, const syn_index *index) {
    syn_query *query = &t->query;
    *query = (syn_query){.words = t->words, .speakers = t->speakers, .periods = t->periods, .extras = t->extras};
    query->word_count = fuzz_below(run, ASKED + 1);
    query->speaker_count = fuzz_below(run, 3);
    query->period_count = fuzz_below(run, 2) ? 0 : 1 + fuzz_below(run, 2);
    query->extra_count = t->count ? fuzz_below(run, 3) : 0;
    query->now = (double)DAY * fuzz_below(run, 100);
    query->importance = fuzz_below(run, 4) ? 1 : 0.4;
    query->is_sentence = fuzz_below(run, 2);
    query->asks_when = fuzz_below(run, 2);
    for (size_t i = 0; i < ASKED; i++) {
        t->words[i].form_count = 1 + fuzz_below(run, FORMS);
        t->words[i].weight = 0.1 + fuzz_below(run, 8);
        for (size_t form = 0; form < FORMS; form++) {
            t->forms[i][form] = fuzz_below(run, WORDS);
            t->words[i].forms[form] = syn_index_find(index, word_of(t->forms[i][form]));
            t->words[i].shares[form] = 0.25f * (float)(1 + fuzz_below(run, 4));
        }
    }
    t->speakers[0] = fuzz_below(run, SPEAKERS);
    t->speakers[1] = (t->speakers[0] + 1) % SPEAKERS;
    for (size_t i = 0; i < 2; i++) {
        t->periods[2 * i] = (double)DAY * fuzz_below(run, 80);
        t->periods[2 * i + 1] = t->periods[2 * i] + (double)DAY * (1 + fuzz_below(run, 5));
        t->extras[i].row = fuzz_below(run, (uint32_t)t->count);
        t->extras[i].score = 0.25f * (float)fuzz_below(run, 6) - 0.25f;
    }
}

static void build(fuzz_run *run, const trial *t, bool has_positions, syn_history *history) {
    static sample ordered[TURNS];
    syn_vocabulary vocabulary = {0};
    FUZZ_CHECK(syn_vocabulary_add(&vocabulary, word_of(FIRST_PERSON_WORD), SYN_FIRST_PERSON));
    FUZZ_CHECK(syn_vocabulary_add(&vocabulary, word_of(TIME_WORD_NUMBER), SYN_TIME_WORD));
    FUZZ_CHECK(syn_history_start(history, t->turns, (size_t)t->count, t->session_count, has_positions));
    for (int at = 0; at < t->count; at++) ordered[at] = t->texts[history->turns[at].row];
    for (size_t read = 0, more; read < history->count; read += more) {
        more = 1 + fuzz_below(run, (uint32_t)(history->count - read));
        syn_batch batch = batch_of(&vocabulary, ordered + read, more);
        FUZZ_CHECK(syn_history_read(history, &batch));
        syn_batch_free(&batch);
    }
    FUZZ_CHECK(syn_history_finish(history));
    syn_vocabulary_free(&vocabulary);
}

int main(int argc, char **argv) {
    fuzz_run run = fuzz_start(argc, argv);
    static trial t;
    for (long round = 0; round < run.rounds; round += 20) {
        bool has_positions = fuzz_below(&run, 2);
        syn_history history = {0};
        make_turns(&run, &t, has_positions);
        build(&run, &t, has_positions, &history);
        make_query(&run, &t, &history.index);

        matches m = {{0}, {0}, {0}, {0}};
        double expected[TURNS];
        for (size_t asked = 0; asked < t.query.word_count; asked++) match_word(&t, asked, &m);
        for (int row = 0; row < t.count; row++) expected[row] = score_of(&t, &m, row);
        syn_best best = {NULL, 0, 1 + fuzz_below(&run, fuzz_below(&run, 2) ? 3 : TURNS)};
        best.hits = allocated(best.limit, sizeof *best.hits);
        FUZZ_CHECK(syn_history_rank(&history, &t.query, &best));
        check_best(&best, expected, (size_t)t.count, 1e-5);
        free(best.hits);
        syn_history_free(&history);
    }
    return 0;
}
