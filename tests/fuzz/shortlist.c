/* The shortlist against its formula, worked out on a table of every row and word. */
#include "search/shortlist.h"

#include "best_rows.h"
#include "text/weights.h"

enum { ROWS = 150, MATCHES = SYN_SHORTLIST_MATCHES_MAX, STRETCH = 32, VOICES = 4 };

static bool holds[MATCHES][ROWS];
static int64_t tags[ROWS];

/* Of the words that some row from `first` to `last` holds. */
static double weight_between(const syn_shortlist_query *query, int first, int last) {
    double sum = 0;
    for (size_t word = 0; word < query->match_count; word++) {
        bool held = false;
        for (int row = first; row <= last; row++) held = held || (row >= 0 && row < ROWS && holds[word][row]);
        sum += held ? query->matches[word].weight : 0;
    }
    return sum;
}

static double speaker_score(const syn_shortlist_query *query, const double *own, int row) {
    double score = 0;
    for (size_t i = 0; i < query->speaker_count; i++) {
        bool is_near = false;
        for (int other = 0; other < ROWS; other++)
            is_near |= own[other] && other / STRETCH == row / STRETCH &&
                       (tags[other] & SYN_KEY_SPEAKER) == query->speakers[i];
        score += is_near ? 1.2 : 0;
    }
    for (size_t i = 0; i < query->speaker_count; i++)
        if ((tags[row] & SYN_KEY_SPEAKER) == query->speakers[i]) return score + 0.8;
    return score;
}

static void score_rows(const syn_shortlist_query *query, double *scores) {
    static const double BY_SIZE[] = {1.1, 1.1, 1.05, 1, 0.9, 0.75, 0.6, 0.4}, SHARES[] = {1, 1.4, 0.4};
    double parts[3][ROWS] = {{0}}, most[3] = {0};
    for (int row = 0; row < ROWS; row++) {
        double size = BY_SIZE[tags[row] & SYN_KEY_SIZE];
        if (!(parts[0][row] = size * weight_between(query, row, row))) continue;
        parts[1][row] = size * weight_between(query, row - NEIGHBOURS, row + NEIGHBOURS);
        parts[2][row] = weight_between(query, row - row % STRETCH, row - row % STRETCH + STRETCH - 1);
        for (int part = 0; part < 3; part++) most[part] = fmax(most[part], parts[part][row]);
    }
    for (int row = 0; row < ROWS; row++) {
        double score = (size_t)row < query->head_start_count ? query->head_starts[row] : 0;
        if (parts[0][row]) {
            for (int part = 0; part < 3; part++) score += SHARES[part] * parts[part][row] / most[part];
            score = (score + speaker_score(query, parts[0], row)) * (tags[row] & SYN_KEY_AUTOMATED ? AUTOMATED : 1);
        }
        scores[row] = score > 0 ? score : NOT_FOUND;
    }
}

/* Allocated to the byte, so that the sanitizer sees any read past its end. */
static void *exact_copy(const void *items, size_t size) {
    void *copy = malloc(size + !size);
    FUZZ_CHECK(copy);
    return memcpy(copy, items, size);
}

static syn_shortlist_match random_match(fuzz_run *run, bool *held) {
    int64_t keys[ROWS] = {0};
    size_t count = 0;
    uint32_t rarity = 1 + fuzz_below(run, 100);
    for (int64_t row = 0; row < ROWS; row++)
        if ((held[row] = !fuzz_below(run, rarity))) keys[count++] = row << SYN_KEY_TAG_BITS | tags[row];
    return (syn_shortlist_match){exact_copy(keys, count * sizeof *keys), count, 0.1f + (float)fuzz_below(run, 9)};
}

int main(int argc, char **argv) {
    fuzz_run run = fuzz_start(argc, argv);
    for (long round = 0; round < run.rounds; round += 20) {
        syn_shortlist_query query = {.match_count = fuzz_below(&run, 20) ? fuzz_below(&run, 5) : MATCHES};
        float head_starts[ROWS];
        for (int row = 0; row < ROWS; row++) {
            tags[row] = fuzz_below(&run, VOICES << 4);
            head_starts[row] = fuzz_below(&run, 10) ? 0 : (float)fuzz_below(&run, 4);
        }
        for (size_t word = 0; word < query.match_count; word++) query.matches[word] = random_match(&run, holds[word]);
        query.speaker_count = fuzz_below(&run, SYN_SHORTLIST_SPEAKERS + 1);
        for (size_t i = 0; i < query.speaker_count; i++) query.speakers[i] = fuzz_below(&run, VOICES) << 4;
        query.head_start_count = fuzz_below(&run, 2) ? fuzz_below(&run, ROWS + 1) : 0;
        query.head_starts = exact_copy(head_starts, query.head_start_count * sizeof *head_starts);

        double expected[ROWS];
        syn_hit hits[ROWS];
        syn_best best = {hits, 0, 1 + fuzz_below(&run, fuzz_below(&run, 2) ? 10 : ROWS)};
        score_rows(&query, expected);
        FUZZ_CHECK(syn_shortlist(&query, &best));
        check_best(&best, expected, ROWS, 1e-5);
        for (size_t i = 1; i < best.count; i++)
            FUZZ_CHECK(hits[i].score < hits[i - 1].score || hits[i].row < hits[i - 1].row);

        for (size_t word = 0; word < query.match_count; word++) free((void *)query.matches[word].keys);
        free((void *)query.head_starts);
    }
    return 0;
}
