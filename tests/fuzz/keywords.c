/* The inverted index, and Jaccard and BM25 over it, against tables of counts. */
#include "text/keywords.h"

#include "best_rows.h"
#include "corpus.h"

static const syn_vocabulary NO_WORDS = {0};

/* Returns how many texts hold the word. */
static size_t check_postings(const syn_index *index, const sample *texts, size_t count, size_t word) {
    syn_postings postings = syn_index_find(index, word_of(word));
    size_t holders = 0;
    for (size_t row = 0; row < count; row++) {
        if (!texts[row].counts[word]) continue;
        FUZZ_CHECK(holders < postings.count);
        FUZZ_CHECK(postings.items[holders++] == (row << SYN_COUNT_BITS | counted(&texts[row], word)));
    }
    FUZZ_CHECK(holders == postings.count);
    return holders;
}

static double jaccard(const sample *a, const sample *b) {
    double both = 0, either = 0;
    for (size_t word = 0; word < WORDS; word++) {
        both += a->counts[word] && b->counts[word];
        either += a->counts[word] || b->counts[word];
    }
    return either ? both / either : 0;
}

static double bm25(const sample *asked, const sample *text, const size_t *holders, double rows, double mean_length) {
    double sum = 0;
    for (size_t word = 0; word < WORDS; word++) {
        double uses = counted(text, word), rarity = log((rows + 1) / ((double)holders[word] + 0.5));
        if (asked->counts[word] && uses)
            sum += rarity * uses * 2.2 / (uses + 1.2 * (0.25 + 0.75 * text->length / mean_length));
    }
    return sum;
}

static void check_query(fuzz_run *run, const syn_keywords *keywords, const sample *texts, size_t count) {
    size_t holders[WORDS];
    double length = 0;
    for (size_t word = 0; word < WORDS; word++) holders[word] = check_postings(&keywords->index, texts, count, word);
    for (size_t row = 0; row < count; row++) length += texts[row].length;

    sample pair[2] = {[1] = texts[0]};
    fill_sample(run, &pair[0]);
    syn_batch asked = batch_of(&NO_WORDS, pair, 1), both = batch_of(&NO_WORDS, pair, 2);
    FUZZ_CHECK(syn_jaccard(&both) == jaccard(&pair[0], &pair[1]));

    syn_keyword_query query = {&asked, false, fuzz_below(run, 2 * (uint32_t)count), HUGE_VAL};
    query.bm25 = fuzz_below(run, 2);
    if (fuzz_below(run, 3)) query.half_life = 20 + fuzz_below(run, 1000);
    double *scores = allocated(count, sizeof *scores), *expected = allocated(count, sizeof *expected);
    FUZZ_CHECK(syn_keywords_scores(keywords, query, scores));
    for (size_t row = 0; row < count; row++) {
        double score = query.bm25 ? bm25(pair, &texts[row], holders, (double)count, length / (double)count)
                                  : jaccard(pair, &texts[row]);
        score *= pow(0.5, fmax(query.now - keywords->times.items[row], 0) / query.half_life);
        FUZZ_CHECK(is_close(scores[row], score, 1e-9));
        expected[row] = score > 0 ? score : NOT_FOUND;
    }
    syn_best best = {NULL, 0, 1 + fuzz_below(run, 20)};
    best.hits = allocated(best.limit, sizeof *best.hits);
    FUZZ_CHECK(syn_keywords_top(keywords, query, &best));
    check_best(&best, expected, count, 1e-9);
    for (size_t i = 1; i < best.count; i++)
        FUZZ_CHECK(best.hits[i].score < best.hits[i - 1].score || best.hits[i].row > best.hits[i - 1].row);

    free(best.hits);
    free(scores);
    free(expected);
    syn_batch_free(&asked);
    syn_batch_free(&both);
}

int main(int argc, char **argv) {
    fuzz_run run = fuzz_start(argc, argv);
    for (long round = 0; round < run.rounds;) {
        size_t count = 1 + fuzz_below(&run, fuzz_below(&run, 20) ? 60 : 7000); /* the larger span several blocks */
        sample *texts = allocated(count, sizeof *texts);
        double *times = allocated(count, sizeof *times);
        bool in_order = fuzz_below(&run, 2);
        for (size_t row = 0; row < count; row++) {
            fill_sample(&run, &texts[row]);
            times[row] = in_order ? (double)row : fuzz_below(&run, (uint32_t)count);
        }
        syn_keywords keywords = {0};
        for (size_t added = 0, more; added < count; added += more) {
            more = 1 + fuzz_below(&run, (uint32_t)(count - added));
            syn_batch batch = batch_of(&NO_WORDS, texts + added, more);
            FUZZ_CHECK(syn_keywords_add(&keywords, &batch, times + added));
            syn_batch_free(&batch);
            check_query(&run, &keywords, texts, added + more);
        }
        syn_keywords_free(&keywords);
        free(texts);
        free(times);
        round += 10 + (long)count / 10;
    }
    return 0;
}
