#include "text/keywords.h"

/* Rows are scored a block at a time, newest first: the sums stay in the first-level cache, and a block that has
 * decayed too far to reach the top is never read. */
enum { BLOCK = 2048 };

static const double SATURATION = 1.2, LENGTH_EFFECT = 0.75; /* BM25's k1 and b */

typedef struct {
    syn_postings unread;
    double rarity;
} cursor;

typedef struct {
    const syn_keywords *keywords;
    syn_keyword_query query;
    cursor *cursors;
    size_t word_count, match_count;
    uint16_t matches[BLOCK + 1];
    uint32_t shared[BLOCK]; /* zero between blocks, as `sums` is */
    double sums[BLOCK];
} search;

bool syn_keywords_add(syn_keywords *keywords, const syn_batch *batch, const double *times) {
    size_t count = batch->texts.count;
    if (!SYN_RESERVE(keywords->times, count) || !SYN_RESERVE(keywords->block_times, count / BLOCK + 1)) return false;
    if (!syn_index_add(&keywords->index, batch)) return false;
    for (size_t i = 0; i < count; i++) {
        size_t row = keywords->times.count++;
        keywords->times.items[row] = times[i];
        if (row % BLOCK == 0) keywords->block_times.items[keywords->block_times.count++] = times[i];
        double *latest = &keywords->block_times.items[row / BLOCK];
        if (times[i] > *latest) *latest = times[i];
    }
    return true;
}

void syn_keywords_free(syn_keywords *keywords) {
    syn_index_free(&keywords->index);
    free(keywords->times.items);
    free(keywords->block_times.items);
    memset(keywords, 0, sizeof *keywords);
}

static void end_search(search *s) {
    free(s->cursors);
    free(s);
}

static search *start_search(const syn_keywords *keywords, syn_keyword_query query) {
    const syn_batch *words = query.words;
    search *s = calloc(1, sizeof *s);
    if (!s) return NULL;
    s->keywords = keywords;
    s->query = query;
    s->cursors = calloc(words->words.ends.count + 1, sizeof *s->cursors);
    if (!s->cursors) {
        end_search(s);
        return NULL;
    }
    /* A cursor at the number of each word that is used, then all of them moved to the front. */
    for (size_t i = 0; i < words->ids.count; i++) s->cursors[words->ids.items[i]].rarity = 1;
    for (size_t id = 0; id < words->words.ends.count; id++) {
        if (s->cursors[id].rarity == 0) continue;
        syn_postings postings = syn_index_find(&keywords->index, syn_lexicon_word(&words->words, id));
        double rarity = syn_rarity((double)postings.count, (double)keywords->index.rows.count);
        s->cursors[s->word_count++] = (cursor){postings, rarity};
    }
    return s;
}

/* Leaves unread only the postings of rows before `row`. */
static void skip_to(syn_postings *unread, size_t row) {
    size_t low = 0;
    while (low < unread->count) {
        size_t middle = low + (unread->count - low) / 2;
        if (unread->items[middle] >> SYN_COUNT_BITS < row)
            low = middle + 1;
        else
            unread->count = middle;
    }
}

SYN_INLINE void gather(search *s, size_t first, bool bm25) {
    const syn_index *index = &s->keywords->index;
    double per_word =
        bm25 ? LENGTH_EFFECT * (double)index->rows.count / (double)(index->total_length + !index->total_length) : 0;
    size_t matches = 0;
    for (cursor *c = s->cursors; c < s->cursors + s->word_count; c++) {
        const uint32_t *postings = c->unread.items;
        if (c->unread.count && postings[c->unread.count - 1] >> SYN_COUNT_BITS >= first + BLOCK)
            skip_to(&c->unread, first + BLOCK);
        size_t left = c->unread.count;
        for (; left && postings[left - 1] >> SYN_COUNT_BITS >= first; left--) {
            size_t at = (postings[left - 1] >> SYN_COUNT_BITS) - first;
            s->matches[matches] = (uint16_t)at;
            matches += s->shared[at]++ == 0;
            if (!bm25) continue;
            double count = postings[left - 1] & SYN_COUNT_MAX;
            double damping = SATURATION * (1 - LENGTH_EFFECT + per_word * index->rows.items[first + at].length);
            s->sums[at] += c->rarity * count * (SATURATION + 1) / (count + damping);
        }
        c->unread.count = left;
    }
    s->match_count = matches;
}

/* The score of a gathered row before decay. Clears its sums. */
SYN_INLINE double take_score(search *s, size_t first, size_t at, bool bm25) {
    double shared = s->shared[at], sum = bm25 ? s->sums[at] : 0;
    s->shared[at] = 0;
    if (bm25) s->sums[at] = 0;
    return bm25 ? sum : shared / ((double)s->word_count + s->keywords->index.rows.items[first + at].distinct - shared);
}

static double decay(const syn_keyword_query *query, double time) {
    return time >= query->now || isinf(query->half_life) ? 1 : exp2((time - query->now) / query->half_life);
}

SYN_INLINE void offer_block(search *s, size_t first, double most_decay, syn_best *best, bool bm25) {
    gather(s, first, bm25);
    double floor = syn_best_floor(best);
    for (size_t i = 0; i < s->match_count; i++) {
        size_t row = first + s->matches[i];
        double score = take_score(s, first, s->matches[i], bm25);
        if (SYN_LIKELY(score * most_decay < floor)) continue;
        syn_best_offer(best, (uint32_t)row, score * decay(&s->query, s->keywords->times.items[row]));
        floor = syn_best_floor(best);
    }
}

bool syn_keywords_top(const syn_keywords *keywords, syn_keyword_query query, syn_best *best) {
    search *s = start_search(keywords, query);
    if (!s) return false;
    for (size_t block = keywords->block_times.count; block-- > 0;) {
        double most_decay = decay(&query, keywords->block_times.items[block]);
        if (query.bm25)
            offer_block(s, block * BLOCK, most_decay, best, true);
        else if (most_decay >= syn_best_floor(best)) /* Jaccard is at most 1. */
            offer_block(s, block * BLOCK, most_decay, best, false);
    }
    syn_best_sort(best);
    end_search(s);
    return true;
}

bool syn_keywords_scores(const syn_keywords *keywords, syn_keyword_query query, double *scores) {
    search *s = start_search(keywords, query);
    if (!s) return false;
    for (size_t block = keywords->block_times.count; block-- > 0;) {
        gather(s, block * BLOCK, query.bm25);
        for (size_t i = 0; i < s->match_count; i++) {
            size_t row = block * BLOCK + s->matches[i];
            scores[row] =
                take_score(s, block * BLOCK, s->matches[i], query.bm25) * decay(&query, keywords->times.items[row]);
        }
    }
    end_search(s);
    return true;
}

double syn_jaccard(const syn_batch *pair) {
    uint8_t *sides = calloc(pair->words.ends.count + 1, 1);
    if (!sides) return -1;
    for (size_t i = 0; i < pair->ids.count; i++) sides[pair->ids.items[i]] |= i < pair->texts.items[0].end ? 1 : 2;
    size_t both = 0, either = 0;
    for (size_t id = 0; id < pair->words.ends.count; id++) {
        both += sides[id] == 3;
        either += sides[id] != 0;
    }
    free(sides);
    return either ? (double)both / (double)either : 0;
}
